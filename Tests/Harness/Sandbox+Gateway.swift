import CloudKitModel
import Platform

extension Sandbox {
  /// Starts `ckbell serve` with TLS behind Debian's nghttpx, which offers HTTP/2. Returns the gateway's port.
  package func serveBehindGateway(_ arguments: [String] = [], gateway options: [String] = [])
    async throws -> Int
  {
    try await makeCertificates()
    let certificate = root + "/server.pem"
    let key = root + "/server.key"
    let port = try freePort()
    try await serve(["--tls-certificate", certificate, "--tls-key", key] + arguments)
    let gateway = try start(
      [
        "/usr/sbin/nghttpx", "--conf=/dev/null", "--frontend=127.0.0.1,\(port)",
        "--backend=127.0.0.1,\(try address().port);;tls",
        "--insecure", "--no-ocsp", "--single-process", key, certificate,
      ] + options)
    try await until("the gateway") { gateway.errors.contains("Listening on") }
    return port
  }

  /// Points the account `test` at another port than the server's own.
  package func reroute(to port: Int) throws {
    try write(
      text(at: configurationPath).replacing(
        try address().origin, with: "https://127.0.0.1:\(port)"), to: configurationPath)
  }

  /// From now on ckbell finds `authority` among the system's own, in a mount namespace.
  package func addToSystemTrust(_ authority: String) throws {
    let bundle = "/etc/ssl/certs/ca-certificates.crt"
    let extended = try write(text(at: bundle) + text(at: authority), to: "system-trust.pem")
    try runCkbell(with: extended, inPlaceOf: bundle)
  }
}
