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
    ("IP:127.0.0.1", "-key other.key", "unknown authority"),
    ("DNS:other.example", "-CA ca.pem -CAkey ca.key", "another host"),
    ("IP:127.0.0.1", "-CA ca.pem -CAkey ca.key -days -1", "has expired"),
  ])
  func aLaterConnectionIsCheckedLikeTheFirst(host: String, signing: String, complaint: String)
    async throws
  {
    try await Sandbox.run(on: "dunst") { s in
      try await connect(s)
      let commands = """
        cd \(s.root)
        openssl req -newkey rsa:2048 -nodes -subj /CN=other -addext subjectAltName=\(host) -keyout other.key -out other.csr
        openssl x509 -req -in other.csr -copy_extensions copy \(signing) -out other.pem
        """
      try await s.execute(["sh", "-ec", commands])
      try await serveSecurely(s, as: "other")
      try await s.waitForState("offline", saying: complaint)
      try await serveSecurely(s)
      #expect(try await s.titlesUpToMarker().isEmpty)
    }
  }

  @Test func aServerMayRenegotiate() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.makeCertificates()
      let port = try s.freePort()
      // openssl sends what it reads, except that a line of `R` renegotiates. A handshake has a
      // Finished from each side, and data before the last would break it.
      let server = try s.script(
        "server",
        #"""
        cd \#(s.root)
        after() { until [ "$(cat "$3" 2>&- | grep -c "$2")" -ge "$1" ]; do [ -f ca.pem ] || exit; sleep 0.05; done; }
        event() { echo "{\"id\":\"$1\",\"time\":$(date +%s),\"event\":\"$1\",\"topic\":\"t\",\"title\":\"Later\"}"; }
        {
          after 1 'GET /t/json' log; printf 'HTTP/1.1 200 OK\r\n\r\n'; event open
          after 1 yes connected; echo R
          after 4 ', Finished' log; event message; after 1 never log
        } | stdbuf -o0 openssl s_server -msg -tls1_2 -accept 127.0.0.1:\#(port) -cert server.pem -key server.key >log 2>&1
        """#)
      try s.start([server])
      try await until("the server") { textSoFar(at: s.root + "/log").contains("ACCEPT") }
      s.server = WebAddress("https://127.0.0.1:\(port)")
      try s.configureNtfy("ca-file = \(s.root)/ca.pem\n[subscription t]\ntopic = t")
      // At a second handshake glib-networking loses the first one's session id, in a function without a name.
      s.environment["LSAN_OPTIONS"] = "detect_leaks=0"
      try await s.startAgent()
      try s.write("yes", to: "connected")
      try await s.banner("Later")
    }
  }

  @Test(arguments: ["TLSv1_3", "TLSv1_2"])
  func noIdentityOrTrustCrossesAccountsOrOutlastsItsFile(version: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.makeCertificates()
      let port = try s.freePort()
      let server = try s.start([
        "python3", repository + "/Tests/Fixtures/tls-topics.py", s.root, "\(port)", version,
      ])
      try await until("the server") { server.errors.contains("listening") }
      let trust = "ca-file = " + (try s.write(text(at: s.root + "/ca.pem"), to: "trusted.pem"))
      let identity =
        "\nclient-certificate = \(s.root)/server.pem\nclient-key = \(s.root)/server.key"
      let sections = [("buttons", trust + identity), ("plain", trust), ("wary", "")].map {
        name, keys in
        "[account \(name)]\ntype = ntfy\nserver = https://127.0.0.1:\(port)\n\(keys)\n"
          + "[subscription \(name)]\naccount = \(name)\ntopic = \(name)\nmessage-actions = http\n"
      }
      try s.write("[agent]\nsecrets = file\n" + sections.joined(), to: s.configurationPath)
      try await s.startAgent()
      for _ in 0..<3 {
        for name in ["buttons", "plain", "buttons"] { try await s.ckbell("refresh", name) }
        #expect(try await s.tryCkbell("refresh", "wary").errors.contains("unknown authority"))
      }
      try await s.ckbell("act", s.history(count: 1)[each: "id"][0], "Press")
      let requests = try server.objects
      #expect(Set(requests[each: "resumed"]) == ["false"])
      #expect(Set(requests.filter { $0["known"].isTrue }[each: "topic"]) == ["buttons"])
      #expect(Set(requests[each: "topic"]) == ["buttons", "plain", "button"])

      try await s.makeCertificates()
      try s.write(text(at: s.root + "/ca.pem"), to: "trusted.pem")
      #expect(try await s.tryCkbell("refresh", "plain").errors.contains("TLS failed"))
    }
  }
}
