import CloudKitModel
import Configuration
import Desktop
import Feeds
import Harness
import Inbox
import Platform
import Testing

@testable import Agent

struct NoticeTests {
  static func run(_ body: @escaping @MainLoop (AccountNotices, Notices, Stage) async throws -> Void)
    async throws
  {
    try await Stage.run { stage in
      let notices = Notices(backend: stage.screen, clock: stage.world.clock)
      let task = spawn { await notices.run() }
      defer { task.cancel() }
      let accounts = AccountNotices(notices: notices, clock: stage.world.clock)
      accounts.isNetworkUp = { true }
      try await body(accounts, notices, stage)
    }
  }

  @Test(arguments: [(false, 600.0, "a is out of reach"), (true, 30, "a waits for the keyring")])
  func aLongSilenceRaisesOneNoticeThatGoesWithIt(isKeyring: Bool, patience: Double, title: String)
    async throws
  {
    try await Self.run { accounts, _, stage in
      let status = AccountStatus(
        isKeyring ? .starting : .offline, "the cause", cause: isKeyring ? .keyring : nil)
      accounts.update([.init(name: "a", status: status)])
      await stage.advance(patience - 1)
      for status in [AccountStatus(.starting), status] {
        accounts.update([.init(name: "a", status: status)])
      }
      #expect(stage.screen.calls.isEmpty)
      await stage.advance(2)
      #expect(stage.screen.poppedTitles == [title] && stage.screen.visible.count == 1)
      accounts.update([.init(name: "a", status: AccountStatus(.connected))])
      #expect(stage.screen.visible.isEmpty)
    }
  }

  @Test func withTheNetworkDownOrAfterALogoutThereIsNoNotice() async throws {
    try await Self.run { accounts, _, stage in
      accounts.isNetworkUp = { false }
      accounts.update([
        .init(name: "a", status: AccountStatus(.offline)),
        .init(name: "b", status: AccountStatus(.signedOut), isSignedOutOnPurpose: true),
      ])
      await stage.advance(3600)
      #expect(stage.screen.calls.isEmpty)
    }
  }

  @Test func manyNoticesFoldIntoOne() async throws {
    try await Self.run { accounts, _, stage in
      accounts.update(["a", "b", "c"].map { .init(name: $0, status: AccountStatus(.offline)) })
      await stage.advance(600)
      #expect(stage.screen.poppedTitles == ["Several accounts need attention"])
    }
  }

  struct NoFeeds: FeedDirectory {
    func feed(for item: any Subject) throws -> any Feed {
      throw AgentFault.accountNotRunning(item.account)
    }
    func canReachServer(of item: Item) -> Bool { true }
  }

  @Test(arguments: [("false", 10), ("true {title}", 1)])
  func onChangeIsParkedAfterItsLastUsefulTry(command: String, tries: Int) async throws {
    try await Self.run { _, notices, stage in
      let world = stage.world
      let section = notes + "on-change = " + command + "\n[agent]\non-change-timeout = 30d"
      let cache = try Files.makeTemporaryDirectory(prefix: "ckbell-test")
      defer { try? Files.remove(cache) }
      try await world.start(section)
      try await world.save(.note("a", title: String(repeating: "x", count: 140_000)))
      await world.kill()
      let history = world.inbox.history
      let failures = FailureLog(clock: world.clock) { _ in }
      let records = RecordService(
        history: history, feeds: NoFeeds(),
        cache: RecordCache(
          locations: Locations(configuration: "", state: cache, cache: cache, busName: "")),
        failures: failures, clock: world.clock)
      let commands = ChangeCommands(
        queue: world.inbox.commands,
        records: records,
        cache: records.files.cache,
        preferences: Preferences(settings: try settings(account + section), flags: Behaviour()),
        notices: notices,
        failures: FailureLog(clock: world.clock) { _ in }, clock: world.clock)
      commands.wake(["notes"])
      try await until("the item to be parked") {
        await stage.advance(300)
        return try world.inbox.commands.length(of: "notes").parked == 1
      }
      #expect(try world.rowCount(of: "items WHERE tries = \(tries)") == 1)
      #expect(
        stage.screen.calls.last?.banner.body.contains(tries == 1 ? "{@file}" : "ckbell retry")
          == true)
      #expect(
        try world.inbox.commands.retryParked() == 1
          && world.inbox.commands.length(of: "notes").due == 1)
    }
  }

  @Test func anAccountThatFollowsNothingYetRaisesNoNotice() async throws {
    try await Self.run { accounts, _, stage in
      var account = AccountNotices.Subject(name: "a", status: AccountStatus(.blocked, "the cause"))
      account.hasSubscriptions = false
      accounts.update([account])
      await stage.advance(1)
      #expect(stage.screen.calls.isEmpty)
      account.hasSubscriptions = true
      accounts.update([account])
      await stage.advance(1)
      #expect(stage.screen.poppedTitles == ["a needs attention"])
    }
  }

  @Test func aNoticeThatStillHoldsIsShownAgainByANewDaemon() async throws {
    try await Self.run { _, notices, stage in
      stage.screen.onEvent = { if case .screenChanged = $0 { notices.screenChanged() } }
      notices.tell("event", "Past", "")
      notices.raise("fault", "Lasting", "")
      await stage.advance(1)
      stage.screen.restart()
      await stage.advance(1)
      #expect(stage.screen.visible.values.map(\.banner.title) == ["Lasting"])
    }
  }
}
