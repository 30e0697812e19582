import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct SignInTests {
  /// Starts the real keyring, which stays locked without its password.
  @MainLoop
  static func startKeyring(in s: Sandbox, unlocked: Bool) async throws -> Program {
    let keyring = try s.start(
      ["gnome-keyring-daemon", "--foreground", "--components=secrets"]
        + (unlocked ? ["--unlock"] : []), input: Array("password".utf8))
    try await s.waitForOwner(of: "org.freedesktop.secrets")
    return keyring
  }

  @MainLoop
  static func secretFiles(in s: Sandbox) -> [String] {
    Files.names(in: s.state + "/secrets").filter { !$0.hasSuffix(".lock") }.map {
      s.state + "/secrets/" + $0
    }
  }

  @Test func tokensGoToTheKeyringAndALockedOneIsWaitedFor() async throws {
    try await Sandbox.run(on: "dunst") { s in
      var keyring = try await Self.startKeyring(in: s, unlocked: true)
      try await s.serve("--fault", "single-use-tokens")
      try await s.setUp(agent: "", notes).stop()
      #expect(Self.secretFiles(in: s).isEmpty)
      #expect(
        try await s.execute(["secret-tool", "lookup", "application", "ckbell"]).output.contains(
          "__"))

      try await keyring.stop()
      keyring = try await Self.startKeyring(in: s, unlocked: false)
      try await s.startAgent(until: nil)
      try await s.waitForState("starting", saying: "the keyring is locked")
      #expect(try await s.findings("secrets")[each: "result"] == ["failed"])
      try await s.save(["a"])
      try await keyring.stop()
      keyring = try await Self.startKeyring(in: s, unlocked: true)
      try await s.waitForState("connected")
      #expect(try await s.titlesUpToMarker() == ["a"] && Self.secretFiles(in: s).isEmpty)

      try await s.ckbell("logout")
      try await s.waitForState("signed-out")
      #expect(
        try await s.attempt(["secret-tool", "lookup", "application", "ckbell"]).output.isEmpty)
    }
  }

  @Test func withNoKeyringTheTokenIsAPrivateFile() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(agent: "", notes)
      #expect(
        (Self.secretFiles(in: s) + [s.state + "/inbox.sqlite"]).map {
          Files.status(of: $0)?.permissions
        } == [0o600, 0o600])
      try s.configure(agent: "secrets = keyring")
      #expect(
        try await s.tryCkbell("login", "--token-stdin", input: "owner").errors.contains(
          "secrets = file"))
    }
  }

  @Test(arguments: ["single-use-tokens", "none"])
  func rotationSurvivesCommandsAndTheAgentCallingAtOnce(reading: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve("--fault", reading)
      let agent = try await s.setUp(notes)
      let writers = try (0..<12).map {
        try s.start([s.binary, "record", "save", "Note", "--zone", "Zone", "title=\($0)"])
      }
      for writer in writers { #expect(try await writer.finish() == 0, "\(writer.errors)") }
      try await s.history(count: 12)
      #expect(!agent.errors.contains("signed-out"))
    }
  }

  @Test func anExpiredSignInRaisesOneClickableNoticeAndKeepsTheCursors() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let port = try s.freePort()
      try await s.serve("--callback", "http://127.0.0.1:\(port)/")
      let agent = try await s.setUp(
        account: "poll-interval = 100ms\ncallback-port = \(port)", notes)
      try await s.fault("expire-sign-in")
      try await s.save(["a"])
      try await s.banner("test is signed out")
      try await s.clickBanner()
      let page = try await s.execute(["curl", "-fs", eventually("the page") { s.viewed.first }])
        .output
      let signIn = try #require(page.split(separator: "\"").first { $0.contains("/sign-in?") })
      try await s.execute(["curl", "-fsL", "-d", "user=owner", String(signIn)])
      try await s.waitForState("connected")
      #expect(try await s.titlesUpToMarker() == ["test is signed out", "a"])
      #expect(!agent.errors.contains(Sandbox.apiToken) && !agent.errors.contains("__"))
    }
  }

  @Test func onARemoteMachineTheLastAddressIsPasted() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(account: "callback-port = \(s.freePort())")
      let paster = try s.script(
        "paster",
        """
        { until url=$(grep -so 'http://.*/sign-in.*' \(s.root)/said); do sleep 0.02; done
          echo nonsense with spaces; curl -s -d user=owner -w '%{redirect_url}\\n' "$url"
        } | "\(s.binary)" login --no-browser 2>\(s.root)/said
        """)
      #expect(try await s.execute([paster]).output.hasPrefix("Signed in to test"))
      #expect(try text(at: s.root + "/said").contains("That did not work"))
      try await s.ckbell("record", "save", "Note", "title=private")
    }
  }

  @Test func rotationSparesTheKeyringAndAKillLosesNoSignIn() async throws {
    try await Sandbox.run(on: "dunst") { s in
      _ = try await Self.startKeyring(in: s, unlocked: true)
      var latest = ""
      try s.serveHere { request, cloud in
        let response = await cloud.respond(to: request)
        latest = response.headers["x-apple-cloudkit-web-auth-token"] ?? latest
        return response
      }.inject("single-use-tokens")
      let agent = try await s.setUp(agent: "", notes)
      let monitor = try s.start([
        "dbus-monitor", "--session", "type=method_call,path_namespace=/org/freedesktop/secrets",
      ])
      try await until("the monitor") { monitor.output.contains("NameLost") }
      for _ in 0..<3 { try await s.ckbell("refresh") }
      #expect(!monitor.output.contains("method call"))
      try await agent.stop(SIGKILL)
      for name in Files.names(in: s.state + "/secrets") {
        #expect(try !text(at: "\(s.state)/secrets/\(name)").contains(latest))
      }
      try await s.waitForOwner(of: "org.ckbell.Agent", toExist: false)
      try await s.startAgent()
      #expect(try await s.titlesUpToMarker() == [])
      #expect(monitor.output.contains("method call"))
    }
  }

  @Test func aTokenWithItsVariablesNameIsRefusedForThat() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(account: "api-token-file = " + s.write("TOKEN=abc\n", to: "token"))
      #expect(try await s.tryCkbell("record", "query", "Note").errors.contains("NAME=value"))
    }
  }

  @Test func aSignInThatWaitsNamesAdvancedDataProtection() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(account: "callback-port = \(s.freePort())")
      let errors = try await s.tryCkbell("login", "--no-browser", "--timeout", "1s").errors
      #expect(errors.contains(/Still waiting.*Advanced Data Protection/))
    }
  }
}
