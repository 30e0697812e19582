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
    return Self.isExempt(server) ? .direct : .url(url.contains("://") ? url : "http://" + url)
  }

  /// For people, without the proxy's password.
  package var summary: String? {
    guard case .url(let url) = self else { return nil }
    return url.split(separator: "@").last.map(String.init)
  }

  /// Whether `no_proxy` lists the server: by name, domain, address or range, with or without a port.
  private static func isExempt(_ server: WebAddress) -> Bool {
    let hosts = (variable(["no_proxy"]) ?? "").split { $0 == "," || $0.isWhitespace }.map(
      String.init)
    guard !hosts.contains("*") else { return true }
    let ignored = makeVector(hosts)
    defer { g_strfreev(ignored) }
    let resolver = Object(taking: g_simple_proxy_resolver_new("http://proxy", ignored))
    let host = server.host.contains(":") ? "[\(server.host)]" : server.host
    return takeStrings(
      g_proxy_resolver_lookup(resolver.opaque, "http://\(host):\(server.port)", nil, nil)) == [
        "direct://"
      ]
  }

  private static func variable(_ names: [String]) -> String? {
    names.lazy.compactMap { Host.variable($0) ?? Host.variable($0.uppercased()) }.first
  }
}
