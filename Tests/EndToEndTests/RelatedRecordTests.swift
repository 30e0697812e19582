import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

/// Referrers, the targets of references, and records' files.
struct RelatedRecordTests {
  static let agent = BusObject("org.ckbell.Agent")
  static let comments = """
    [subscription comments]
    zone = Zone
    record-type = Comment
    silent = true
    [action hide]
    subscriptions = comments
    set = hidden=1
    """

  @MainLoop
  static func saveComments(_ numbers: Range<Int>, bytes: Int = 1, in s: Sandbox) async throws {
    let fields: [String: FieldValue] = [
      "note": .reference(Reference(recordName: "a")),
      "text": .string(String(repeating: "x", count: bytes)),
    ]
    for batch in numbers.batches(of: bytes > 1000 ? 10 : 200) {
      let operations = batch.map {
        RecordOperation(.create, Record(name: "c\($0)", type: "Comment", fields: fields))
      }
      _ = try await s.app().database(.private).modify(operations, in: .test)
    }
  }

  /// Runs `body` with the item of the note `a`, to which the comment `c0` refers.
  static func withComment(
    _ body: @escaping @MainLoop (Sandbox, Trouble, String) async throws -> Void
  ) async throws {
    try await Sandbox.run(on: "none") { s in
      let trouble = try Trouble(in: s)
      try await s.setUp(notes + comments + "\n")
      try await s.save(["a"])
      try await saveComments(0..<1, in: s)
      try await body(s, trouble, s.history(count: 2)[each: "id"][0])
    }
  }

  @MainLoop
  static func referrerPages(of id: String, in s: Sandbox) async throws -> [JSON] {
    var pages: [JSON] = []
    repeat {
      let options = Variant(json: ["after": pages.last?["cursor"].string])
      pages.append(
        try await s.bus().call(agent, "ReferrersPage", [.string(id), options, .uint32(200)])[0].json
      )
    } while pages.last?["cursor"].string != nil
    return pages
  }

  @Test(arguments: [(450, 1), (12, 700_000)])
  func allReferrersComeAPageAtATime(count: Int, bytes: Int) async throws {
    try await Self.withComment { s, _, id in
      // From here on only the server knows them.
      try await s.ckbell("unsubscribe", "comments")
      try await Self.saveComments(1..<count, bytes: bytes, in: s)
      let pages = try await Self.referrerPages(of: id, in: s)
      #expect(pages.count > 2)
      #expect(Set(pages.flatMap { $0["rows"].elements }[each: "recordName"]).count == count)
    }
  }

  @Test(arguments: ["INTERNAL_ERROR", "OF_THE_FUTURE"])
  func referrersThatCannotBeSoughtAreSaidToBeMissingAndAreSoughtAgain(code: String) async throws {
    try await Self.withComment { s, trouble, id in
      try await s.ckbell("unsubscribe", "comments")
      try await Self.saveComments(1..<3, in: s)
      trouble.fail("records/query", code: code)
      #expect(
        try await Self.referrerPages(of: id, in: s)[0]["problem"].string?.contains(code) == true)
      trouble.end()
      let page = try await Self.referrerPages(of: id, in: s)[0]
      #expect(page["rows"].elements.count == 3)
      #expect(page["problem"] == .null)
    }
  }

  @Test func aReferrerIsOpenedEditedAndActedOnByItsID() async throws {
    try await Self.withComment { s, _, id in
      let comment = try await Self.referrerPages(of: id, in: s)[0]["rows"].elements[each: "id"][0]
      try await s.ckbell("edit", comment, "text=edited")
      try await s.ckbell("act", comment, "hide")
      #expect(try await s.stored("c0")?["hidden"] == .int64(1))
      try await s.ckbell("open", comment)
      #expect(try await s.viewedPage().contains("edited"))
    }
  }

  @Test func aReferencesTargetIsEditedOnTheVersionThatWasShown() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      try await s.save(Record(name: "plan", type: "Project", fields: ["lead": .string("Ann")]))
      try await s.save(.note("a", ["project": .reference(Reference(recordName: "plan"))]))
      let id = try await s.history(count: 1)[each: "id"][0]
      let reply = try await s.bus().call(
        Self.agent, "Follow", [.string(id), .strings(["project"])])[0].json
      let project = try #require(reply["id"].string)
      try await s.save(Record(name: "plan", type: "Project", fields: ["lead": .string("Cem")]))
      #expect(try await s.tryCkbell("edit", project, "lead=Bob").errors.contains("Cem"))
      try await s.ckbell("edit", project, "lead=Bob")
      #expect(try await s.stored("plan")?["lead"] == .string("Bob"))
    }
  }

  @Test(arguments: ["Picture", "Download"])
  func aFileIsFetchedAfterItsAddressHasExpired(method: String) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let picture = try Files.read(repository + "/Sources/Commands/Demo/house.png")
      let photo = try await s.app().database(.private).upload(
        picture, field: "photo", recordType: "Note", in: .test)
      try await s.save(.note("a", ["photo": .asset(photo)]))
      try await s.history(count: 1)
      let row = try await s.rows()[each: "id"][0]
      try await s.fault("clock-ahead=61m")
      let place: [Variant] =
        method == "Picture" ? [] : [.strings([]), .string("photo"), .uint32(0)]
      let path = try await s.bus().call(Self.agent, method, [.string(row)] + place)[0].string
      #expect(try Files.read(path ?? "") == picture)
    }
  }

  @Test(arguments: [("short", "short"), ("", "long")])
  func overflowedTextCountsOnlyWhileItsFieldIsEmpty(field: String, expected: String) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(
        "[subscription notes]\nkind = zone\nzone = \(ZoneID.test.name)\non-change = \(s.recorder()) {text}"
      )
      let file = try await s.app().database(.private).upload(
        Array("long".utf8), field: "CD_text_ckAsset", recordType: "CD_Note", in: .test)
      try await s.save(
        Record(
          name: "a", type: "CD_Note",
          fields: ["CD_text": .string(field), "CD_text_ckAsset": .asset(file)]))
      #expect(try await s.call().arguments == [expected])
    }
  }

  @Test func aSchemaFileIsReadOnceForAnyNumberOfWrites() async throws {
    try await Sandbox.run(on: "none") { s in
      let schema = try s.write(
        "DEFINE SCHEMA RECORD TYPE Note (title STRING, code STRING);", to: "schema/app.ckdb")
      try await s.setUp(account: "schema = " + schema, notes)
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      // Moving its folder hides the file without an event that would have it read again.
      try Files.move(s.root + "/schema", to: s.root + "/elsewhere")
      try await s.ckbell("edit", id, "code=7")
      #expect(try await s.stored("a")?["code"] == .string("7"))
    }
  }
}
