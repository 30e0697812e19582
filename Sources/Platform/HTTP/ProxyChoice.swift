internal import CGLib
import CloudKitModel

/// How a server is reached.
public enum ProxyChoice: Sendable, Hashable {
  /// The environment's proxy if it names one, else the desktop's.
  case automatic
  case direct
  /// Such as `http://proxy.example:3128` or `socks5://localhost:9050`.
  case url(String)

  /// What ``automatic`` comes to for `server`. Plain HTTP to this machine is never handed to a
  /// proxy unasked, since it would carry the credentials away in the clear.
  package func resolved(for server: WebAddress) -> ProxyChoice {
    guard self == .automatic else { return self }
    if server.isLoopback, !server.isSecure { return .direct }
    let names = [server.isSecure ? "https_proxy" : "http_proxy", "all_proxy"]
    guard let url = Self.variable(names) else { return server.isLoopback ? .direct : .automatic }
    let isExempt = Self.exemptions.contains {
      $0 == "*" || ("." + server.host).hasSuffix($0.hasPrefix(".") ? $0 : "." + $0)
    }
    return isExempt ? .direct : .url(url.contains("://") ? url : "http://" + url)
  }

  /// For people, without the proxy's password.
  package var summary: String? {
    guard case .url(let url) = self else { return nil }
    return url.split(separator: "@").last.map(String.init)
  }

  private static var exemptions: [String] {
    (variable(["no_proxy"]) ?? "").lowercased().split(separator: ",").map {
      $0.trimmed.after(prefix: "*.") ?? $0.trimmed
    }
  }

  private static func variable(_ names: [String]) -> String? {
    names.lazy.compactMap { Host.variable($0) ?? Host.variable($0.uppercased()) }.first
  }
}
