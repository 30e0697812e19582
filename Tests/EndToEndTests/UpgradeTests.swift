import CloudKitClient
import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// Stores that earlier releases wrote.
struct UpgradeTests {
  /// Returns the path of the inbox.
  @MainLoop @discardableResult
  static func restore(in s: Sandbox) async throws -> String {
    let store = s.state + "/inbox.sqlite"
    for (path, dump) in [(store, "inbox-1-busy"), (s.root + "/server/server.sqlite", "server-1")] {
      try Database(path: path).execute(script: text(at: "\(repository)/Tests/Fixtures/\(dump).sql"))
    }
    try await s.serve()
    try Database(path: store).run(
      "UPDATE profiles SET identity = replace(identity, 'http://127.0.0.1:18470', \(try s.address().origin))"
    )
    try Database(path: store).run("DELETE FROM notes WHERE name = 'device token'")
    try s.configure(
      agent: "secrets = file\nkeep = 9999d",
      notes
        + "on-change = \(s.recorder())\n[subscription public]\ndatabase = public\nrecord-type = Note\ntitle = {title}"
    )
    try await s.signIn()
    return store
  }

  @Test func aBusyStoreOfFormatOneOpensWholeAndRepeatsNothing() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let store = try await Self.restore(in: s)
      // The banners are still on this daemon's screen.
      let bus = try s.bus()
      let daemon = "\(bus.id) \(await bus.owner(of: "org.freedesktop.Notifications") ?? "")"
      try Database(path: store).run("UPDATE banners SET daemon = \(daemon)")
      try await s.startAgent()
      #expect(try await s.status()["mutedUntil"].string?.hasPrefix("9999") == true)
      #expect(try await s.status()["unread"].integer == 4)
      #expect(try await s.call().field("title").string == "queued")
      #expect(try await s.ckbell("retry").output.hasSuffix(": 1\n"))
      #expect(try await s.call(2).field("title").string == "parked")
      try await s.ckbell("unmute")
      try await s.save(.note("unread", title: "edited"))
      #expect(try await s.banner("edited").replaces == 3)
      try await s.delete("old")
      try await s.banner("old")
      #expect(s.banners.filter { $0.replaces == 0 }.map(\.title) == ["old"])
      let history = try await s.history()
      #expect(
        history[each: "title"] == ["read", "unread", "open", "parked", "queued", "edited", "old"])
      #expect(history[each: "closed"] == ["read", "superseded", "", "", "", "", ""])
    }
  }

  @Test func aStoreOfFormatOneListsWhatTheServerHas() async throws {
    try await Sandbox.run(on: "none") { s in
      try await Self.restore(in: s)
      try await s.startAgent()
      let before = try await s.history()[each: "id"]
      for (name, scope, zone) in [
        ("notes", DatabaseScope.private, ZoneID.test), ("public", .public, .default),
      ] {
        let stored = try await s.app().database(scope).query(
          RecordQuery(recordType: "Note"), in: zone
        ).records
        let listed = try await s.ckbell("list", name, "--json").objects[each: "recordName"]
        #expect(!listed.isEmpty)
        #expect(listed.sorted() == stored.map(\.name).sorted())
      }
      #expect(try await s.history()[each: "id"] == before)
    }
  }

  @Test func aStoreOfFormatTwoListsItsRecordsWithoutAServer() async throws {
    try await Sandbox.run(on: "none") { s in
      let store = s.state + "/inbox.sqlite"
      let origin = "http://127.0.0.1:\(try s.freePort())"
      try Database(path: store).execute(
        script: text(at: repository + "/Tests/Fixtures/inbox-2.sql"))
      try Database(path: store).run(
        "UPDATE profiles SET identity = \("\(origin) \(Sandbox.container) development")")
      s.server = WebAddress(origin)
      try s.configure(agent: "secrets = file\nkeep = 9999d", notes)
      try await s.startAgent(until: "offline")
      let listing = try await s.tryCkbell("list", "notes", "--json")
      // That format has no whole list.
      #expect(listing.status == 1)
      let rows = try listing.objects
      #expect(rows[each: "title"] == ["Łódź", "First", "Old"])
      #expect(rows[each: "unread"] == ["true", "false", "false"])
    }
  }

  @Test func aStoreOfFormatThreeKeepsItsItemsListQueueAndWriteInDoubt() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.restoreFormatThree()
      try await s.startAgent()
      #expect(try await s.call(1).field("title").string == "queued")
      #expect(try await s.call(2).field("title").string == "written")
      try await until("the write to be settled") {
        try await s.rows()[each: "title"].first == "doubted"
      }
      #expect(try await s.rows()[each: "title"] == ["doubted", "queued", "unread", "read", "old"])
      let history = try await s.history()
      #expect(history[each: "title"] == ["read", "unread", "queued", "written"])
      #expect(history[each: "read"] == ["true", "false", "false", "false"])
    }
  }

  @Test func aMigrationThatIsKilledLeavesFormatOneAndIsTakenUpAgain() async throws {
    try await Sandbox.run(on: "none") { s in
      let store = try await Self.restore(in: s)
      try Database(path: store).execute(script: formatOneItems(count: 60_000))
      let agent = try await s.startAgent(until: nil)
      try await until("the migration to be under way") { agent.errors.contains("41% of the items") }
      try await agent.stop(SIGKILL)
      #expect(try Database(path: store).formatVersion() == 1)
      try await s.waitForOwner(of: "org.ckbell.Agent", toExist: false)
      try await s.startAgent()
      #expect(try await s.status()["unread"].integer == 60_004)
    }
  }

  @Test func aCommandLeavesTheStoreOfARunningOlderAgentAlone() async throws {
    try await Sandbox.run(on: "none") { s in
      let store = try await Self.restore(in: s)
      let lock = try Descriptor(updating: s.state + "/agent.lock")
      try #require(lock.tryLock())
      #expect(try await s.tryCkbell("mute").errors.contains("older release"))
      #expect(try Database(path: store).formatVersion() == 1)
      withExtendedLifetime(lock) {}
    }
  }
}
