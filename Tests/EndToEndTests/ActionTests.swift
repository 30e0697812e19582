import CloudKitClient
import CloudKitModel
import Glibc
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
      try await s.ckbell("refresh")
      #expect(try await s.history()[each: "read"] == ["true", "false"])
      #expect(s.banners.count == 2)
      #expect(try await s.events()[each: "outcome"].contains("own-write"))
    }
  }

  @Test func typedTextStaysOneValue() async throws {
    try await Self.run { s, id, _ in
      #expect(try await s.tryCkbell("act", id, "reply").errors.contains("--input"))
      try await s.ckbell("act", id, "reply", "--input", "7 status=x {title}")
      let record = try await s.stored("a")
      #expect(record?["reply"] == .string("7 status=x {title}"))
      #expect(record?["status"] == nil)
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
      #expect(try await s.history(count: 2)[each: "closed"] == ["superseded", ""])
    }
  }

  @Test func withTheServerDownTheItemStaysUnread() async throws {
    try await Self.run { s, id, server in
      try await server.stop()
      #expect(try await s.tryCkbell("act", id, "resolve").errors.contains("nothing was written"))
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

  @Test(arguments: ["agent", "client"])
  func aWriteIsSettledAndLoggedWhoeverIsKilledDuringIt(victim: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      var isArmed = false
      let committed = Wakeup()
      let release = Wakeup()
      try s.serveHere { request, cloud in
        guard isArmed, request.url.path.hasSuffix("records/modify") else { return nil }
        isArmed = false
        let response = await cloud.respond(to: request)
        committed.ring()
        await release.wait()
        return response
      }
      let agent = try await s.setUp(Self.actions)
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      isArmed = true
      let act = try s.start([s.binary, "act", id, "resolve"])
      await committed.wait(atMost: .seconds(40), on: SystemClock())
      try await (victim == "agent" ? agent : act).stop(SIGKILL)
      release.ring()
      if victim == "agent" {
        #expect(try await act.finish() == 1)
        #expect(act.errors.contains(/is unknown.*ckbell log/))
        try await s.startAgent()
      }
      try await until("the outcome") {
        try await s.events()[each: "text"].contains { $0.hasSuffix(": written") }
      }
      try await s.ckbell("refresh")
      #expect(try await s.history().count == 1)
    }
  }

  @Test func aWriteAsThisDeviceHidesNoEditWhosePushWasLost() async throws {
    try await Self.run { s, _, _ in
      try await s.fault("drop-pushes")
      try await s.save(.note("a", title: "phone"))
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "--name", "a", "title=own", "--as-this-device")
      try await s.ckbell("refresh")
      #expect(try await s.history()[each: "title"] == ["a", "phone"])
    }
  }

  @Test func anActionOnSomebodyElsesPublicRecordNamesTheRoleThatItNeeds() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let schema = try s.write(
        """
        DEFINE SCHEMA CREATE ROLE Moderator; RECORD TYPE Note ("___recordID" REFERENCE QUERYABLE, title STRING, status STRING,
        GRANT READ TO "_world", GRANT CREATE TO "_icloud", GRANT WRITE TO "_creator", GRANT WRITE TO Moderator);
        """, to: "notes.ckdb")
      #expect(
        try await s.tryCkbell("serve", "--port", "0", "--schema", schema, "--role", "owner=Boss")
          .errors.contains("Choose from Moderator"))
      try await s.serve("--schema", schema, "--role", "helper=Moderator")
      try await s.setUp(Self.actions.replacing(notes, with: publicNotes))
      for user in ["customer", "helper"] {
        _ = try await s.app(as: user).database(.public).modify(
          [RecordOperation(.forceUpdate, .note("a", title: user))], in: .default)[0].get()
      }
      try await s.banner("helper")
      let id = try await s.history()[each: "id"].last ?? ""
      #expect(
        try await s.tryCkbell("act", id, "resolve").errors.contains(/security role.*write on Note/))
      try await s.post("/local/roles", "user=owner&role=Moderator")
      try await s.ckbell("act", id, "resolve")
    }
  }
}
