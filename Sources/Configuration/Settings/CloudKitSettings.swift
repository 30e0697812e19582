import CloudKitModel

/// The keys that only a CloudKit account has.
package struct CloudKitSettings: Sendable, Equatable {
  package enum Credential: Sendable, Equatable {
    case apiToken(String)
    case apiTokenFile(String)
    case serverKey(id: String, file: String)

    var file: String? {
      switch self {
      case .apiToken: nil
      case .apiTokenFile(let path), .serverKey(_, let path): path
      }
    }
  }

  enum OtherSubscriptions: String, CaseIterable {
    case show, ignore
  }

  package static let defaultCallbackPort: Int = 8471

  package let container: String
  package let environment: ContainerEnvironment
  package let credential: Credential
  package let mirrorsOtherSubscriptions: Bool
  package let strings: String?
  /// The path of the container's exported schema.
  package let schema: String?
  /// The port in the API token's sign-in callback.
  package let callbackPort: Int

  package var usesServerKey: Bool {
    if case .serverKey = credential { true } else { false }
  }

  init(_ reader: SectionReader) throws(ConfigurationError) {
    container = try reader.require(
      "container", reader.word("container"), example: "iCloud.com.example.app")
    environment = try reader.require(
      "environment", reader.choice("environment"), example: "development")
    if reader.has("key-id") || reader.has("key-file") {
      try reader.refuse(
        ["api-token", "api-token-file"],
        because: "CloudKit takes a server key or an API token, not both.")
      credential = .serverKey(
        id: try reader.require(
          "key-id", reader.word("key-id"), example: "the key's id in Apple's console"),
        file: try reader.require("key-file", reader.path("key-file"), example: "~/eckey.pem"))
    } else if let file = try reader.path("api-token-file") {
      try reader.refuse(["api-token"], because: "api-token-file names the token already.")
      credential = .apiTokenFile(file)
    } else {
      credential = .apiToken(
        try reader.require(
          "api-token", reader.word("api-token"), example: "the token from Apple's console"))
    }
    mirrorsOtherSubscriptions =
      try reader.choice("other-subscriptions") != OtherSubscriptions.ignore
    strings = try reader.path("strings")
    schema = try reader.path("schema")
    callbackPort = try reader.value("callback-port", parsePort) ?? Self.defaultCallbackPort
  }
}

package func parsePort(_ text: String) throws -> Int {
  guard let port = UInt16(text) else {
    throw ValueError("'\(text)' is not a port. Write a number up to 65535.")
  }
  return Int(port)
}
