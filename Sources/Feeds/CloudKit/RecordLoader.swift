import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform
import Vocabulary

/// Gets the ledger a copy of every record that matches a subscription whose Records have been asked
/// for. That happens once: the other readers then keep the copies current.
@MainLoop
final class RecordLoader: Reader {
  private struct Load {
    let subscription: FollowedSubscription
    /// The listings of the default zone that are left to try, best first.
    var queries: [RecordQuery]
    var continuation: String?
    var matched = 0
    var read = 0
    /// How far the records that lack a copy have been looked up.
    var position: RecordLists.LedgerPosition?
    var extent: ListExtent
    var notBefore = Duration.zero
    var failures = 0
  }

  private let container: Container
  private let subscriptions: FollowedSubscriptions
  private let writer: LedgerWriter
  private let failures: ReadFailures
  private var loads: [Load] = []
  private var needingCheck: [FollowedSubscription] = []

  private var recordLists: RecordLists { writer.ledger.recordLists }

  private var clock: any Timekeeper { failures.clock }

  init(
    container: Container, subscriptions: FollowedSubscriptions, writer: LedgerWriter,
    failures: ReadFailures
  ) {
    self.container = container
    self.subscriptions = subscriptions
    self.writer = writer
    self.failures = failures
  }

  func request(_ reason: CatchUpReason, for subscriptions: [FollowedSubscription]) {
    for subscription in subscriptions
    where subscription.watch.keepsRecords
      && !loads.contains(where: { $0.subscription === subscription })
    {
      do { try begin(subscription, reason: reason) } catch {
        subscription.listFailure = error
      }
    }
  }

  /// Has the loads that failed tried again soon, since somebody waits for them.
  func hurry() {
    for index in loads.indices where loads[index].failures > 0 {
      loads[index].notBefore = min(loads[index].notBefore, clock.uptime + .seconds(1))
    }
  }

  private func begin(_ subscription: FollowedSubscription, reason: CatchUpReason) throws {
    guard subscription.typeFailure == nil else { return }
    let extent = try recordLists.state(of: subscription.watch)?.extent
    guard extent == .loading || (extent == .seenSoFar && reason >= .check) else { return }
    loads.append(try firstStep(for: subscription))
  }

  private func firstStep(for subscription: FollowedSubscription) throws -> Load {
    let queries = try listings(for: subscription)
    return Load(
      subscription: subscription, queries: queries, extent: queries.isEmpty ? .complete : .seenSoFar
    )
  }

  /// A first scan brings most of the records anyway.
  var dueAt: Duration? {
    loads.filter { $0.subscription.work != .firstScan }.map(\.notBefore).min()
  }

  func isReading(for subscription: FollowedSubscription) -> Bool { false }

  func step() async throws {
    loads.removeAll { load in !subscriptions.contains(load.subscription) }
    guard
      let index = loads.firstIndex(where: {
        $0.subscription.work != .firstScan && $0.notBefore <= clock.uptime
      })
    else {
      return
    }
    var load = loads.remove(at: index)
    load.subscription.watch.isLoadingRecords = true
    defer { load.subscription.watch.isLoadingRecords = false }
    do {
      let isFinished = try await advance(&load)
      load.subscription.listFailure = nil
      load.failures = 0
      if isFinished { return try finish(load) }
    } catch {
      try await failures.rethrowIfAccountWide(error)
      load = try retry(load, after: error)
    }
    loads.append(load)
  }

  /// Returns whether the load is finished.
  private func advance(_ load: inout Load) async throws -> Bool {
    guard !load.queries.isEmpty else { return try await !fetchCopies(&load) }
    try await list(&load)
    return false
  }

  /// It goes on where it was, unless the server has refused that place.
  private func retry(_ failed: Load, after error: any Error) throws -> Load {
    failed.subscription.listFailure = error
    let isRefused = (error as? CloudKitError)?.isRefusal ?? false
    var load =
      isRefused && failed.continuation != nil ? try firstStep(for: failed.subscription) : failed
    var backoff = Backoff(cap: failures.account.pollInterval, failures: failed.failures)
    load.notBefore = clock.uptime + backoff.next(on: clock)
    load.failures = failed.failures + 1
    return load
  }

  /// The subscriptions whose lists have just been loaded, and whose deletions have yet to be looked for.
  func takeNewlyLoaded() -> [FollowedSubscription] {
    defer { needingCheck = [] }
    return needingCheck
  }

  /// Notes that these lists have just been compared with the server.
  func noteCheck(of subscriptions: [FollowedSubscription]) throws {
    for subscription in subscriptions
    where subscription.watch.keepsRecords && subscription.readFailures.isEmpty {
      try save(nil, for: subscription)
    }
  }

  /// None if no default zone is read, or a listing for deletions has brought its old records already.
  private func listings(for subscription: FollowedSubscription) throws -> [RecordQuery] {
    let source = subscription.source
    let type = subscription.typeInDefaultZone
    guard source.readsDefaultZone,
      let own = source.query(realType: source.zone == nil ? nil : subscription.realType),
      try !writer.ledger.cursor(Scan.listedCursor, of: subscription.watch).isTrue
    else { return [] }
    let isCoreData = source.zone == nil && Dialect(ofType: subscription.realType) == .coreData
    return isCoreData
      ? []
      : [
        RecordQuery(recordType: type, filters: own.filters), RecordQuery(recordType: type),
        .changes(to: type, since: nil),
      ].distinct
  }

  private func list(_ load: inout Load) async throws {
    let subscription = load.subscription
    let query = load.queries[0]
    let page: QueryPage
    do {
      page = try await container.database(subscription.source.database).query(
        query, continuation: load.continuation)
    } catch let error as CloudKitError
      where load.continuation == nil && (error.isNotFound || error.code == .badRequest)
    {
      if error.isNotFound {
        load.queries = []
        load.extent = .complete
      } else {
        load.queries.removeFirst()
      }
      return
    }
    let addresses = page.records.map {
      RecordAddress(database: subscription.source.database, zone: .default, name: $0.name)
    }
    let located = Array(zip(addresses, page.records))
    try await writer.commit(located, showing: located, seenBy: 2) { found, recorder in
      // The index may still show a record whose deletion is known.
      guard
        try writer.entries(at: found.0)[subscription.id]?.isGone
          != true
      else { return }
      try recorder.saw(
        found.1, in: .default, for: subscription, mayPredateBaseline: true, mayLag: true)
    }
    load.matched += page.records.count(where: subscription.source.matches)
    load.read += page.records.count
    let hasMore = page.continuation != nil
    guard !hasMore || page.continuation != load.continuation else {
      throw CloudKitError(.internalError, "the query's pages do not advance")
    }
    load.continuation = page.continuation
    guard hasMore else {
      load.queries = []
      load.extent = .complete
      return
    }
    guard load.matched > ListExtent.limit || load.read >= DefaultZoneRoute.listingLimit else {
      return
    }
    load = Load(subscription: subscription, queries: [], extent: .newest)
  }

  /// Returns whether there were any to fetch.
  private func fetchCopies(_ load: inout Load) async throws -> Bool {
    let subscription = load.subscription
    guard
      let wanted = try recordLists.uncopied(
        of: subscription.watch, after: load.position, limit: 200
      )
      .nonEmpty
    else { return false }
    if load.position == nil { load.matched = try recordLists.count(of: subscription.watch) }
    guard load.matched <= ListExtent.limit else {
      load.extent = .newest
      return false
    }
    let answers = await container.lookUp(wanted.map(\.address))
    let found = Array(answers.compactMapValues(\.recordIfFound))
    try await writer.commit(found, showing: found.map { ($0.key, $0.value) }, seenBy: 2) {
      found, recorder in
      try recorder.saw(found.value, in: found.key.zone, for: subscription, mayPredateBaseline: true)
    }
    if let fault = answers.values.compactMap(\.fault).first { throw fault }
    load.matched += found.count
    load.position = wanted[wanted.count - 1].position
    return true
  }

  private func finish(_ load: Load) throws {
    let wasLoading = try recordLists.state(of: load.subscription.watch)?.extent == .loading
    try save(load.extent, for: load.subscription)
    // Until now its feed may have had no reason to look for deletions.
    if wasLoading, load.extent != .seenSoFar, !load.subscription.settings.firesOn.contains(.deleted)
    {
      needingCheck.append(load.subscription)
    }
  }

  private func save(_ extent: ListExtent?, for subscription: FollowedSubscription) throws {
    guard var state = try recordLists.state(of: subscription.watch) else { return }
    state.extent = extent ?? state.extent
    state.checked = clock.now
    try writer.commit { recorder in
      try recorder.transaction.setCursor(
        RecordLists.State.cursorName, of: subscription.watch, to: state.json)
      if extent != nil { recorder.transaction.noteRecordsChanged(of: subscription.watch) }
    }
  }
}
