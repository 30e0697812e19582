import CloudKitModel
import Harness
import Platform
import Testing

struct ActionTests {
  static let actions =
    notes + """
      [action resolve]
      subscriptions = notes
      label = Resolve
      set = status=resolved
      [action reply]
      subscriptions = notes
      ask = Your reply
      set = reply={@input}
      [action discard]
      subscriptions = notes
      delete = true
      """

  /// Runs `body` with the id of an unread item, whose record is `a`.
  static func run(_ body: @escaping @MainLoop (Sandbox, String, Program) async throws -> Void)
    async throws
  {
    try await Sandbox.run(on: "dunst") { s in
      let server = try await s.serve()
      try await s.setUp(actions)
      try await s.save(["a"])
      try await s.banner("a")
      try await body(s, try await s.history()[0]["id"].string ?? "", server)
    }
  }

  @Test func anActionWritesOnceRingsNothingAndMarksTheItemRead() async throws {
    try await Self.run { s, id, _ in
      #expect(s.banners[0].message.text.contains("Resolve"))
      try await s.ckbell("act", id, "resolve")
      #expect(try await s.stored("a")?["status"] == .string("resolved"))
      try await s.save(["marker"])
      try await s.banner("marker")
      #expect(try await s.history()[each: "read"] == ["true", "false"] && s.banners.count == 2)
    }
  }

  @Test func typedTextStaysOneValue() async throws {
    try await Self.run { s, id, _ in
      #expect(try await s.tryCkbell("act", id, "reply").errors.contains("--input"))
      try await s.ckbell("act", id, "reply", "--input", "7 status=x {title}")
      let record = try await s.stored("a")
      #expect(record?["reply"] == .string("7 status=x {title}") && record?["status"] == nil)
    }
  }

  @Test func aSecondActionDoesNotConflictWithTheFirst() async throws {
    try await Self.run { s, id, _ in
      try await s.ckbell("act", id, "resolve")
      try await s.ckbell("act", id, "reply", "--input", "Thanks")
      #expect(try await s.stored("a")?["reply"] == .string("Thanks"))
    }
  }

  @Test func aDeletionMustBeConfirmed() async throws {
    try await Self.run { s, id, _ in
      #expect(try await s.tryCkbell("act", id, "discard").errors.contains("--yes"))
      #expect(try await s.stored("a") != nil)
      try await s.ckbell("act", id, "discard", "--yes")
      #expect(try await s.stored("a") == nil)
    }
  }

  @Test func aRecordThatHasChangedMeanwhileIsNotWritten() async throws {
    try await Self.run { s, id, _ in
      try await s.fault("drop-pushes")
      try await s.save(.note("a", title: "edited"))
      #expect(try await s.tryCkbell("act", id, "resolve").errors.contains("has changed"))
      #expect(try await s.stored("a")?["status"] == nil)
      #expect(try await s.history()[each: "read"] == ["false"])
    }
  }

  @Test func withTheServerDownTheItemStaysUnread() async throws {
    try await Self.run { s, id, server in
      try await server.stop()
      #expect(try await s.tryCkbell("act", id, "resolve").errors.contains("written"))
      #expect(try await s.history()[each: "read"] == ["false"])
    }
  }

  @Test func aSchemaTypesWhatIsSavedAndRefusesWhatCannotMatch() async throws {
    try await Sandbox.run { s in
      let schema = try s.write(
        "DEFINE SCHEMA RECORD TYPE Shop (zip STRING QUERYABLE, rating DOUBLE, GRANT READ, CREATE, WRITE TO \"_world\");",
        to: "shop.ckdb")
      try await s.serve("--schema", schema)
      try s.configure(account: "schema = " + schema)
      try await s.signIn()
      try await s.ckbell("record", "save", "Shop", "--name", "a", "zip=12345", "rating=4")
      let shop = try await s.stored("a", in: .default)
      #expect(shop?["zip"] == .string("12345") && shop?["rating"] == .double(4))
      #expect(
        try await s.tryCkbell("subscribe", "shops", "--record-type", "Shopp").errors.contains(
          "Did you mean"))
      #expect(try await s.ckbell("schema").output.contains("rating"))
      let failure = await #expect(throws: CloudKitError.self) {
        try await s.save(Record(name: "b", type: "Shop", fields: ["zip": .int64(1)]), in: .default)
      }
      #expect(failure?.code == .badRequest)
    }
  }

  @Test func aPreviewShowsWhatASubscriptionWouldSay() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try await s.app().database(.private).createZone(.test)
      try s.configure(notes + "body = Hello {title}")
      try await s.signIn()
      try await s.save(["earlier"])
      #expect(try await s.ckbell("preview", "notes").output.contains("Hello earlier"))
    }
  }
}
