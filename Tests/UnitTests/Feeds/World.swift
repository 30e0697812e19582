import AgentAPI
import CloudKitClient
import CloudKitModel
import Configuration
import Diagnostics
import Feeds
import Harness
import LocalServer
import Platform
import Vocabulary

@testable import Inbox

/// The real feed, inbox and server in one process, on a clock that the test moves.
@MainLoop
final class World {
  let clock: ManualClock
  let cloud: LocalCloud
  let inbox: Inbox
  let log = EventLog(writesToTerminal: false)
  /// Stands between the agent and the server, and may answer or fail in its place.
  var network: @MainLoop (HTTPRequest) async throws -> HTTPResponse? = { _ in nil }
  private(set) var requests: [(time: Duration, request: HTTPRequest)] = []
  private(set) var bytesReceived = 0
  var onStatus: () -> Void = {}
  private(set) var status = AccountStatus(.starting)
  /// What the user has been told is missing.
  private(set) var losses: [String] = []
  /// Takes the place of the CloudKit server for an ntfy account.
  lazy var ntfy = FakeNtfy(clock: clock)
  private(set) var feed: (any Feed)?
  /// The clock of the agent's latest run.
  private(set) var runClock: RunClock
  private(set) var transport: DirectTransport?
  private var task: Task<Void, Never>?
  private var configuration = ""

  init(seed: UInt64 = 0, schema: String? = nil) throws {
    clock = ManualClock(seed: seed)
    runClock = RunClock(clock)
    var options = LocalCloud.Options()
    options.schema = try schema.map { try ContainerSchema(parsing: $0) }
    cloud = try LocalCloud(options: options, clock: clock)
    inbox = try Inbox(path: ":memory:", clock: clock)
  }

  /// Runs `body` in a world that has the zone `Zone`.
  nonisolated static func run(
    seed: UInt64 = 0, schema: String? = nil,
    _ body: @escaping @MainLoop (World) async throws -> Void
  ) async throws {
    try await onLoop {
      let world = try World(seed: seed, schema: schema)
      try await world.app().database(.private).createZone(.test)
      let outcome: Result<Void, any Error> = await EventLog.$current.withValue(world.log) {
        do { return .success(try await body(world)) } catch { return .failure(error) }
      }
      await world.kill()
      try outcome.get()
    }
  }

  /// Another device, which no fault of the agent's network touches.
  func app(as user: String = "owner", in environment: ContainerEnvironment = .development) throws
    -> Container
  {
    Container(
      server: try settings(account).accounts[0].server, identifier: "iCloud.test",
      environment: environment,
      authentication: .apiToken("token", user: TransientWebToken(user)),
      transport: DirectTransport(to: cloud), clock: clock)
  }

  /// Whether edits of the configuration are noted in the store, as the agent does.
  var followsSections = false

  /// Starts the agent's feed, with these lines after the account's or else with the last ones.

  func start(_ rest: String? = nil, as user: String? = "owner") async throws {
    await kill()
    configuration = rest.map { $0.hasPrefix("[account") ? $0 : account + $0 } ?? configuration
    let settings = try settings(configuration)
    let runClock = RunClock(clock)
    self.runClock = runClock
    let transport = DirectTransport(clock: clock) { [unowned self] request in
      try await runClock.haltIfStopped()
      requests.append((clock.uptime, request))
      let outcome = await Result(awaiting: { try await self.respond(to: request) })
      try await runClock.haltIfStopped()
      return try outcome.get()
    }
    try inbox.ledger.journal.adoptLeftovers()
    if followsSections { try follow(settings) }
    let carrier: any HTTPTransport =
      switch settings.accounts[0].service {
      case .cloudKit:
        transport
      case .ntfy: ntfy
      }
    self.transport = transport
    let context = FeedContext(
      account: settings.accounts[0], subscriptions: settings.subscriptions, ledger: inbox.ledger,
      secrets: nil, clock: runClock,
      makeTransport: { carrier },
      report: { [weak self] in
        if case .status(let new) = $0 { self?.status = new }
        if case .lostChanges(let reason) = $0 { self?.losses.append(reason) }
        self?.onStatus()
      })
    let feed: any Feed =
      switch settings.accounts[0].service {
      case .cloudKit(let cloudKit):
        try CloudKitFeed(context, settings: cloudKit, user: user.map(TransientWebToken.init))
      case .ntfy: try context.makeFeed()
      }
    self.feed = feed
    status = AccountStatus(.starting)
    task = spawn { await feed.run() }
    await clock.advance(by: .seconds(1))
  }

  private func follow(_ settings: Settings) throws {
    let account = settings.accounts[0]
    try inbox.sections.follow(settings)
    try inbox.profiles.retain([account])
    if let former = try inbox.profiles.formerName(of: account, with: settings.subscriptions) {
      try inbox.profiles.rename(former, to: account)
    }
  }

  private func respond(to request: HTTPRequest) async throws -> HTTPResponse {
    if let response = try await network(request) { return response }
    let response = await cloud.respond(to: request)
    bytesReceived += response.body.count
    return response
  }

  /// As ``kill()``, and what cannot be cancelled, such as a write, never takes another step.
  func crash() async {
    runClock.isStopped = true
    await kill()
  }

  /// Edits the subscriptions under the running feed.
  func edit(_ rest: String) async throws {
    configuration = rest.hasPrefix("[account") ? rest : account + rest
    if followsSections { try inbox.sections.follow(settings(configuration)) }
    feed?.update(subscriptions: try settings(configuration).subscriptions)
    await clock.advance(by: .milliseconds(5))
  }

  /// Does what the first request for a Records view does.
  func askForRecords(of settings: SubscriptionSettings) throws {
    guard let watch = try inbox.recordLists.watch(for: settings) else {
      throw HarnessError("\(settings.name) is not followed")
    }
    try inbox.recordLists.begin(watch)
    try feed?.loadRecords()
  }

  func records(of settings: SubscriptionSettings) throws -> (
    entries: [RecordLists.Entry], extent: ListExtent
  ) {
    let recordLists = inbox.recordLists
    guard let watch = try recordLists.watch(for: settings),
      let state = try recordLists.state(of: watch)
    else { throw HarnessError("the records of \(settings.name) have not been asked for") }
    let positions = try recordLists.excerpts(of: watch, after: nil, paths: [], limit: .max)
      .sorted { ($0.modified, $0.place.record) > ($1.modified, $1.place.record) }.map(\.place)
    return (try positions.compactMap { try recordLists.entry(at: $0, of: watch) }, state.extent)
  }

  func markAllRead() async throws {
    try await inbox.history.markRead(ItemFilter(includesRead: false))
  }

  /// The items that wait for the screen, stand-ins included.
  func waiting() throws -> [Item] {
    try inbox.announcements.groups().flatMap {
      try inbox.announcements.oldest(of: $0, limit: .max)
    }
  }

  /// Stops the feed wherever it is. Nothing more of it is stored.
  func kill() async {
    task?.cancel()
    await MainLoop.settled()
    task = nil
    feed = nil
  }

  @discardableResult
  func save(
    _ record: Record, in zone: ZoneID = .test, of scope: DatabaseScope = .private,
    as user: String = "owner"
  ) async throws -> Record? {
    let change = try await app(as: user).database(scope).modify(
      [RecordOperation(.forceUpdate, record)], in: zone)[0].get()
    await clock.advance(by: .milliseconds(5))
    if case .saved(let saved) = change { return saved } else { return nil }
  }

  /// Saves a note of each name, in as few requests as can be.
  func save(
    _ names: [String], _ fields: [String: FieldValue] = [:], in zone: ZoneID = .test,
    of scope: DatabaseScope = .private
  ) async throws {
    for batch in names.batches(of: 200) {
      _ = try await app().database(scope).modify(
        batch.map { RecordOperation(.forceUpdate, .note($0, fields)) }, in: zone)
    }
    if cloud.faults.latency == .zero { await clock.advance(by: .milliseconds(5)) }
  }

  func savePublic(_ names: [String], _ fields: [String: FieldValue] = [:]) async throws {
    try await save(names, fields, in: .default, of: .public)
  }

  func rowCount(of table: SQL) throws -> Int {
    try inbox.store.database.first("SELECT count(*) FROM \(table)") { Int($0.integer()) } ?? 0
  }

  func bodies(of action: String) -> [String] {
    requests.filter { $0.request.url.path.hasSuffix(action) }.map {
      String(decoding: $0.request.body, as: UTF8.self)
    }
  }

  func delete(
    _ name: String, in zone: ZoneID = .test, of scope: DatabaseScope = .private,
    as user: String = "owner"
  ) async throws {
    _ = try await app(as: user).database(scope).modify(
      [RecordOperation(.forceDelete, Record(name: name, type: nil))], in: zone)[0].get()
    await clock.advance(by: .milliseconds(5))
  }

  /// Lets a periodic check pass.
  func check() async { await clock.advance(by: .seconds(901)) }

  func items() throws -> [Item] {
    try inbox.history.oldest(ItemFilter(includesRead: true), limit: .max)
  }

  /// Such as `created a`.
  func events() throws -> [String] {
    try items().map { "\($0.reason?.rawValue ?? "") \($0.address?.name ?? "")" }
  }

  func count(of action: String) -> Int { requests.count { $0.request.url.path.hasSuffix(action) } }
}
