import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct LogTests {
  /// Such as `push`, `records/lookup` and `banner`.
  static func steps(_ events: [JSON]) -> [String] {
    events.compactMap { $0["outcome"].string ?? $0["call"].string ?? $0["kind"].string }
  }

  @Test func theLogShowsThePushTheLookupAndTheDecisionAlsoAsTheyHappen() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes).stop()
      let agent = try await s.startAgent("--verbose")
      let follower = try s.start([s.binary, "log", "--follow", "--json", "--account", "test"])
      try await until("the follower") { !follower.output.isEmpty }
      #expect(try await s.status()["accounts"][0]["lastPush"] == .null)
      try await s.save(["a"])
      try await until("the decision") { try Self.steps(follower.objects).contains("banner") }
      let wanted = ["push", "records/lookup", "banner"]
      #expect(try await Self.steps(s.events()).filter(wanted.contains) == wanted)
      #expect(try await s.status()["accounts"][0]["lastPush"].string != nil)
      let lines = try await s.ckbell("log").output.split(separator: "\n")
      #expect(lines.filter { !agent.errors.contains($0) } == [])
      #expect(!agent.errors.contains(Sandbox.apiToken))
    }
  }

  @Test func aFollowerThatBlocksHoldsNothingUp() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(
        notes + "[subscription none]\nzone = Zone\nrecord-type = Note\npredicate = title == 'x'")
      let follower = try s.start([s.binary, "log", "--follow"])
      try await until("the follower") { !follower.output.isEmpty }
      follower.send(SIGSTOP)
      try await s.save((0..<600).map { "r\($0)" })
      try await s.history(count: 600)
      follower.send(SIGCONT)
      try await s.save(["last"])
      try await until("the follower to go on") { follower.output.contains("last") }
    }
  }

  @Test func aRefreshReturnsWithWhatNoPushBroughtOrFails() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + publicNotes.replacing("notes", with: "public"))
      try await s.fault("drop-pushes")
      try await s.save(["a"])
      try await s.save(["b"], in: .default, of: .public)
      try await s.ckbell("refresh")
      #expect(try await s.history()[each: "title"].sorted() == ["a", "b"])
      #expect(try await s.status()["accounts"][0]["lastCheck"].string != nil)
      #expect(try await s.tryCkbell("refresh", "nobody").status == 2)
      try await s.serverProgram?.stop()
      #expect(try await s.tryCkbell("refresh", "test").status == 1)
    }
  }

  @Test func aRecordingIsValidAndPrivateAlsoAfterAKill() async throws {
    try await Sandbox.run(on: "none") { s in
      let path = s.root + "/agent.har"
      try await s.setUp(notes).stop()
      let agent = try await s.startAgent("--har", path)
      try await s.save(.note("a", title: "confidential"))
      try await until("the lookup") { textSoFar(at: path).contains("records/lookup") }
      try await s.save((0..<50).map { "r\($0)" })
      try await agent.stop(SIGKILL)
      #expect(try await s.validatedEntries(of: path)[each: "_call"].contains("courier"))
      #expect(Files.status(of: path)?.permissions == 0o600)
      #expect(try !text(at: path).contains("confidential"))
      try await s.ckbell("record", "get", "a", "--zone", "Zone", "--har", path, "--har-contents")
      #expect(try await s.validatedEntries(of: path).json.serialized.contains("confidential"))
      #expect(try !text(at: path).contains(Sandbox.apiToken))
    }
  }

  @Test func aRecordingThatCannotBeWrittenIsRefusedBeforeAnyRequest() async throws {
    try await Sandbox.run { s in
      var requests = 0
      try s.serveHere { _, _ in
        requests += 1
        return nil
      }
      try s.configure()
      for path in [s.root + "/missing/a.har", s.root] {
        #expect(
          try await s.tryCkbell("record", "query", "Note", "--database", "public", "--har", path)
            .status == 2)
      }
      #expect(requests == 0)
    }
  }

  @Test func aDiskThatFillsStopsTheRecordingAndNotTheAgent() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let path = s.root + "/agent.har"
      try await s.setUp(notes).stop()
      let agent = try await s.startAgent("--har", path)
      try await s.execute(["prlimit", "--pid", "\(agent.id)", "--fsize=4096:unlimited"])
      _ = try await s.tryCkbell("refresh")
      try await until("the recording to stop") {
        try await s.ckbell("log").output.contains("has stopped")
      }
      try await s.execute(["prlimit", "--pid", "\(agent.id)", "--fsize=unlimited"])
      try await s.save(["a"])
      try await s.banner("a")
      #expect(try await !s.validatedEntries(of: path).isEmpty)
    }
  }

  @Test func aReportHasEverySectionAndNothingThatIsPrivate() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(
        notes
          + "predicate = title != 'planted1'\nbody = planted2\non-change = false planted3 {title}")
      try await s.save(.note("planted4", title: "planted5"))
      try await s.banner("planted5")
      let report = try await s.tryCkbell("doctor", "--report").output
      #expect(
        report.split(separator: "\n").compactMap { $0.after(prefix: "## ") } == [
          "Release", "Libraries", "Desktop", "Settings", "Findings", "Log",
        ])
      #expect(report.contains("records/lookup 200"))
      #expect(
        report.split(separator: "\n").filter {
          $0.contains("planted") || $0.contains(Sandbox.apiToken)
        } == [])
    }
  }

  @Test func aVerboseCommandShowsItsOwnRequestsAndThoseThatTheAgentMakesForIt() async throws {
    try await ActionTests.run { s, id, _ in
      try await #expect(
        s.ckbell("act", id, "resolve", "--verbose").errors.contains("records/modify 200"))
      #expect(
        try await s.ckbell("record", "query", "Note", "--verbose").errors.contains(
          "records/query 200"))
    }
  }
}
