internal import CGLib
import CloudKitModel

/// An absolute `http` or `https` URL. Its description leaves out the path and the query, where
/// tokens travel, so it is safe to log.
public struct WebAddress: Sendable, Hashable, CustomStringConvertible {
  public let isSecure: Bool
  public let host: String
  public let port: Int
  /// Percent-encoded, as is ``query``.
  public let path: String
  public let query: String?

  public init?(_ text: String, relativeTo base: WebAddress? = nil) {
    let flags = shim_uri_encoded_relaxed
    let parent = base.flatMap { g_uri_parse($0.text, flags, nil) }
    defer { parent.map(g_uri_unref) }
    guard text == text.printableLine, let uri = g_uri_parse_relative(parent, text, flags, nil)
    else { return nil }
    defer { g_uri_unref(uri) }
    let scheme = String(cString: g_uri_get_scheme(uri))
    guard scheme == "http" || scheme == "https", g_uri_get_userinfo(uri) == nil,
      let host = g_uri_get_host(uri).flatMap({ String(cString: $0).lowercased().nonEmpty })
    else { return nil }
    isSecure = scheme == "https"
    self.host = host
    port = g_uri_get_port(uri) > 0 ? Int(g_uri_get_port(uri)) : isSecure ? 443 : 80
    path = String(cString: g_uri_get_path(uri))
    // GLib ends a host at a semicolon, where a browser does not.
    guard path.isEmpty || path.utf8.first == UInt8(ascii: "/") else { return nil }
    query = g_uri_get_query(uri).map { String(cString: $0) }
  }

  private init(origin: WebAddress, path: String, query: String?) {
    isSecure = origin.isSecure
    host = origin.host
    port = origin.port
    self.path = path
    self.query = query
  }

  /// Such as `https://example.org:8443`.
  public var origin: String {
    (isSecure ? "https://" : "http://") + (host.contains(":") ? "[\(host)]" : host)
      + (port == (isSecure ? 443 : 80) ? "" : ":\(port)")
  }

  /// The path and the query, as they go on the wire.
  public var target: String { path + (query.map { "?" + $0 } ?? "") }

  /// The whole URL, which may hold a secret.
  public var text: String { origin + target }

  public var description: String { origin }

  public var isLoopback: Bool {
    guard let address = g_inet_address_new_from_string(host) else { return host == "localhost" }
    defer { g_object_unref(address) }
    return g_inet_address_get_is_loopback(address) != 0
  }

  /// The decoded segments of the path.
  public var segments: [String] { path.split(separator: "/").map { Self.decoded(String($0)) } }

  /// The decoded query.
  public var parameters: [String: String] { Self.parameters(in: query ?? "") }

  /// Adds encoded `path` to this one's, and encodes the parameters that have a value.
  public func appending(_ path: String, query parameters: KeyValuePairs<String, String?> = [:])
    -> WebAddress
  {
    let pairs = parameters.compactMap { name, value in value.map { "\(name)=\($0.percentEncoded)" }
    }
    return WebAddress(
      origin: self,
      path: (self.path.hasSuffix("/") ? String(self.path.dropLast()) : self.path) + path,
      query: ((query.map { [$0] } ?? []) + pairs).joined(separator: "&").nonEmpty)
  }

  /// Decodes a query or a form, in which `+` is a space. The first of a repeated name counts, and a
  /// name may have no value, which the parsers of GLib and libsoup refuse or drop.
  package static func parameters(in query: String) -> [String: String] {
    let pairs = query.replacingScalars { $0 == "+" ? " " : nil }.split(separator: "&").map { pair in
      let (name, value) = pair.halves(around: "=") ?? (String(pair), "")
      return (decoded(name), decoded(value))
    }
    return Dictionary(pairs) { first, _ in first }
  }

  package static func decoded(_ text: String) -> String {
    takeString(g_uri_unescape_string(text, nil)) ?? text
  }
}

extension StringProtocol {
  /// With everything percent-encoded but the characters that no part of a URL reserves.
  package var percentEncoded: String {
    takeString(g_uri_escape_bytes(Array(utf8), gsize(utf8.count), nil)) ?? ""
  }
}
