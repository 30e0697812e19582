import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

/// `ckbell edit`, `act` and `action` on the rows of a list.
struct RecordEditTests {
  static let fields: [String: FieldValue] = [
    "count": .int64(1), "price": .double(1.5), "zip": .string("01234"), "blob": .bytes([0]),
    "due": .timestamp(Timestamp(milliseconds: 0)), "tags": .list(.string, [.string("x")]),
  ]

  /// Runs `body` with an agent that is newer than the notes `a`, `b` and `c`.
  static func run(_ body: @escaping @MainLoop (Sandbox) async throws -> Void) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      try await s.app().database(.private).createZone(.test)
      for name in ["a", "b", "c"] { try await s.save(.note(name, fields)) }
      try await s.setUp(ActionTests.actions)
      try await body(s)
    }
  }

  @Test func anEditKeepsEachFieldsTypeShowsInTheListAndRingsNothing() async throws {
    try await Self.run { s in
      let id = try await s.rowID(of: "a")
      try await s.ckbell("edit", id, "count=7", "price=2", "zip=99", "due=2030-01-02T00:00:00Z")
      try await s.ckbell("edit", id, #"tags:json={"value":["y","z"]}"#)
      let record = try await s.stored("a")
      #expect(record?["count"] == .int64(7))
      #expect(record?["price"] == .double(2))
      #expect(record?["zip"] == .string("99"))
      #expect(record?["due"] == .timestamp(Timestamp(milliseconds: 1_893_542_400_000)))
      #expect(record?["tags"] == .list(.string, [.string("y"), .string("z")]))
      #expect(try await s.rows()[0]["fields"]["count"]["value"].integer == 7)
      #expect(try await s.titlesUpToMarker() == [])
    }
  }

  @Test func aValueOfTheWrongTypeIsRefusedBeforeAnyRequest() async throws {
    try await Self.run { s in
      let id = try await s.rowID(of: "a")
      for (field, value) in [
        ("count", "many"), ("price", "cheap"), ("due", "soon"), ("blob", "text"),
      ] {
        let edit = try await s.tryCkbell("edit", id, "zip=1", "\(field)=\(value)")
        #expect(edit.status == 2)
        #expect(edit.errors.contains(field) && edit.errors.contains(value))
      }
      let calls = try await s.events()[each: "call"]
      #expect(calls.contains("changes/zone"))
      #expect(!calls.contains("records/modify") && !calls.contains("records/lookup"))
    }
  }

  @Test(arguments: [true, false])
  func aRecordThatWasDeletedMeanwhileIsSaidToBe(agentKnows: Bool) async throws {
    try await Self.run { s in
      let id = try await s.rowID(of: "a")
      try await s.fault("drop-pushes")
      try await s.delete("a")
      if agentKnows { try await s.ckbell("refresh") }
      let edit = try await s.tryCkbell("edit", id, "count=2")
      #expect(edit.status == 1)
      #expect(edit.errors.contains("has been deleted"))
      #expect(try await s.stored("a") == nil)
    }
  }

  @Test(arguments: [true, false])
  func aChangeSinceTheListingIsShownAndNotOverwritten(agentKnows: Bool) async throws {
    try await Self.run { s in
      let id = try await s.rowID(of: "a")
      try await s.fault("drop-pushes")
      try await s.save(.note("a", ["zip": .string("theirs")]))
      if agentKnows { try await s.ckbell("refresh") }
      #expect(try await s.tryCkbell("edit", id, "zip=mine").errors.contains("theirs"))
      #expect(try await s.stored("a")?["zip"] == .string("theirs"))
      try await s.ckbell("edit", id, "zip=mine")
      #expect(try await s.stored("a")?["zip"] == .string("mine"))
    }
  }

  @Test func aReadOnlyShareSendsTheUserToItsOwner() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve("--fault", "read-only-shares")
      let theirs = try s.app(as: "friend").database(.private)
      try await theirs.createZone(.test)
      _ = try await theirs.modify([RecordOperation(.create, .note("a"))], in: .test)
      try await s.post(
        "/local/share", "container=\(Sandbox.container)&owner=friend&zone=Zone&with=owner")
      try await s.setUp("[subscription notes]\nkind = database\ndatabase = shared")
      let edit = try await s.tryCkbell("edit", s.rowID(of: "a"), "title=Mine")
      #expect(edit.status == 1)
      #expect(edit.errors.contains("This share is read-only"))
    }
  }

  @Test func aMissingRoleIsNamedAndTheEditWorksOnceItIsGiven() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let schema = try s.write(
        """
        DEFINE SCHEMA CREATE ROLE Moderator;
        RECORD TYPE Note ("___recordID" REFERENCE QUERYABLE, title STRING,
          GRANT READ TO "_world", GRANT CREATE TO "_icloud", GRANT WRITE TO Moderator);
        """, to: "notes.ckdb")
      try await s.serve("--schema", schema)
      _ = try await s.app(as: "customer").database(.public).modify(
        [RecordOperation(.create, .note("a"))], in: .default)
      try await s.setUp(publicNotes)
      let id = try await s.rowID(of: "a")
      #expect(try await s.tryCkbell("edit", id, "title=Mine").errors.contains("security role"))
      try await s.post("/local/roles", "user=owner&role=Moderator")
      try await s.ckbell("edit", id, "title=Mine")
      #expect(try await s.rows()[each: "title"] == ["Mine"])
    }
  }

  @Test func aFailureAmongSeveralIDsStopsNoOther() async throws {
    try await Self.run { s in
      let (a, b, c) = try await (s.rowID(of: "a"), s.rowID(of: "b"), s.rowID(of: "c"))
      try await s.delete("b")
      let act = try await s.tryCkbell("act", "nothing", a, b, c, a, "resolve")
      #expect(act.status == 1)
      #expect(act.output == "Done: Resolve on \(a)\nDone: Resolve on \(c)\n")
      #expect(act.errors.contains("nothing: there is no such item"))
      #expect(act.errors.contains(b))
      #expect(try await s.stored("a")?["status"] == .string("resolved"))
      #expect(try await s.stored("c")?["status"] == .string("resolved"))
    }
  }

  @Test func anActionThatIsAddedByCommandRunsAtOnceAndCanBeRemoved() async throws {
    try await Self.run { s in
      let id = try await s.rowID(of: "a")
      let before = try text(at: s.configurationPath)
      try await s.ckbell("action", "add", "star", "--subscriptions", "notes", "--set", "count=5")
      #expect(try await s.ckbell("action", "list", "--json").objects[each: "name"].last == "star")
      try await s.ckbell("act", id, "star")
      #expect(try await s.stored("a")?["count"] == .int64(5))
      try await s.ckbell("action", "remove", "star")
      #expect(try await s.tryCkbell("act", id, "star").errors.contains("offers no action"))
      #expect(try text(at: s.configurationPath).trimmed == before.trimmed)
    }
  }

  @Test func anActionThatCannotWorkLeavesTheFileAlone() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(notes)
      let before = try text(at: s.configurationPath)
      let mistakes = [
        ["--subscriptions", "notes"], ["--subscriptions", "ntoes", "--delete"],
        ["--subscriptions", "notes", "--delete", "--run", "true"],
      ]
      for options in mistakes {
        #expect(try await s.attempt([s.binary, "action", "add", "x"] + options).status == 2)
      }
      #expect(try text(at: s.configurationPath) == before)
    }
  }

  @Test func aRowOpensAsAnItemDoes() async throws {
    try await Self.run { s in
      try await s.ckbell("open", s.rowID(of: "a"))
      #expect(try await s.viewedPage().contains("01234"))
    }
  }
}
