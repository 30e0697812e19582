import CloudKitModel
import Configuration
import Harness
import Platform
import Testing

@testable import Inbox

struct StoreTests {
  /// Each released format keeps a dump beside this file, which must open whole for good.
  @Test func aStoreOfFormatOneOpensWhole() async throws {
    try await Sandbox.run { sandbox in
      let path = sandbox.root + "/inbox.sqlite"
      try Database(path: path).execute(script: text(at: repository + "/Tests/Fixtures/inbox-1.sql"))
      let inbox = try Inbox(path: path, clock: ManualClock())
      let items = try inbox.history.oldest(History.Filter(includesRead: true), limit: 10)
      #expect(items.map(\.title) == ["First", "Second"] && items.map(\.isRead) == [true, false])
      #expect(try inbox.history.lastCopy(of: items[1])?["title"] == .string("Second"))
      let subscription = try settings(account + notes).subscriptions[0]
      let watch = try #require(
        try inbox.ledger.watch(for: subscription, of: Profile(id: 1, account: "test", home: 1)))
      #expect(try inbox.ledger.cursors(of: watch).count == 1)
    }
  }

  @Test func migrationsRunOnceAndAFailedOneChangesNothing() throws {
    let database = try Database(path: ":memory:")
    let steps = ["CREATE TABLE t (a); INSERT INTO t VALUES (1)", "ALTER TABLE t ADD b DEFAULT 2"]
    try database.migrate(through: Array(steps.prefix(1)))
    #expect(throws: DatabaseError.self) {
      try database.migrate(through: steps + ["DELETE FROM t; nonsense"])
    }
    #expect(try database.first("PRAGMA user_version") { $0.integer() } == 1)
    for _ in 0..<2 { try database.migrate(through: steps) }
    #expect(try database.rows("SELECT a + b FROM t") { $0.integer() } == [3])
  }

  @Test func aFullDiskLosesNothingAndSaysSo() async throws {
    try await World.run { world in
      try await world.start(notes)
      try world.inbox.store.database.execute(script: "PRAGMA max_page_count = 1")
      try await world.save(.note("a", title: String(repeating: "x", count: 50_000)))
      #expect(
        try world.status.state == .offline && world.status.detail.contains("disk is full")
          && world.items().isEmpty)
      try world.inbox.store.database.execute(script: "PRAGMA max_page_count = 100000")
      await world.clock.advance(by: .seconds(60))
      #expect(try world.status.state == .connected && world.events() == ["created a"])
    }
  }

  @Test func pruningDropsOnlyReadItemsAndNeverCausesARepeat() async throws {
    try await World.run { world in
      try await world.start(notes)
      for name in ["read", "unread"] { try await world.save(.note(name)) }
      try world.inbox.history.markRead([world.items()[0]])
      await world.clock.advance(by: .seconds(61))
      try await world.inbox.pruning.prune(keeping: .seconds(60), commanded: [])
      try world.cloud.inject("expire-sync-tokens")
      await world.check()
      #expect(try world.events() == ["created unread"])
    }
  }

  @Test func aFlagBeatsASubscriptionWhichBeatsTheAgent() throws {
    let read = try settings(
      "[agent]\non-missed = each\non-cold-launch = ignore\n" + account + notes
        + "on-missed = ignore")
    let keys = Rules(flags: Behaviour(), subscription: read.subscriptions[0], agent: read.agent)
    let flagged = Rules(
      flags: try Behaviour(flags: ["on-missed": "summary"]), subscription: read.subscriptions[0],
      agent: read.agent)
    #expect(
      keys.onMissed == .ignore && keys.onColdLaunch == .ignore && flagged.onMissed == .summary)
  }
}
