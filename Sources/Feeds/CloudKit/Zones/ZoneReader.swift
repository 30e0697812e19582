import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// Reads the custom zones of one database. Zones share their requests, and so do subscriptions.
@MainLoop
final class ZoneReader: Reader {
  private static let batchLimit = 200
  private static let stallsBeforeFreshScan = 4

  private let tools: ReaderTools
  private let keeper: SubscriptionKeeper
  private let scope: DatabaseScope
  /// Those that have yet to find out which of their zones have news.
  private var asking: [Track] = []
  /// The zones to read, by track.
  private var pending: [Int64: Set<ZoneID>] = [:]
  /// Requests that came since the last step.
  private var requested: Set<Int64> = []
  private var lastStepAskedDatabase = false
  /// Halved after a request has failed as a whole, to find the zone that is to blame.
  private var batchSize = batchLimit
  /// How often in a row a zone has been "try again later".
  private var stalls: [ZoneID: Int] = [:]
  private var round: SilenceMeter.Round?

  init(scope: DatabaseScope, tools: ReaderTools, keeper: SubscriptionKeeper) {
    self.tools = tools
    self.keeper = keeper
    self.scope = scope
  }

  private var tracks: [Track] {
    tools.subscriptions.all.filter(isMember).grouped(by: \.trackID).map {
      Track(id: $0, subscriptions: $1)
    }
  }

  private func isMember(_ subscription: FollowedSubscription) -> Bool {
    let source = subscription.source
    return source.database == scope && (source.followsDatabase || source.fixedZone != nil)
  }

  func request(_ reason: CatchUpReason, for subscriptions: [FollowedSubscription]) {
    let ids = subscriptions.filter(isMember).map(\.trackID)
    guard !ids.isEmpty else { return }
    if dueAt == nil { round = tools.silence.beginRound(reason) }
    requested.formUnion(ids)
  }

  var dueAt: Duration? { requested.isEmpty && asking.isEmpty && pending.isEmpty ? nil : .zero }

  func isReading(for subscription: FollowedSubscription) -> Bool {
    let id = subscription.trackID
    return requested.contains(id) || pending[id] != nil || asking.contains { $0.id == id }
  }

  func step() async throws {
    try takeRequests()
    // The two take turns, so that a stream of pushes keeps no zone from being read.
    let batch = lastStepAskedDatabase || asking.isEmpty ? try nextBatch() : []
    lastStepAskedDatabase = batch.isEmpty
    if !batch.isEmpty {
      try await read(batch)
    } else if !asking.isEmpty {
      try await askDatabase()
    }
    guard dueAt == nil else { return }
    batchSize = Self.batchLimit
    tools.silence.end(round, by: scope.rawValue)
  }

  private func takeRequests() throws {
    let tracks = tracks
    let current = Set(tracks.map(\.id))
    let asked = Set(asking.map(\.id))
    // A track that is gone may have passed its positions on to another.
    let hasLost = !asked.union(pending.keys).union(requested).isSubset(of: current)
    pending = pending.filter { current.contains($0.key) }
    asking = []
    for track in tracks {
      let isRequested = hasLost || requested.contains(track.id)
      if let zone = track.source.fixedZone {
        if isRequested { pending[track.id] = [zone] }
      } else if isRequested || asked.contains(track.id) {
        asking.append(track)
      }
    }
    requested = []
  }

  private func askDatabase() async throws {
    func position(_ track: Track) throws -> DatabaseCursor {
      try tools.writer.ledger.databaseCursor(of: track.watch)
    }
    let start = try position(asking[0])
    let group = try asking.filter { try position($0).json == start.json }
    let subscriptions = group.flatMap(\.subscriptions)
    let caughtUp = tracks.first { other in
      other.source.followsDatabase && other.subscriptions[0].readFailures[nil] == nil
        && !asking.contains { $0.id == other.id }
    }
    let earlier = try caughtUp.map(position).flatMap {
      $0.isSeeded && $0.token != start.token ? $0.token : nil
    }
    do {
      let discovery = ZoneDiscovery(database: tools.container.database(scope), writer: tools.writer)
      guard try await discovery.readPage(for: group.map(\.subscriptions[0]), joining: earlier)
      else { return }
      for subscription in subscriptions { subscription.clearReadFailure(in: nil) }
    } catch {
      try await tools.failures.rethrowIfAccountWide(error)
      tools.failures.note(error, in: nil, for: subscriptions)
    }
    for track in group {
      asking.removeAll { $0.id == track.id }
      let zones = try tools.writer.ledger.zoneCursors(of: track.watch).filter(\.hasNews).map(
        \.zone)
      pending[track.id] = Set(zones).nonEmpty
    }
  }

  /// A request names a zone once, so subscriptions at other positions in it wait for a later one.
  private func nextBatch() throws -> [ZoneFeed] {
    var waiting: [ZoneFeed.Member] = []
    for track in tracks {
      guard var zones = pending[track.id] else { continue }
      // Core Data's own zone comes last, so that a record moved out of it is first seen in its share.
      if zones.count(where: CoreData.owns) > 1 { zones.remove(CoreData.zone) }
      for zone in zones.sorted(by: { ($0.name, $0.owner ?? "") < ($1.name, $1.owner ?? "") }) {
        let known = try tools.writer.ledger.cursor(in: zone, of: track.watch)
        waiting.append((track, known ?? ZoneCursor(zone: zone, isSeeding: true)))
      }
    }
    let feeds = waiting.grouped(by: \.cursor.zone).map { zone, here in
      let first = here.first { !$0.cursor.isSeeding } ?? here[0]
      return ZoneFeed(
        writer: tools.writer, zone: zone,
        members: here.filter { $0.cursor.token == first.cursor.token }
      )
    }
    // A zone that has failed is read by itself, so that it cannot fail the others' request again.
    let sound = feeds.filter { feed in
      !feed.members.contains { $0.track.subscriptions[0].readFailures[feed.zone]?.isFault ?? false }
    }
    return sound.isEmpty ? Array(feeds.prefix(1)) : Array(sound.prefix(batchSize))
  }

  private func read(_ batch: [ZoneFeed]) async throws {
    for feed in batch where feed.token == nil { try await feed.markForSweep() }
    let results: [Result<ChangePage<RecordChange>, CloudKitError>]
    do {
      results = try await tools.container.database(scope).changes(
        in: batch.map { ($0.zone, $0.token) })
    } catch {
      try await tools.failures.rethrowIfAccountWide(error)
      if batch.count > 1 {
        batchSize = batch.count / 2
      } else {
        try await handle(error, of: batch[0])
      }
      return
    }
    for (feed, result) in zip(batch, results) {
      switch result {
      case .failure(let error): try await handle(error, of: feed)
      case .success(let page):
        stalls[feed.zone] = nil
        try await feed.store(page)
        for subscription in feed.subscriptions where !subscription.readFailures.isEmpty {
          keeper.noteZoneExists(feed.zone, for: subscription)
          subscription.clearReadFailure(in: feed.zone)
        }
        if !page.moreComing { remove(feed) }
      }
      await MainLoop.yield()
    }
  }

  private func handle(_ error: any Error, of feed: ZoneFeed) async throws {
    if let error = error as? CloudKitError {
      if feed.token != nil, refusesToken(error, in: feed.zone) { return try feed.rewind() }
      if error.isNotFound {
        try await feed.storeAbsence()
        for subscription in feed.subscriptions {
          subscription.readFailures[feed.zone] = subscription.source.fixedZone.map(
            ReadFailure.missingZone)
        }
        return remove(feed)
      }
    }
    tools.failures.note(error, in: feed.zone, for: feed.subscriptions)
    remove(feed)
  }

  /// A token from the future is "try again later" for good, as after a restore on the server. One
  /// fresh scan tells that from a zone that is only busy.
  private func refusesToken(_ error: CloudKitError, in zone: ZoneID) -> Bool {
    let isStall = error.code == .tryAgainLater && error.zone != nil && error.retryAfter == nil
    guard isStall || error.isRefusedSyncToken else { return false }
    stalls[zone, default: 0] += 1
    return !isStall || stalls[zone] == Self.stallsBeforeFreshScan
  }

  private func remove(_ feed: ZoneFeed) {
    for (track, _) in feed.members {
      pending[track.id]?.remove(feed.zone)
      if pending[track.id]?.isEmpty == true { pending[track.id] = nil }
    }
  }
}
