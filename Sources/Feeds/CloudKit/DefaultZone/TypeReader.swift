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
  private struct Errand: Hashable {
    let subscription: Int64
    let isForDeletions: Bool
  }

  var members: [Following] = [] {
    didSet {
      let ids = Set(members.map(\.id))
      errands = errands.filter { ids.contains($0.key.subscription) }
      sharesListing = Set(members.map(\.source.predicate)).count > Self.ownListingLimit
    }
  }

  private unowned let session: Session
  private let type: String
  private var sharesListing = false
  private var errands: [Errand: Occasion] = [:]
  private var scans: [(scan: Scan, errands: [Errand])] = []
  private var refused: Set<DefaultZoneRoute> = []
  /// A listing that passed the limit is not begun again at every check.
  private var tooLong: Set<DefaultZoneRoute> = []
  private var lastListings: [DefaultZoneRoute: (uptime: Duration, time: Timestamp, pages: Int)] =
    [:]
  /// The newest change that a query has shown, from which a scan for queued pushes starts.
  private var newestChange: Timestamp?

  init(session: Session, type: String) {
    self.session = session
    self.type = type
  }

  func request(_ occasion: Occasion, for subscriptions: [Following]) {
    let asked = Set(subscriptions.map(\.id))
    let chosen = members.filter { asked.contains($0.id) && $0.source.predicate != .never }
    if occasion == .check, !chosen.isEmpty { refused = tooLong }
    for subscription in chosen {
      add(Errand(subscription: subscription.id, isForDeletions: false), on: occasion)
      if occasion >= .check, subscription.settings.firesOn.contains(.deleted) {
        add(Errand(subscription: subscription.id, isForDeletions: true), on: occasion)
      }
    }
  }

  var dueAt: Duration? { scans.isEmpty ? waiting.map(\.dueAt).min() : .zero }

  func isReading(for subscription: Following) -> Bool {
    if scans.contains(where: { $0.errands.contains { $0.subscription == subscription.id } }) {
      return true
    }
    return [false, true].contains { isForDeletions in
      let errand = Errand(subscription: subscription.id, isForDeletions: isForDeletions)
      guard let occasion = errands[errand] else { return false }
      return dueAt(route(for: errand, of: subscription), for: subscription, on: occasion)
        <= session.clock.uptime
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
      for errand in served { add(errand, on: scan.occasion) }
    } catch {
      try await session.confine(error)
      session.note(error, in: .default, for: scan.subscriptions)
    }
    scans.removeFirst()
    if !isOver { scans.append((scan, served)) }
  }

  func forgetScans() { scans = [] }

  private func add(_ errand: Errand, on occasion: Occasion) {
    errands[errand] = max(errands[errand] ?? occasion, occasion)
  }

  private func route(for errand: Errand, of subscription: Following) -> DefaultZoneRoute {
    DefaultZoneRoute.candidates(
      for: subscription.settings,
      realType: subscription.source.zone == nil ? nil : subscription.realType,
      sharesListing: sharesListing
    )
    .first { !refused.contains($0) && ($0.kind == .listing || !errand.isForDeletions) }
      ?? .pushAlone
  }

  /// A listing of P pages is repeated at most every P poll intervals. One page costs no more than
  /// a lookup, so a push or a start need not wait for that.
  private func dueAt(_ route: DefaultZoneRoute, for subscription: Following, on occasion: Occasion)
    -> Duration
  {
    guard let last = lastListings[route], subscription.work != .firstScan else { return .zero }
    if last.pages <= 1, occasion.isPrompted || occasion == .start { return .zero }
    let interval = session.context.account.pollInterval * last.pages
    // The uptime has stood still if the machine was asleep.
    return session.clock.now - last.time >= interval ? .zero : last.uptime + interval
  }

  private var waiting:
    [(errand: Errand, subscription: Following, route: DefaultZoneRoute, dueAt: Duration)]
  {
    guard !errands.isEmpty else { return [] }
    return members.flatMap { subscription in
      [false, true].compactMap { isForDeletions in
        let errand = Errand(subscription: subscription.id, isForDeletions: isForDeletions)
        guard let occasion = errands[errand] else { return nil }
        let route = route(for: errand, of: subscription)
        return (errand, subscription, route, dueAt(route, for: subscription, on: occasion))
      }
    }
  }

  /// A first scan runs by itself, since it may be long.
  private func startScans() throws {
    let running = Set(scans.flatMap(\.errands))
    let due = waiting.filter { $0.dueAt <= session.clock.uptime && !running.contains($0.errand) }
    let mainRoutes = Dictionary(
      due.filter { !$0.errand.isForDeletions }.map { ($0.subscription.id, $0.route) }
    ) { $1 }
    // Until a query by time is known to work, the listing for deletions may have to serve for both.
    let ready = due.filter { entry in
      let main = Errand(subscription: entry.subscription.id, isForDeletions: false)
      let mainRoute = mainRoutes[main.subscription] ?? entry.route
      return !running.contains(main) && mainRoute == entry.route
    }
    for (route, entries) in ready.grouped(by: \.route) {
      for (_, group) in entries.grouped(by: { $0.subscription.work == .firstScan }) {
        try startScan(
          route, errands: group.map(\.errand),
          for: group.grouped(by: \.subscription.id).map(\.members[0].subscription))
      }
    }
  }

  private func startScan(
    _ route: DefaultZoneRoute, errands served: [Errand], for subscriptions: [Following]
  ) throws {
    let occasion = served.compactMap { errands.removeValue(forKey: $0) }.max() ?? .routine
    if route == .pushAlone {
      return try session.commit { recorder in
        for (subscription, errand) in pairs(served) {
          subscription.isListed = false
          guard !errand.isForDeletions else { continue }
          subscription.route = route
          subscription.clearObstacle(in: .default)
          if occasion >= .check {
            try recorder.transaction.noteCaughtUp(
              subscription.watch, to: session.container.serverTime ?? session.clock.now)
          }
        }
      }
    }
    if route.kind == .listing { for subscription in subscriptions { subscription.isListed = true } }
    let isGlance = occasion == .queuedPushes && route.kind != .listing
    let scan = try Scan(
      route, of: type, for: subscriptions, on: occasion,
      glanceFrom: isGlance ? max(newestChange ?? session.runBegan, session.runBegan) : nil,
      in: session)
    scans.append((scan, served))
    if route.kind == .listing {
      lastListings[route] = (
        session.clock.uptime, session.clock.now, lastListings[route]?.pages ?? 1
      )
    }
  }

  private func finish(_ scan: Scan, _ served: [Errand]) {
    lastListings[scan.route]?.pages = scan.pages
    if scan.route.kind != .listing { newestChange = scan.newestChange ?? newestChange }
    for (subscription, errand) in pairs(served) {
      if scan.route.kind == .listing { subscription.listingPages = scan.pages }
      subscription.clearObstacle(in: .default)
      guard !errand.isForDeletions else { continue }
      subscription.route = scan.route
      if scan.route.kind != .listing, !subscription.settings.firesOn.contains(.deleted) {
        subscription.isListed = false
      }
    }
    if served.contains(where: { !$0.isForDeletions }) { session.end(scan.round, by: type) }
  }

  private func pairs(_ served: [Errand]) -> [(Following, Errand)] {
    let byID = Dictionary(members.map { ($0.id, $0) }) { first, _ in first }
    return served.compactMap { errand in byID[errand.subscription].map { ($0, errand) } }
  }
}
