internal import CGLib
internal import CSoup

/// Answers a server that asks for a client certificate while one message is sent.
///
/// TLS 1.3 refuses a certificate only after the handshake, where the alert races with the request
/// and may be lost to a reset. So only the server's asking tells what a failure is about.
@MainLoop
final class CertificateRequest {
  private let certificate: ClientCertificate?
  private(set) var wasMade = false

  init(offering certificate: ClientCertificate?) { self.certificate = certificate }

  /// The `reason` for a failed connection, with a remedy if the server has asked.
  func explain(_ reason: String) -> String {
    guard wasMade else { return reason }
    let remedy =
      certificate == nil
      ? ". Set client-certificate and client-key"
      : ", and may not trust this one. Check client-certificate"
    return "\(reason). The server asked for a client certificate\(remedy)"
  }

  /// Answers for `message`, until the result is cancelled.
  func listen(to message: Object) -> Registration {
    let answer: @MainLoop () -> Void = { [self] in
      wasMade = true
      soup_message_set_tls_client_certificate(message.opaque, certificate?.object.cast())
    }
    let callback: @convention(c) (UnsafeMutableRawPointer?) -> gboolean = { data in
      let answer = unbox(data, as: (@MainLoop () -> Void).self)
      MainLoop.enter(answer)
      return 1
    }
    return message.connect(
      "request-certificate", unsafeBitCast(callback, to: GCallback.self), data: box(answer))
  }
}
