internal import CGLib
import CloudKitModel

/// What a gateway in front of one server asks of its clients. No other origin is sent any of it.
package struct Gateway: Sendable {
  let origin: String
  package let headers: [String: String]
  let certificate: ClientCertificate?

  /// - Parameter headers: With names in lower case.
  package init(server: WebAddress, headers: [String: String], certificate: ClientCertificate?) {
    origin = server.origin
    self.headers = headers
    self.certificate = certificate
  }
}

/// A certificate chain and its private key.
package struct ClientCertificate: Sendable {
  let object: Object

  /// - Parameter pem: Holds both.
  package init(pem: String) throws {
    guard let certificate = try checked({ g_tls_certificate_new_from_pem(pem.withoutNUL, -1, $0) })
    else { throw PlatformError("there is no certificate") }
    object = Object(taking: certificate)
    try checkKeyPair(pem: pem)
  }
}
