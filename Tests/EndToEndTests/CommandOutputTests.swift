import CloudKitModel
import Commands
import Configuration
import Harness
import Platform
import Testing

/// The commands run in this process, and say the same whether or not an agent runs.
struct CommandOutputTests {
  struct Run {
    let status: Int32
    let output: [String]
    let errors: String
  }

  @MainLoop @discardableResult
  static func run(_ arguments: String..., in s: Sandbox) async -> Run {
    let console = RecordingConsole()
    let locations = Locations(
      configuration: s.configurationPath, state: s.state, cache: s.home + "/.cache/ckbell",
      busName: "org.ckbell.Agent")
    let environment = CommandEnvironment(
      console: console, locations: locations, bus: { try s.bus() })
    let status = await CommandLineTool(in: environment).run(arguments)
    return Run(
      status: status, output: console.output, errors: console.errors.joined(separator: "\n"))
  }

  /// Runs `body` with the ids of the unread notes `a` and `b`.
  static func withNotes(
    agentRuns: Bool, _ body: @escaping @MainLoop (Sandbox, [String]) async throws -> Void
  ) async throws {
    try await Sandbox.run(on: "none") { s in
      let agent = try await s.setUp(notes)
      try await s.save(["a", "b"])
      let ids = try await s.history(count: 2)[each: "id"]
      if !agentRuns {
        try await agent.stop()
        try await s.waitForOwner(of: "org.ckbell.Agent", toExist: false)
      }
      try await body(s, ids)
    }
  }

  @MainLoop
  static func unreadTitles(in s: Sandbox) async throws -> [String] {
    try await run("history", "--json", in: s).output.map { try JSON(parsing: $0) }[each: "title"]
  }

  @Test(arguments: [true, false])
  func itemsAreMarkedAndForgotten(agentRuns: Bool) async throws {
    try await Self.withNotes(agentRuns: agentRuns) { s, ids throws in
      await Self.run("read", ids[0], in: s)
      #expect(try await Self.unreadTitles(in: s) == ["b"])
      await Self.run("read", "--subscription", "NOTES", in: s)
      #expect(try await Self.unreadTitles(in: s) == [])
      await Self.run("unread", ids[0], ids[1], in: s)
      #expect(try await Self.unreadTitles(in: s) == ["a", "b"])
      await Self.run("forget", ids[1], in: s)
      #expect(try await Self.unreadTitles(in: s) == ["a"])
      let again = await Self.run("read", ids[1], in: s)
      #expect(again.status == 1)
      #expect(again.errors == "ckbell: there is no such item. List them with: ckbell history --all")
    }
  }

  @Test(arguments: [true, false])
  func mutesAndRetriesSayTheSame(agentRuns: Bool) async throws {
    try await Self.withNotes(agentRuns: agentRuns) { s, _ throws in
      @MainLoop func mutes() throws -> [String] {
        try Database(path: s.state + "/inbox.sqlite").rows("SELECT subscription FROM mutes") {
          $0.text()
        }
      }
      let mute = await Self.run("mute", "--subscription", "Notes", in: s)
      #expect(mute.output == ["Muted notes until ckbell unmute. Items still reach the history."])
      #expect(try mutes() == ["notes"])
      await Self.run("unmute", in: s)
      #expect(try mutes() == [])
      #expect(await Self.run("mute", "--subscription", "nots", in: s).status == 2)
      #expect(await Self.run("retry", in: s).output == ["Items queued again: 0"])
    }
  }

  @Test(arguments: [true, false])
  func signingOutHidesTheHistory(agentRuns: Bool) async throws {
    try await Self.withNotes(agentRuns: agentRuns) { s, _ throws in
      #expect(await Self.run("logout", in: s).output == ["Signed out of test."])
      #expect(try await Self.unreadTitles(in: s) == [])
    }
  }

  @Test(arguments: [true, false])
  func unsubscribingAndRemovingSayTheSame(agentRuns: Bool) async throws {
    try await Self.withNotes(agentRuns: agentRuns) { s, _ throws in
      await Self.run("action", "add", "tidy", "--subscriptions", "notes", "--set", "title=x", in: s)
      let unsubscribe = await Self.run("unsubscribe", "notes", in: s)
      #expect(unsubscribe.errors.contains("would get its actions: tidy"))
      #expect(
        unsubscribe.output == [
          "Removed the subscription notes. The agent deletes what it saved on the server."
        ])
      #expect(try await Self.unreadTitles(in: s) == ["a", "b"])
      #expect(
        await Self.run("remove", "test", "--yes", in: s).output == ["Removed the account test."])
      #expect(try await Self.unreadTitles(in: s) == [])
    }
  }

  @Test func aCommandThatMeetsAnOlderAgentSaysHowToRestartItAndChangesNothing() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serve()
      try s.configure(notes)
      let before = try text(at: s.configurationPath)
      let older = try s.bus()
      let interface =
        #"<node><interface name="org.ckbell.Agent"><method name="Apply"/></interface></node>"#
      try older.export(introspection: interface, at: "/org/ckbell/Agent") { _ in [] }
      try #require(await older.claim("org.ckbell.Agent"))
      for run in [
        await Self.run("subscribe", "notes", "--silent", in: s),
        await Self.run("unsubscribe", "notes", in: s),
        await Self.run("action", "add", "x", "--subscriptions", "notes", "--delete", in: s),
        await Self.run("remove", "test", "--yes", in: s), await Self.run("mute", in: s),
        await Self.run("history", in: s),
      ] {
        #expect(run.status == 1)
        #expect(run.errors.hasSuffix("Restart it: ckbell quit && ckbell start"))
      }
      #expect(try text(at: s.configurationPath) == before)
      #expect(!Files.exists(s.state + "/inbox.sqlite"))
    }
  }

  @Test func aMistakeInTheFileGetsTheSameWordsFromDoctorTheAgentAndSubscribe() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      try s.configure(notes + "urgency = hihg")
      let words = try await eventually("the agent's complaint") {
        try await s.status()["configurationError"].string
      }
      #expect(words.hasPrefix(s.configurationPath + ":"))
      #expect(
        words.hasSuffix("[subscription notes] urgency: 'hihg' is not one of low, normal, critical.")
      )
      #expect(try await s.findings("configuration")[each: "detail"] == [words])
      #expect(
        await Self.run("subscribe", "other", "--record-type", "T", in: s).errors.contains(words))
    }
  }
}
