import CloudKitClient
import CloudKitModel
import Harness
import LocalServer
import Platform
import Testing

/// A failure is never taken for an answer.
struct UnknownIsNeverNoTests {
  static let agent = BusObject("org.ckbell.Agent")
  static let codes = [("INTERNAL_ERROR", 500), ("OF_THE_FUTURE", 400), ("ZONE_NOT_FOUND", 503)]
  static let actions = """
    [action assign]
    subscriptions = notes
    set = assignee={project.lead}
    [action call]
    subscriptions = notes
    run = recorder {project.lead}
    """

  /// Runs `body` with the item of the note `a`, which is Bob's and refers to Ann's project.
  static func withNote(
    on desktop: String = "none", keys: String = "",
    _ body: @escaping @MainLoop (Sandbox, Trouble, String) async throws -> Void
  ) async throws {
    try await Sandbox.run(on: desktop) { s in
      let trouble = try Trouble(in: s)
      _ = try s.recorder()
      try await s.setUp(notes + keys + actions)
      try await s.save(Record(name: "plan", type: "Project", fields: ["lead": .string("Ann")]))
      try await s.save(note("a"))
      try await body(s, trouble, s.history(count: 1)[each: "id"][0])
    }
  }

  static func note(_ name: String) -> Record {
    .note(name, ["assignee": .string("Bob"), "project": .reference(Reference(recordName: "plan"))])
  }

  @Test(arguments: [("SERVICE_UNAVAILABLE", 503), ("OF_THE_FUTURE", 400)])
  func aWriteThatIsCommittedAndAnsweredWithAnUnknownCodeIsWritten(code: String, status: Int)
    async throws
  {
    try await Self.withNote { s, trouble, id in
      trouble.answer("records/modify") { request, cloud in
        _ = await cloud.respond(to: request)
        return Trouble.reply(code: code, status: status)
      }
      try await #expect(s.ckbell("edit", id, "title=new").output == "Written.\n")
      #expect(trouble.count == 1)
    }
  }

  @Test func aWriteThatArrivesAfterItsLookupIsNotCalledUnwrittenAndIsToldOf() async throws {
    try await Self.withNote(on: "dunst") { s, trouble, id in
      var arrive: (@MainLoop () async -> Void)?
      trouble.answer("records/modify") { request, cloud in
        arrive = { _ = await cloud.respond(to: request) }
        return HTTPResponse(status: 504)
      }
      let edit = try await s.tryCkbell("edit", id, "title=late")
      #expect(edit.status == 1)
      #expect(edit.errors.contains("does not have the change now"))
      await arrive?()
      try await s.ckbell("refresh")
      try await s.banner("Your change has been written after all")
      #expect(try await s.history().count == 1)
    }
  }

  @Test func aWriteThatSomebodyHasTakenBackIsNotCalledUnwritten() async throws {
    try await Self.withNote { s, trouble, id in
      trouble.answer("records/modify", naming: "mine") { request, cloud in
        _ = await cloud.respond(to: request)
        try? await s.save(.note("a"))
        return HTTPResponse(status: 504)
      }
      let edit = try await s.tryCkbell("edit", id, "title=mine")
      #expect(edit.errors.contains("it is unknown whether this was written"))
    }
  }

  @Test(arguments: codes)
  func aListWhoseLookupFailsSaysSoAndIsWholeOnceTheServerIsWell(code: String, status: Int)
    async throws
  {
    try await Sandbox.run(on: "none") { s in
      let trouble = try Trouble(in: s)
      try await s.setUp(notes + "fires-on = create")
      try await s.save(["a", "b", "c"])
      try await s.history(count: 3)
      trouble.fail("records/lookup", code: code, status: status)
      let failed = try await s.tryCkbell("list", "notes")
      #expect(failed.status == 1)
      #expect(failed.errors.contains(code))
      trouble.end()
      #expect(try await s.rows().count == 3)
    }
  }

  @Test(arguments: codes)
  func aReferenceThatCannotBeFollowedIsNotCalledDeleted(code: String, status: Int) async throws {
    try await Self.withNote { s, trouble, id in
      @MainLoop func follow() async -> String {
        do {
          return try await s.bus().call(
            Self.agent, "Follow", [.string(id), .strings(["project"])])[0]["record"]?.string ?? ""
        } catch { return "\(error)" }
      }
      trouble.fail("records/lookup", naming: "plan", code: code, status: status)
      #expect(await follow().contains(code))
      trouble.end()
      #expect(await follow().contains("Ann"))
    }
  }

  @Test(arguments: ["assign", "call"])
  func anActionFailsWhereItsReferenceIsUnknown(action: String) async throws {
    try await Self.withNote { s, trouble, id in
      trouble.fail("records/lookup", naming: "plan")
      let run = try await s.tryCkbell("act", id, action)
      #expect(run.status == 1)
      #expect(run.errors.contains("INTERNAL_ERROR"))
      #expect(try await s.stored("a")?["assignee"] == .string("Bob"))
      #expect(try s.calls.isEmpty)
    }
  }

  @Test func anActionWaitsForASlowReference() async throws {
    try await Self.withNote { s, trouble, id in
      trouble.answer("records/lookup", naming: "plan") { _, _ in
        await SystemClock().sleep(for: .milliseconds(2500))
        return nil
      }
      try await s.ckbell("act", id, "assign")
      #expect(try await s.stored("a")?["assignee"] == .string("Ann"))
    }
  }

  @Test func aSetWhoseWholeValueIsGoneClearsNothing() async throws {
    try await Self.withNote { s, _, id in
      try await s.delete("plan")
      #expect(try await s.tryCkbell("act", id, "assign").errors.contains("{project.lead}"))
      #expect(try await s.stored("a")?["assignee"] == .string("Bob"))
      try await s.ckbell("act", id, "call")
      #expect(try await s.call().arguments == [""])
    }
  }

  @Test(arguments: codes)
  func onChangeWaitsForItsReference(code: String, status: Int) async throws {
    try await Self.withNote(keys: "on-change = recorder {project.lead}\n") { s, trouble, _ in
      try await s.call()
      trouble.fail("records/lookup", naming: "plan", code: code, status: status)
      try await s.save(Self.note("b"))
      try await until("the reason in the status") {
        try await s.status()["accounts"][0]["subscriptions"][0]["detail"].string?.contains(code)
          == true || s.calls.count > 1
      }
      #expect(try s.calls.count == 1)
      trouble.end()
      #expect(try await s.call(2).arguments == ["Ann"])
    }
  }

  @Test(arguments: [("ACCESS_DENIED", 403), ("INTERNAL_ERROR", 500)])
  func theRoundTripNamesTheRefusalThatHidesTheTypes(code: String, status: Int) async throws {
    try await Sandbox.run { s in
      let trouble = try Trouble(in: s)
      try await s.app().database(.private).createZone(.test)
      try await s.save(["a"])
      try s.configure()
      try await s.signIn()
      trouble.fail("changes/zone", code: code, status: status)
      #expect(try await s.tryCkbell("doctor", "--round-trip", "--yes").errors.contains(code))
    }
  }

  @Test func aSampleThatFailsDoesNotLetAValueBeSavedAsAnotherType() async throws {
    try await Sandbox.run { s in
      let trouble = try Trouble(in: s)
      try await s.save(.note("a", ["code": .string("x")]), in: .default)
      try s.configure()
      try await s.signIn()
      trouble.fail("records/query")
      #expect(try await s.tryCkbell("record", "save", "Note", "--name", "b", "code=7").status == 1)
      #expect(try await s.stored("b", in: .default) == nil)
    }
  }

  @Test func coreDatasTypesAreSoughtAgainAfterAFailure() async throws {
    try await Sandbox.run(on: "none") { s in
      let trouble = try Trouble(in: s)
      try await s.save(
        Record(name: "a", type: "CD_Note", fields: ["CD_title": .string("a")]), in: .default,
        of: .public)
      trouble.fail("records/query", naming: "CD_Note")
      try s.configure(publicNotes)
      try await s.signIn()
      try await s.startAgent(until: "polling")
      #expect(try await s.tryCkbell("list", "notes").status == 1)
      trouble.end()
      try await s.ckbell("refresh")
      #expect(try await s.rows()[each: "title"] == ["a"])
    }
  }
}
