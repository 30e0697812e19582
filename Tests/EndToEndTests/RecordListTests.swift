import CloudKitModel
import Harness
import Platform
import Testing

/// `ckbell list`, against `ckbell serve`.
struct RecordListTests {
  /// Public notes that are open. Only their creation is news, so the ledger starts without them.
  static let openNotes = publicNotes + "predicate = status == 'open'\nfires-on = create\n"

  static func note(_ name: String, _ status: String = "open") -> Record {
    .note(name, ["status": .string(status)])
  }

  /// Runs `body` with an agent that is newer than the open notes `a` and `b` and the fixed one `c`.
  static func run(
    fault: String = "none", until state: String = "connected",
    _ body: @escaping @MainLoop (Sandbox) async throws -> Void
  ) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve("--fault", fault)
      for record in [note("a"), note("b"), note("c", "fixed")] {
        try await s.save(record, in: .default, of: .public)
      }
      try s.configure(openNotes + "on-change = \(s.recorder())")
      try await s.signIn()
      try await s.startAgent(until: state)
      try await body(s)
    }
  }

  @Test func olderRecordsAreListedNewestFirstWithoutAnItemABannerOrACommand() async throws {
    try await Self.run { s in
      let list = try await s.ckbell("list", "notes", "--json")
      #expect(try list.objects[each: "title"] == ["b", "a"])
      #expect(try list.objects[0]["fields"]["status"]["value"].string == "open")
      #expect(list.errors == "")
      try await s.save(Self.note("marker"), in: .default, of: .public)
      try await s.banner("marker")
      #expect(s.banners.map(\.title) == ["marker"])
      #expect(try await s.history()[each: "title"] == ["marker"])
      #expect(try await s.call().field("title").string == "marker")
    }
  }

  @Test func theListFollowsChangesThatAreNoNews() async throws {
    try await Self.run { s in
      _ = try await s.rows()
      try await s.save(Self.note("a", "fixed"), in: .default, of: .public)
      try await s.save(Self.note("c"), in: .default, of: .public)
      try await s.delete("b", in: .default, of: .public)
      try await s.ckbell("refresh")
      #expect(try await s.rows()[each: "title"] == ["c"])
      #expect(try await s.history().isEmpty)
    }
  }

  @Test func aSearchAndALimitNarrowTheList() async throws {
    try await Self.run { s in
      try await s.save(
        .note("d", ["status": .string("open"), "text": .string("Łódź is slow")]), in: .default,
        of: .public)
      try await s.history(count: 1)
      #expect(try await s.rows("--search", "SLOW lodz")[each: "recordName"] == ["d"])
      #expect(try await s.rows("--limit", "2")[each: "recordName"] == ["d", "b"])
      #expect(try await s.rows()[each: "unread"] == ["true", "false", "false"])
    }
  }

  @Test func noCellOfCSVIsAFormulaAndNumbersStayNumbers() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      try await s.save(
        .note(
          "=name", title: "@title",
          [
            "a": .string("=1+1"), "b": .string("+1"), "c": .string("-1"), "d": .string(" @x"),
            "e": .int64(-5), "f": .double(-0.5), "g": .string("say \"x\",\ny"),
            "h": .list(.string, [.string("=x")]),
          ]))
      try await s.history(count: 1)
      let row = try await s.rows()[0]
      let cells = [
        row["id"].string ?? "", "'=name", "Note", "'@title", row["changedAt"].string ?? "", "true",
        "'=1+1", "'+1", "'-1", "' @x", "-5", "-0.5", "\"say \"\"x\"\",\ny\"", "'=x", "'@title",
      ]
      #expect(
        try await s.ckbell("list", "notes", "--csv").output
          == "id,recordName,recordType,title,changedAt,unread,a,b,c,d,e,f,g,h,fields.title\n"
          + cells.joined(separator: ",") + "\n")
    }
  }

  @Test func withTheServerStoppedTheListIsMarkedAsOfWhen() async throws {
    try await Self.run { s in
      _ = try await s.rows()
      try await s.serverProgram?.stop()
      try await s.ckbell("quit")
      let list = try await s.ckbell("list", "notes", "--json")
      #expect(try list.objects[each: "title"] == ["b", "a"])
      #expect(list.errors.contains("as of " + SystemClock().now.iso8601.prefix(4)))
      try await s.ckbell("quit")
    }
  }

  @Test func aZoneThatCannotBeReadMarksItsListToo() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try s.serveHere { request, _ in
        guard Files.exists(s.root + "/refuse"), request.url.path.hasSuffix("changes/zone") else {
          return nil
        }
        return HTTPResponse(status: 403, json: CloudKitError(.accessDenied, "no"))
      }
      try await s.setUp(notes)
      #expect(try await s.ckbell("list", "notes").errors == "")
      try s.write("", to: "refuse")
      _ = try await s.tryCkbell("refresh")
      #expect(try await s.ckbell("list", "notes").errors.contains("as of "))
    }
  }

  @Test func aListThatWasNeverLoadedIsNotTakenForEmpty() async throws {
    try await Self.run { s in
      try await s.serverProgram?.stop()
      _ = try await s.tryCkbell("refresh")
      let list = try await s.tryCkbell("list", "notes", "--csv")
      #expect(list.status == 1)
      #expect(list.output == "")
      #expect(list.errors.contains("ckbell status"))
    }
  }

  @Test func aListThatStartsTheAgentWaitsForWhatWasMissed() async throws {
    try await Self.run { s in
      _ = try await s.rows()
      try await s.ckbell("quit")
      try await s.save(Self.note("d"), in: .default, of: .public)
      try await s.fault("latency=200ms")
      #expect(try await s.rows()[each: "title"] == ["d", "b", "a"])
      try await s.ckbell("quit")
    }
  }

  @Test func whereNoListingIsAllowedTheIndexIsNamed() async throws {
    try await Self.run(fault: "only-indexes=other", until: "connected") { s in
      let list = try await s.tryCkbell("list", "notes", "--json")
      #expect(list.status == 1)
      #expect(try list.objects.isEmpty)
      #expect(list.errors.contains("___recordID"))
      try await s.fault("none")
      try await s.ckbell("refresh")
      #expect(try await s.rows()[each: "title"] == ["b", "a"])
    }
  }

  @Test func pastTwentyThousandRecordsAllAreListed() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      try await s.app().database(.private).createZone(.test)
      try await s.save((0..<20_400).map { "n\($0)" })
      try s.configure(notes + "fires-on = create")
      try await s.signIn()
      let agent = try await s.startAgent(until: nil)
      try await until("the first scan", within: .seconds(600)) {
        agent.errors.contains("test: connected")
      }
      let list = try await s.execute([s.binary, "list", "notes", "--json"], within: .seconds(600))
      let names = try list.objects[each: "recordName"]
      #expect(Set(names) == Set((0..<20_400).map { "n\($0)" }))
      #expect(list.errors == "")
    }
  }

  @Test func aMisspeltNameIsRefusedWithARemedy() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      #expect(try await s.tryCkbell("list", "ntoes").errors.contains("notes"))
    }
  }

  @Test(arguments: [true, false])
  func aRecordNamesThoseThatReferToIt(isFollowed: Bool) async throws {
    try await Sandbox.run(on: "dunst") { s in
      let schema = try s.write(
        """
        DEFINE SCHEMA RECORD TYPE Note ("___recordID" REFERENCE QUERYABLE, title STRING);
        RECORD TYPE Comment (note REFERENCE\(isFollowed ? "" : " QUERYABLE"), text STRING);
        """, to: "notes.ckdb")
      try await s.serve("--schema", schema)
      let comments = "[subscription comments]\nzone = Zone\nrecord-type = Comment\n"
      try await s.setUp(account: "schema = " + schema, notes + (isFollowed ? comments : ""))
      try await s.save(["a", "b"])
      for (name, target) in [("first", "a"), ("other", "b"), ("second", "a"), ("gone", "a")] {
        let fields: [String: FieldValue] = [
          "note": .reference(Reference(recordName: target)), "text": .string("a"),
        ]
        try await s.save(Record(name: name, type: "Comment", fields: fields))
      }
      try await s.delete("gone")
      try await s.ckbell("refresh")
      let reply = try await s.bus().call(
        BusObject("org.ckbell.Agent"), "Referrers", [.string(s.rowID(of: "a"))])
      let records = try reply[0].elements.map { try JSON(parsing: $0["record"]?.string ?? "") }
      #expect(records[each: "recordName"] == ["first", "second"])
    }
  }
}

extension Sandbox {
  /// The records of the subscription `notes`.
  func rows(_ options: String...) async throws -> [JSON] {
    try await execute([binary, "list", "notes", "--json"] + options).objects
  }

  func rowID(of name: String) async throws -> String {
    try #require(await rows().first { $0["recordName"].string == name }?["id"].string)
  }
}
