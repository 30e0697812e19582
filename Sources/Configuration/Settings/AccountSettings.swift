import CloudKitModel
import Platform

/// An `[account NAME]` section.
package struct AccountSettings: Sendable, Equatable {
  package enum Service: Sendable, Equatable {
    case cloudKit(CloudKitSettings)
    case ntfy
  }

  package enum ServiceName: String, Sendable, CaseIterable {
    case cloudkit, ntfy
  }

  package let name: String
  package let service: Service
  package let server: WebAddress
  package let pollInterval: Duration
  package let checkInterval: Duration
  package let idleTimeout: Duration
  package let caFile: String?
  package let proxy: ProxyChoice
  package let gateway: GatewaySettings

  init(_ reader: SectionReader) throws(ConfigurationError) {
    name = reader.section.name
    let type: ServiceName = try reader.choice("type") ?? .cloudkit
    try reader.refuseKeys(notFor: type)
    let isNtfy = type == .ntfy
    service = isNtfy ? .ntfy : .cloudKit(try CloudKitSettings(reader))
    let allowsHTTP = try reader.flag("allow-http") ?? false
    let address = try reader.value("server") { try Self.server($0, allowsHTTP: allowsHTTP) }
    server = try reader.require(
      "server", address ?? (isNtfy ? nil : WebAddress("https://api.apple-cloudkit.com")),
      example: "https://ntfy.example.org")
    pollInterval = try reader.duration("poll-interval") ?? .seconds(60)
    checkInterval = try reader.duration("check-interval") ?? .seconds(900)
    // ntfy speaks every 45 s, so two missed keepalives are enough.
    idleTimeout = try reader.duration("idle-timeout") ?? .seconds(isNtfy ? 120 : 300)
    caFile = try reader.path("ca-file")
    proxy = try reader.value("proxy", Self.proxy) ?? .automatic
    gateway = try GatewaySettings(reader)
  }

  package var type: ServiceName { service == .ntfy ? .ntfy : .cloudkit }

  package var cloudKit: CloudKitSettings? {
    if case .cloudKit(let settings) = service { settings } else { nil }
  }

  /// What the account points at. State and secrets belong to this, not to the section's name.
  package var identity: String {
    server.appending("").text + (cloudKit.map { " \($0.container) \($0.environment)" } ?? "")
  }

  /// The types that are certain: those of the schema file if there is one, or ntfy's.
  func knownSchema() throws -> ContainerSchema? {
    switch service {
    case .cloudKit(let settings): try settings.schema.map(ContainerSchema.init(contentsOf:))
    case .ntfy: .messages
    }
  }

  /// The files that the account reads when it starts.
  package var files: [String] {
    ([caFile, cloudKit?.strings, cloudKit?.credential.file] + gateway.files).compactMap(\.self)
  }

  private static func server(_ text: String, allowsHTTP: Bool) throws -> WebAddress {
    guard !text.contains(where: \.isWhitespace), let address = WebAddress(text),
      address.query == nil
    else {
      throw ValueError(
        "This is not a server's address. Write https://HOST, with no password or query.")
    }
    guard address.isSecure || address.isLoopback || allowsHTTP else {
      throw ValueError(
        "Plain http would show your tokens to the network. Use https, or add: allow-http = true")
    }
    return address
  }

  private static func proxy(_ text: String) throws -> ProxyChoice {
    if ["none", "direct"].contains(text.lowercased()) { return .direct }
    if text.lowercased() == "auto" { return .automatic }
    guard let (scheme, rest) = text.halves(around: ":"),
      ["http", "https", "socks4", "socks5"].contains(scheme),
      rest.hasPrefix("//"), !text.contains(where: \.isWhitespace)
    else {
      throw ValueError("This is not a proxy. Write http://HOST:PORT, socks5://HOST:PORT or none.")
    }
    return .url(text)
  }
}
