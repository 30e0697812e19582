import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Feeds
import Harness
import Inbox
import Platform
import Vocabulary

@testable import Agent

/// A world with the real parts that open items and act on them.
@MainLoop
final class Desk: FeedDirectory {
  /// What one run of the agent has.
  struct Parts {
    let records: RecordService
    let actions: ActionRunner
    let opener: Opener
  }

  static let actions = """
    [action reply]
    subscriptions = notes
    ask = Your reply
    set = reply={@input}
    [action discard]
    subscriptions = notes
    delete = true
    [action visit]
    subscriptions = notes
    url = http://127.0.0.1:9/{title}

    """

  let world: World
  /// The addresses that were opened, in order.
  private(set) var launched: [String] = []
  private var current: Parts?
  private let folder: String
  private var configuration = ""

  private init(_ world: World) throws {
    self.world = world
    folder = try Files.makeTemporaryDirectory(prefix: "ckbell-desk")
  }

  nonisolated static func run(
    seed: UInt64 = 0, schema: String? = nil, _ body: @escaping @MainLoop (Desk) async throws -> Void
  ) async throws {
    try await World.run(seed: seed, schema: schema) { world in
      let desk = try Desk(world)
      let outcome = await Result(awaiting: { try await body(desk) })
      try Files.remove(desk.folder)
      try outcome.get()
    }
  }

  /// Runs `body` with the unread item of the record `a`.
  nonisolated static func withItem(
    _ record: Record = .note("a"), _ body: @escaping @MainLoop (Desk, Item) async throws -> Void
  ) async throws {
    try await run { desk in
      try await desk.start(account + notes + actions)
      try await desk.world.save(record)
      try await body(desk, desk.world.items()[0])
    }
  }

  var parts: Parts {
    get throws {
      guard let current else { throw HarnessError("no agent has been started") }
      return current
    }
  }

  /// Starts the agent with this configuration, or else with the last one.
  func start(_ text: String? = nil) async throws {
    configuration = text ?? configuration
    try await world.start(configuration)
    let history = world.inbox.history
    let clock = world.runClock
    let preferences = Preferences(settings: try settings(configuration), flags: Behaviour())
    let failures = FailureLog(clock: clock) { _ in }
    let cache = RecordCache(
      locations: Locations(
        configuration: folder + "/config.ini", state: folder, cache: folder, busName: "test"))
    let records = RecordService(
      history: history, feeds: self, cache: cache, failures: failures, clock: clock)
    let launcher = Launcher(cache: cache, clock: clock) { [unowned self] url, _ in
      launched.append(url)
    }
    let editor = RecordEditor(
      inbox: world.inbox, feeds: self, records: records, preferences: preferences,
      failures: failures, clock: world.clock)
    let actions = ActionRunner(
      history: history, records: records, editor: editor, launcher: launcher,
      preferences: preferences, failures: failures, clock: clock)
    let opener = Opener(
      history: history, records: records, actions: actions, launcher: launcher,
      preferences: preferences,
      notices: Notices(backend: FakeScreen(clock: world.clock), clock: clock), failures: failures,
      onAnswer: { _ in })
    current = Parts(records: records, actions: actions, opener: opener)
  }

  func feed(for item: any Subject) throws -> any Feed {
    guard let feed = world.feed else { throw AgentFault.accountNotRunning(item.account) }
    return feed
  }

  func canReachServer(of item: Item) -> Bool { world.feed != nil }

  /// Begins an action. Its task gives the failure, if there is one.
  func begin(_ action: String, on item: Item, input: String? = nil) throws -> Task<
    AgentError?, Never
  > {
    let actions = try parts.actions
    return spawn {
      do {
        _ = try await actions.perform(actionNamed: action, on: item, ActOptions(input: input))
        return nil
      } catch { return AgentError(error) }
    }
  }

  /// Runs an action for as long as it can take, and returns its failure.
  @discardableResult
  func act(_ action: String, on item: Item, input: String? = nil) async throws -> AgentError? {
    let task = try begin(action, on: item, input: input)
    await world.clock.advance(by: .seconds(40))
    return await task.value
  }

  /// Clicks the item, and returns the page that was opened.
  @discardableResult
  func open(_ item: Item) async throws -> String {
    try await parts.opener.answer(Click(reference: item.id, activationToken: nil), in: .background)
    return try text(at: folder + (launched.last?.split(separator: folder).last ?? ""))
  }

  func stored(_ name: String = "a") async throws -> Record? {
    try await world.app().database(.private).lookup([name], in: .test)[name]
  }

  /// Lets `answer` stand in for the server in each of the agent's writes.
  func onWrite(_ answer: @escaping @MainLoop (HTTPRequest) async throws -> HTTPResponse) {
    world.network = { $0.isWrite ? try await answer($0) : nil }
  }
}

extension HTTPRequest {
  var isWrite: Bool { url.path.hasSuffix("records/modify") }
}
