import CloudKitModel
import Configuration
import Diagnostics
import Platform

extension AccountSettings {
  /// A client that honours the account's proxy, certificates and gateway, and that the log hears of.
  @MainLoop
  package func makeTransport() throws(ConfigurationError) -> any HTTPTransport {
    let gateway = try gateway.load(for: server)
    EventLog.current.mask.add(secrets: Array(gateway.headers.values))
    return RecordingTransport(
      HTTPClient(proxy: proxy, caFile: caFile, gateway: gateway), account: name)
  }
}

extension GatewaySettings {
  fileprivate func load(for server: WebAddress) throws(ConfigurationError) -> Gateway {
    Gateway(server: server, headers: try headers(), certificate: try certificate())
  }

  /// No line is quoted back, since each holds a secret.
  private func headers() throws(ConfigurationError) -> [String: String] {
    guard let path = headerFile else { return [:] }
    let lines = try secretText(at: path, key: "header-file").split(
      separator: "\n", omittingEmptySubsequences: false)
    var headers: [String: String] = [:]
    for (number, line) in zip(1..., lines.map(\.trimmed))
    where !line.isEmpty && !line.hasPrefix("#") {
      func mistake(_ message: String) -> ConfigurationError {
        ConfigurationError("header-file: \(path):\(number): \(message)")
      }
      guard let (before, after) = line.halves(around: ":"), !after.isEmpty else {
        throw mistake("This is not a header. Write one on each line, as Name: value")
      }
      let name = before.trimmed.lowercased()
      let value = after.trimmed
      guard !(name + value).hasInvisibleCharacter else { throw mistake(invisibleCharacterAdvice) }
      guard HTTPRequest.maySet(header: name), name != "content-type" else {
        throw mistake(
          "This is not a header that a file can set. Write one on each line, as Name: value")
      }
      guard headers.updateValue(value, forKey: name) == nil else {
        throw mistake("This header is on an earlier line too. Remove one.")
      }
    }
    guard !headers.isEmpty else {
      throw ConfigurationError(
        "header-file: \(path) holds no header. Write one on each line, as Name: value")
    }
    return headers
  }

  /// Without `client-key`, the certificate's file holds the key too.
  private func certificate() throws(ConfigurationError) -> ClientCertificate? {
    guard let certificateFile else { return nil }
    let certificate = try secretText(at: certificateFile, key: "client-certificate")
    guard certificate.contains("BEGIN CERTIFICATE") else {
      throw ConfigurationError(
        "client-certificate: \(certificateFile) holds no certificate in PEM. Convert a .p12 with: openssl pkcs12 -in FILE -nodes -out client.pem"
      )
    }
    let keyPath = keyFile ?? certificateFile
    let key = try secretText(at: keyPath, key: "client-key")
    guard key.contains("PRIVATE KEY"), !key.contains("ENCRYPTED") else {
      throw ConfigurationError(
        "client-key: \(keyPath) holds no private key in PEM, or one with a passphrase. Write one without: openssl pkey -in KEY -out client.key"
      )
    }
    do {
      return try ClientCertificate(pem: keyFile == nil ? certificate : certificate + "\n" + key)
    } catch {
      throw ConfigurationError(
        "client-key: \(keyPath) does not go with \(certificateFile) (\(error)). Name the key that the certificate was issued for."
      )
    }
  }
}
