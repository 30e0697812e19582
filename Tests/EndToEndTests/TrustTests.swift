import CloudKitModel
import Harness
import Platform
import Testing

/// The agent keeps the system's authorities in memory only around a handshake.
struct TrustTests {
  @MainLoop
  private func serveSecurely(_ s: Sandbox, as name: String = "server") async throws {
    try await s.serverProgram?.stop()
    try await s.serve(
      "--tls-certificate", "\(s.root)/\(name).pem", "--tls-key", "\(s.root)/\(name).key")
  }

  /// Returns once the agent has a connection, and has given the authorities back.
  @MainLoop
  private func connect(_ s: Sandbox) async throws {
    try await s.makeCertificates()
    try await serveSecurely(s)
    try s.addToSystemTrust(s.root + "/ca.pem")
    let agent = try await s.setUp(notes)
    // A sanitizer's memory would hide the agent's own.
    guard Host.variable("CKBELL_SANITIZED") == nil else { return }
    try await until("less heap than one copy of the authorities") { try agent.heap < 3 }
  }

  @Test func aConnectionGoesOnDeliveringAfterTheAuthoritiesHaveLeftMemory() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await connect(s)
      #expect(try await s.titlesUpToMarker().isEmpty)
    }
  }

  @Test(arguments: [
    ("-addext subjectAltName=IP:127.0.0.1", "unknown authority"),
    ("-CA ca.pem -CAkey ca.key -addext subjectAltName=DNS:other.example", "another host"),
  ])
  func aLaterConnectionIsCheckedLikeTheFirst(options: String, complaint: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await connect(s)
      let request =
        "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=other -keyout other.key -out other.pem"
      try await s.execute(["sh", "-c", "cd \(s.root) && \(request) \(options)"])
      try await serveSecurely(s, as: "other")
      try await s.waitForState("offline", saying: complaint)
      try await serveSecurely(s)
      #expect(try await s.titlesUpToMarker().isEmpty)
    }
  }
}
