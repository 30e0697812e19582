import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Platform
import Rendering
import Testing
import Vocabulary

@testable import Inbox

struct StoreTests {
  /// Each released format keeps a dump beside this file, which must open whole for good.
  @Test func aStoreOfFormatOneOpensWhole() async throws {
    try await Sandbox.run { sandbox in
      let path = sandbox.root + "/inbox.sqlite"
      try Database(path: path).execute(script: text(at: repository + "/Tests/Fixtures/inbox-1.sql"))
      let inbox = try Inbox(path: path, clock: ManualClock())
      let items = try inbox.history.oldest(ItemFilter(includesRead: true), limit: 10)
      #expect(items.map(\.title) == ["First", "Second"] && items.map(\.isRead) == [true, false])
      #expect(try inbox.history.lastCopy(of: items[1])?["title"] == .string("Second"))
      let subscription = try settings(account + notes).subscriptions[0]
      let watch = try #require(
        try inbox.ledger.watch(for: subscription, of: Profile(id: 1, account: "test", home: 1)))
      #expect(try inbox.ledger.cursors(of: watch).count == 1)
    }
  }

  @Test func aStoreOfFormatTwoOpensWholeAndIsSearchedAfresh() async throws {
    try await Sandbox.run { sandbox in
      let path = sandbox.root + "/inbox.sqlite"
      try Database(path: path).execute(script: text(at: repository + "/Tests/Fixtures/inbox-2.sql"))
      let inbox = try Inbox(path: path, clock: ManualClock())
      var filter = ItemFilter(includesRead: true)
      let items = try inbox.history.oldest(filter, limit: 10)
      #expect(items.map(\.title) == ["First", "Łódź"])
      #expect(items.map(\.isRead) == [true, false])
      #expect(try inbox.history.unreadCount() == 1)
      #expect(try inbox.history.lastCopy(of: items[0])?["x"] == .double(2.5))
      let profile = Profile(id: 1, account: "test", home: 1)
      let watch = try #require(
        try inbox.ledger.watch(for: settings(account + notes).subscriptions[0], of: profile))
      #expect(try inbox.ledger.cursors(of: watch).count == 1)
      #expect(try inbox.ledger.journal.isEmpty(for: profile))
      filter.search = "lodz"
      try await inbox.history.prepareSearch()
      #expect(try inbox.history.oldest(filter, limit: 10).map(\.title) == ["Łódź"])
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

  @Test func aStepOfTheLocalClockPrunesNothing() async throws {
    try await World.run { world in
      try await world.start(notes)
      try await world.save(.note("a"))
      try await world.markAllRead()
      try world.inbox.ledger.commit { try $0.claim(receipt: "recent") }
      world.clock.wallError = .seconds(40 * 86_400)
      try await world.inbox.pruning.prune(keeping: .seconds(30 * 86_400), commanded: [])
      #expect(try world.items().count == 1 && world.rowCount(of: "receipts") == 1)
    }
  }

  @Test func theCountsFollowEveryWayInWhichItemsComeAndGo() async throws {
    try await World.run { world in
      let history = world.inbox.history
      try await world.start(notes + "[subscription all]\nkind = database")
      try await world.save(["a", "b", "c", "d"])
      try await world.save(["a"])
      try history.markRead(
        world.items().filter { $0.address?.name == "b" || $0.address?.name == "c" })
      try history.markUnread(
        world.items().filter { $0.address?.name == "c" && $0.subscription == "all" })
      #expect(try history.unreadCount() == 3)
      #expect(
        try history.unreadCounts().map { "\($0.subscription) \($0.count)" } == ["all 3", "notes 2"])
      #expect(try Set(world.items().map(\.closure)) == [nil, .read, .superseded])
      try await world.inbox.pruning.erase(profiles: world.inbox.profiles.ids(of: "test"))
      for table: SQL in ["items", "copies", "versions", "records", "ledger", "unread_records"] {
        #expect(try world.rowCount(of: table) == 0)
      }
    }
  }

  @Test(arguments: [
    ("CREME brulee", ["a"]), ("rûl", ["a"]), ("東京", ["b"]), ("東京都に", ["b"]), ("hidden text", ["b"]),
    ("\"* OR -x", []), ("100%", ["a"]), ("e", ["a", "b"]),
  ])
  func aSearchFindsAllItsWordsAndHasNoSyntax(text: String, names: [String]) async throws {
    try await World.run { world in
      try await world.start(notes)
      try await world.save(.note("a", title: "Crème brûlée, 100%"))
      try await world.save(.note("b", title: "私は東京都に住む", ["more": .string("Text that is hidden")]))
      var filter = ItemFilter(includesRead: true)
      filter.search = text
      try await world.inbox.history.prepareSearch()
      #expect(try world.inbox.history.oldest(filter, limit: 10).map { $0.address?.name } == names)
      try await world.inbox.pruning.erase(profiles: [1])
      #expect(try world.rowCount(of: "search") == 0)
    }
  }

  @Test func markingASearchsResultsLeavesTheOthersUnread() async throws {
    try await World.run { world in
      try await world.start(notes)
      try await world.save((0..<600).map { $0 % 2 == 0 ? "even \($0)" : "odd \($0)" })
      await world.check()
      var filter = ItemFilter(includesRead: false)
      filter.search = "even"
      filter.account = "test"
      try await world.inbox.history.prepareSearch()
      try await world.inbox.history.markRead(filter)
      #expect(try world.inbox.history.unreadCount() == 300)
      #expect(try world.items().allSatisfy { $0.isRead == $0.title.hasPrefix("even") })
    }
  }

  @Test func anAlertThatNamesNoRecordLeavesNothingOnceItIsForgotten() async throws {
    try await World.run { world in
      let alert = PushedAlert(
        subscription: "app", kind: "database", reason: nil, address: nil,
        alert: Alert(title: "Hello", body: nil))
      try world.inbox.ledger.commit {
        let profile = try $0.activateProfile(of: settings(account).accounts[0], user: nil)
        for _ in 0..<2 { try $0.mirror(alert, record: nil, in: profile) }
      }
      #expect(try world.inbox.history.unreadCount() == 2)
      try world.inbox.pruning.forget(world.items())
      #expect(try world.rowCount(of: "records") == 0)
    }
  }

  @Test func aBodyThatRepeatsAFieldTakesNothingFromWhatIsSearched() async throws {
    try await World.run { world in
      try await world.start(notes + "body = {text}")
      try await world.save(
        .note("a", ["text": .string(String(repeating: "word ", count: 1600) + "needle")]))
      var filter = ItemFilter(includesRead: true)
      filter.search = "needle"
      try await world.inbox.history.prepareSearch()
      #expect(try world.inbox.history.oldest(filter, limit: 10).count == 1)
    }
  }

  @Test func aMereReadAfterARestAsksForTheMemoryToBeReleasedAgain() async throws {
    try await World.run { world in
      var uses = 0
      world.inbox.releaseMemory { uses += 1 }
      #expect(uses == 0)
      _ = try (world.inbox.history.unreadCount(), world.items())
      #expect(uses == 1)
    }
  }
}
