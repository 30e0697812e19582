import CloudKitModel
import Inbox
import Platform

/// Reads one record type in a default zone, for all the subscriptions to it. Each takes the best
/// route that the server has not refused.
@MainLoop
final class TypeReader: Reader {
  /// With more predicates than this, one listing of everything is tried before one for each.
  private static let ownListingLimit = 3

  /// A scan that a subscription waits for. Beside a query by time, a listing finds its deletions.
  private struct ScanRequest: Hashable {
    let subscription: Int64
    let isForDeletions: Bool
  }

  var members: [FollowedSubscription] = [] {
    didSet {
      let ids = Set(members.map(\.id))
      requests = requests.filter { ids.contains($0.key.subscription) }
      sharesListing = Set(members.map(\.source.predicate)).count > Self.ownListingLimit
    }
  }

  private let tools: ReaderTools
  private let queuedPushesSince: () -> Timestamp
  private let type: String
  private var sharesListing = false
  private var requests: [ScanRequest: CatchUpReason] = [:]
  private var scans: [(scan: Scan, requests: [ScanRequest])] = []
  private var refused: Set<DefaultZoneRoute> = []
  /// A listing that passed the limit is not begun again at every check.
  private var tooLong: Set<DefaultZoneRoute> = []
  private var lastListings: [DefaultZoneRoute: (uptime: Duration, time: Timestamp, pages: Int)] =
    [:]
  /// The newest change that a query has shown, from which a scan for queued pushes starts.
  private var newestChange: Timestamp?

  private var clock: any Timekeeper { tools.failures.clock }

  /// - Parameter queuedPushesSince: No change whose push is queued at the courier is older than this.
  init(type: String, tools: ReaderTools, queuedPushesSince: @escaping () -> Timestamp) {
    self.tools = tools
    self.queuedPushesSince = queuedPushesSince
    self.type = type
  }

  func request(_ reason: CatchUpReason, for subscriptions: [FollowedSubscription]) {
    let asked = Set(subscriptions.map(\.id))
    let chosen = members.filter { asked.contains($0.id) && $0.source.predicate != .never }
    if reason == .check || reason == .refresh, !chosen.isEmpty { refused = tooLong }
    for subscription in chosen {
      add(ScanRequest(subscription: subscription.id, isForDeletions: false), on: reason)
      if reason >= .check, subscription.watch.readsFor.contains(.deleted) {
        add(ScanRequest(subscription: subscription.id, isForDeletions: true), on: reason)
      }
    }
  }

  var dueAt: Duration? { scans.isEmpty ? waiting.map(\.dueAt).min() : .zero }

  func isReading(for subscription: FollowedSubscription) -> Bool {
    if scans.contains(where: { $0.requests.contains { $0.subscription == subscription.id } }) {
      return true
    }
    return [false, true].contains { isForDeletions in
      let request = ScanRequest(subscription: subscription.id, isForDeletions: isForDeletions)
      guard let reason = requests[request] else { return false }
      return dueAt(
        route(for: request, of: subscription), for: request, of: subscription, on: reason)
        <= clock.uptime
    }
  }

  func step() async throws {
    try startScans()
    guard !scans.isEmpty else { return }
    let (scan, served) = scans[0]
    scan.subscriptions.removeAll { gone in !members.contains { $0 === gone } }
    var isOver = true
    do {
      if !scan.subscriptions.isEmpty { isOver = try await scan.step() }
      if isOver { finish(scan, served) }
    } catch is Scan.Unusable {
      refused.insert(scan.route)
      if scan.pages > 0 { tooLong.insert(scan.route) }
      for request in served { add(request, on: scan.reason) }
    } catch {
      try await tools.failures.rethrowIfAccountWide(error)
      tools.failures.note(error, in: .default, for: scan.subscriptions)
    }
    scans.removeFirst()
    if !isOver { scans.append((scan, served)) }
  }

  func forgetScans() { scans = [] }

  private func add(_ request: ScanRequest, on reason: CatchUpReason) {
    requests[request] = max(requests[request] ?? reason, reason)
  }

  private func route(for request: ScanRequest, of subscription: FollowedSubscription)
    -> DefaultZoneRoute
  {
    var routes = DefaultZoneRoute.candidates(
      for: subscription.settings,
      realType: subscription.source.zone == nil ? nil : subscription.realType,
      sharesListing: sharesListing)
    // A list of records would keep a deleted one for good, so there a time index serves to list too.
    if subscription.watch.keepsRecords, request.isForDeletions {
      routes.append(.listing(RecordQuery.changes(to: type, since: nil).filters))
    }
    return routes.first {
      !refused.contains($0) && ($0.kind == .listing || !request.isForDeletions)
    } ?? .pushAlone
  }

  /// One page costs no more than a lookup, so a push or a start need not wait for the listing's turn.
  private func dueAt(
    _ route: DefaultZoneRoute, for request: ScanRequest, of subscription: FollowedSubscription,
    on reason: CatchUpReason
  ) -> Duration {
    guard let last = lastListings[route], subscription.work != .firstScan, reason != .refresh
    else { return .zero }
    if last.pages <= 1, reason != .routine, reason != .check || request.isForDeletions {
      return .zero
    }
    let interval = tools.failures.account.pause(
      afterListingOf: last.pages,
      onlyForDeletions: request.isForDeletions && subscription.route?.kind != .listing)

    // The uptime has stood still if the machine was asleep.
    return clock.now - last.time >= interval ? .zero : last.uptime + interval
  }

  private var waiting:
    [(
      request: ScanRequest, subscription: FollowedSubscription, route: DefaultZoneRoute,
      dueAt: Duration
    )]
  {
    guard !requests.isEmpty else { return [] }
    return members.flatMap { subscription in
      [false, true].compactMap { isForDeletions in
        let request = ScanRequest(subscription: subscription.id, isForDeletions: isForDeletions)
        guard let reason = requests[request] else { return nil }
        let route = route(for: request, of: subscription)
        return (
          request, subscription, route, dueAt(route, for: request, of: subscription, on: reason)
        )
      }
    }
  }

  /// A first scan runs by itself, since it may be long.
  private func startScans() throws {
    let running = Set(scans.flatMap(\.requests))
    let due = waiting.filter { $0.dueAt <= clock.uptime && !running.contains($0.request) }
    let mainRoutes = Dictionary(
      due.filter { !$0.request.isForDeletions }.map { ($0.subscription.id, $0.route) }
    ) { $1 }
    // Until a query by time is known to work, the listing for deletions may have to serve for both.
    let ready = due.filter { entry in
      let main = ScanRequest(subscription: entry.subscription.id, isForDeletions: false)
      let mainRoute = mainRoutes[main.subscription] ?? entry.route
      return !running.contains(main) && mainRoute == entry.route
    }
    for (route, entries) in ready.grouped(by: \.route) {
      for (_, group) in entries.grouped(by: { $0.subscription.work == .firstScan }) {
        try startScan(
          route, requests: group.map(\.request),
          for: group.grouped(by: \.subscription.id).map(\.members[0].subscription))
      }
    }
  }

  private func startScan(
    _ route: DefaultZoneRoute, requests served: [ScanRequest],
    for subscriptions: [FollowedSubscription]
  ) throws {
    let reason = served.compactMap { requests.removeValue(forKey: $0) }.max() ?? .routine
    if route == .pushAlone {
      return try tools.writer.commit { recorder in
        for (subscription, request) in pairs(served) {
          subscription.isListed = false
          guard !request.isForDeletions else { continue }
          subscription.route = route
          subscription.clearReadFailure(in: .default)
          if reason >= .check {
            try recorder.transaction.noteCaughtUp(
              subscription.watch, to: tools.container.serverTime ?? clock.now)
          }
        }
      }
    }
    if route.kind == .listing { for subscription in subscriptions { subscription.isListed = true } }
    let isForQueuedPushes = reason == .queuedPushes && route.kind != .listing
    let scan = try Scan(
      route, of: type, for: subscriptions, on: reason,
      queuedPushesSince: isForQueuedPushes
        ? max(newestChange ?? queuedPushesSince(), queuedPushesSince()) : nil, tools: tools)
    scans.append((scan, served))
    if route.kind == .listing {
      lastListings[route] = (
        clock.uptime, clock.now, lastListings[route]?.pages ?? 1
      )
    }
  }

  private func finish(_ scan: Scan, _ served: [ScanRequest]) {
    lastListings[scan.route]?.pages = scan.pages
    if scan.route.kind != .listing { newestChange = scan.newestChange ?? newestChange }
    for (subscription, request) in pairs(served) {
      if scan.route.kind == .listing { subscription.listingPages = scan.pages }
      subscription.clearReadFailure(in: .default)
      guard !request.isForDeletions else { continue }
      subscription.route = scan.route
      if scan.route.kind != .listing, !subscription.watch.readsFor.contains(.deleted) {
        subscription.isListed = false
      }
    }
    if served.contains(where: { !$0.isForDeletions }) { tools.silence.end(scan.round, by: type) }
  }

  private func pairs(_ served: [ScanRequest]) -> [(FollowedSubscription, ScanRequest)] {
    let byID = Dictionary(members.map { ($0.id, $0) }) { first, _ in first }
    return served.compactMap { request in byID[request.subscription].map { ($0, request) } }
  }
}
