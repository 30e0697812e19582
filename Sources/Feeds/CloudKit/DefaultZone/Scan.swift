import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// One pass over a default zone along one route. It asks for no fields, and looks up only the
/// records that differ from the ledger.
@MainLoop
final class Scan {
  /// The server has no index for the route, or the listing is too long.
  struct Unusable: Error {}

  /// Queries trail writes, so a query by time reads this much again.
  private static let overlap = Duration.seconds(300)
  static let listedCursor = "listed"
  /// Its predicate has been edited, so a version that the ledger has may be judged differently.
  static let rejudgingCursor = "rejudging"

  let route: DefaultZoneRoute
  let reason: CatchUpReason
  let round: SilenceMeter.Round?
  var subscriptions: [FollowedSubscription]
  private(set) var pages = 0
  /// The server's time at the first page.
  private(set) var began: Timestamp?
  private(set) var newestChange: Timestamp?

  private let tools: ReaderTools
  private let database: CloudDatabase
  private let query: RecordQuery
  private let timeCursor: String
  /// Whether this reads just the last seconds, to overtake queued pushes. It then moves no cursor.
  private let isForQueuedPushes: Bool
  /// The watches that need old records too: to deliver them, or to report their deletion later.
  private var needingOldRecords: Set<Int64> = []
  private var rejudging: Set<Int64> = []
  private var continuation: String?
  private var listed: Set<Int> = []
  /// Once the last page is in: who has yet to be searched for records that were not listed.
  private var sweeping: [(subscription: FollowedSubscription, position: Int64)]?

  /// - Parameter queuedPushesSince: Reads by time from here on, with the fields and without an overlap.
  init(
    _ route: DefaultZoneRoute, of type: String, for subscriptions: [FollowedSubscription],
    on reason: CatchUpReason, queuedPushesSince: Timestamp?, tools: ReaderTools
  ) throws {
    self.route = route
    self.subscriptions = subscriptions
    self.reason = reason
    self.tools = tools
    round = tools.silence.beginRound(reason)
    database = tools.container.database(subscriptions[0].source.database)
    timeCursor = "time " + type
    isForQueuedPushes = queuedPushesSince != nil
    var starts: [Timestamp] = []
    for watch in subscriptions.map(\.watch) {
      let cursor = Timestamp(json: try tools.writer.ledger.cursor(timeCursor, of: watch))
      let isRejudging = try tools.writer.ledger.cursor(Self.rejudgingCursor, of: watch).isTrue
      if isRejudging { rejudging.insert(watch.id) }
      let deliversExisting = (cursor == nil || isRejudging) && watch.settings.deliversExisting
      let isFirstListing =
        try route.kind == .listing
        && tools.writer.ledger.cursor(Self.listedCursor, of: watch) == .null
      let reportsDeletions = watch.readsFor.contains(.deleted)
      // An index may show a record late that is older than the baseline, and a list must have it.
      if deliversExisting || (isFirstListing && reportsDeletions) || watch.keepsRecords {
        needingOldRecords.insert(watch.id)
      }
      let earliest = watch.keepsRecords ? watch.baseline - Self.overlap : watch.baseline
      let resumption =
        cursor.flatMap { isRejudging ? nil : max($0 - Self.overlap, earliest) } ?? earliest
      starts.append(deliversExisting ? Timestamp(milliseconds: 0) : resumption)
    }
    query = route.query(type: type, since: queuedPushesSince ?? starts.min())
  }

  /// Returns whether the scan is complete.
  func step() async throws -> Bool {
    if sweeping == nil { try await readPage() }
    guard continuation == nil else { return false }
    if route.kind == .listing, try await !sweep() { return false }
    guard !isForQueuedPushes, let began else { return true }
    try tools.writer.commit { recorder in
      for watch in subscriptions.map(\.watch) {
        try recorder.transaction.setCursor(timeCursor, of: watch, to: began.json)
        try recorder.transaction.noteCaughtUp(watch, to: began)
        if rejudging.contains(watch.id) {
          try recorder.transaction.setCursor(Self.rejudgingCursor, of: watch, to: .null)
        }
        if route.kind == .listing, needingOldRecords.contains(watch.id) {
          try recorder.transaction.setCursor(Self.listedCursor, of: watch, to: .bool(true))
        }
      }
    }
    return true
  }

  private func readPage() async throws {
    let found = try await nextPage()
    pages += 1
    began = began ?? tools.container.serverTime ?? tools.failures.clock.now
    newestChange = (found.compactMap(\.modified?.time) + [newestChange].compactMap(\.self)).max()
    for subscription in subscriptions { subscription.recordsRead += found.count }
    if route.kind == .listing {
      // A hash is enough: at worst a deletion is left for the next listing.
      listed.formUnion(found.map(\.name.hashValue))
      guard listed.count <= DefaultZoneRoute.listingLimit else { throw Unusable() }
      if continuation == nil { sweeping = subscriptions.map { ($0, 0) } }
    }
    var differing: [Record] = []
    for slice in found.batches(of: max(1, LedgerWriter.sliceSize * 10 / subscriptions.count)) {
      differing += try slice.filter(differs)
      await MainLoop.yield()
    }
    guard isForQueuedPushes else { return try await lookUp(differing.map(\.name)) }
    try await tools.writer.commit(
      differing, showing: differing.map { (address($0.name), $0) }, seenBy: subscriptions.count
    ) { record, recorder in
      // The index may still show a record whose deletion is known.
      let entries = try tools.writer.entries(at: address(record.name))
      for subscription in subscriptions where entries[subscription.id]?.isGone != true {
        try recorder.saw(
          record, in: .default, for: subscription, mayPredateBaseline: true, mayLag: true)
      }
    }
  }

  private func nextPage() async throws -> [Record] {
    let page: QueryPage
    for subscription in subscriptions { subscription.lacksType = false }
    do {
      page =
        try await isForQueuedPushes
        ? database.query(query, continuation: continuation)
        : database.list(query, continuation: continuation)
    } catch let error as CloudKitError where pages == 0 && error.isNotFound {
      // No record of the type has been saved yet.
      for subscription in subscriptions { subscription.lacksType = true }
      return []
    } catch let error as CloudKitError where pages == 0 && error.code == .badRequest {
      throw Unusable()
    }
    guard page.continuation == nil || page.continuation != continuation else {
      throw CloudKitError(.internalError, "the query's pages do not advance")
    }
    continuation = page.continuation
    return page.records
  }

  private func differs(_ record: Record) throws -> Bool {
    let entries = try tools.writer.entries(at: address(record.name))
    return subscriptions.contains { subscription in
      guard let entry = entries[subscription.id] else {
        let isOld = record.modified.map { $0.time < subscription.watch.baseline } ?? false
        return !isOld || needingOldRecords.contains(subscription.id)
      }
      if let known = entry.modified, let modified = record.modified?.time, modified < known {
        return false
      }
      let wouldBeForgotten =
        route.kind == .listing && entry.state == .matched && entry.isShortLived
      return entry.tag != record.version || wouldBeForgotten || rejudging.contains(subscription.id)
    }
  }

  /// Looks up some of the matching records that were not listed, since the index may only be late.
  /// Returns whether none is left.
  private func sweep() async throws -> Bool {
    var absent: Set<String> = []
    while let (subscription, position) = sweeping?.first, absent.count < 200 {
      let known = try tools.writer.ledger.matches(
        in: .default, for: subscription.watch, after: position, limit: 1000)
      absent.formUnion(known.map(\.name).filter { !listed.contains($0.hashValue) })
      if let last = known.last {
        sweeping?[0].position = last.position
      } else {
        sweeping?.removeFirst()
      }
      await MainLoop.yield()
    }
    listed.formUnion(absent.map(\.hashValue))
    try await lookUp(absent.sorted())
    return sweeping?.isEmpty == true
  }

  private func lookUp(_ names: [String]) async throws {
    guard !names.isEmpty else { return }
    let found = try await database.lookup(names)
    try await tools.writer.commit(
      names, showing: found.values.map { (address($0.name), $0) }, seenBy: subscriptions.count
    ) { name, recorder in
      for subscription in subscriptions {
        if let record = found[name] {
          try recorder.saw(record, in: .default, for: subscription, mayPredateBaseline: true)
        } else {
          try recorder.sawDeletion(of: name, in: .default, for: subscription)
        }
      }
    }
  }

  private func address(_ name: String) -> RecordAddress {
    RecordAddress(database: database.scope, zone: .default, name: name)
  }
}
