import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

/// What a reader works with. None of these parts knows of the readers.
@MainLoop
struct ReaderTools {
  let container: Container
  let subscriptions: FollowedSubscriptions
  let writer: LedgerWriter
  let failures: ReadFailures
  let silence: SilenceMeter
}

/// The readers of one account, which take turns.
@MainLoop
final class Readers {
  private struct TypeKey: Hashable {
    let database: DatabaseScope
    let type: String
  }

  private let tools: ReaderTools
  private let keeper: SubscriptionKeeper
  private let recordLoader: RecordLoader
  private var zoneReaders: [ZoneReader] = []
  private var typeReaders: [TypeKey: TypeReader] = [:]
  /// Whose turn is next comes first.
  private var inTurn: [any Reader] = []
  private var queuedPushesSince = Timestamp(milliseconds: 0)

  init(tools: ReaderTools, keeper: SubscriptionKeeper, recordLoader: RecordLoader) {
    self.tools = tools
    self.keeper = keeper
    self.recordLoader = recordLoader
  }

  /// When the next has something to do, by the clock's uptime.
  var dueAt: Duration? { inTurn.compactMap(\.dueAt).min() }

  /// What is only browsed is read once, and then when somebody asks.
  func request(_ reason: CatchUpReason, for wanted: [FollowedSubscription]) {
    pass(reason, for: wanted.filter { !$0.settings.isBrowsing || $0.work == .firstScan })
    recordLoader.request(reason, for: wanted)
  }

  func readNow(for subscription: FollowedSubscription) {
    pass(.refresh, for: [subscription])
    recordLoader.request(.refresh, for: [subscription])
  }

  func isReading(for subscription: FollowedSubscription) -> Bool {
    zoneReaders.contains { $0.isReading(for: subscription) }
      || typeReader(of: subscription)?.isReading(for: subscription) == true
  }

  private func pass(_ reason: CatchUpReason, for wanted: [FollowedSubscription]) {
    guard !wanted.isEmpty else { return }
    for reader in zoneReaders { reader.request(reason, for: wanted) }
    for (_, group) in wanted.grouped(by: {
      TypeKey(database: $0.source.database, type: $0.typeInDefaultZone)
    }) {
      typeReader(of: group[0])?.request(reason, for: group)
    }
  }

  /// No change whose push is queued at the courier now is older than `time`, as far as is known.
  func notePushesQueued(since time: Timestamp) { queuedPushesSince = time }

  /// Gives the next reader that has something to do its turn. Returns whether there was one.
  func readPageIfDue() async throws -> Bool {
    let now = tools.failures.clock.uptime
    let next = inTurn.firstIndex { reader in
      guard let time = reader.dueAt else { return false }
      return time <= now
    }
    guard let next else { return false }
    let reader = inTurn.remove(at: next)
    inTurn.append(reader)
    try await reader.step()
    request(.check, for: recordLoader.takeNewlyLoaded())
    return true
  }

  /// Notes the first scans and the backlogs that have come to an end.
  func endFinishedWork() throws {
    for subscription in tools.subscriptions.all where subscription.work != nil {
      let hasBegun = subscription.startsAt <= tools.failures.clock.uptime
      guard hasBegun, !isReading(for: subscription) else { continue }
      if subscription.work == .firstScan { try keeper.noteFirstScan(of: subscription) }
      subscription.work = nil
      subscription.recordsRead = 0
    }
  }

  private func typeReader(of subscription: FollowedSubscription) -> TypeReader? {
    typeReaders[
      TypeKey(database: subscription.source.database, type: subscription.typeInDefaultZone)]
  }

  /// Drops what the readers were in the middle of.
  func restart() {
    zoneReaders = []
    for reader in typeReaders.values { reader.forgetScans() }
    regroup()
  }

  /// Gives each subscription its readers, after the subscriptions or their types have changed.
  func regroup() {
    let types = tools.subscriptions.all.filter {
      $0.source.readsDefaultZone && $0.typeFailure == nil
    }.grouped {
      TypeKey(database: $0.source.database, type: $0.typeInDefaultZone)
    }
    let ordered = types.map { key, members in
      let reader =
        typeReaders[key]
        ?? TypeReader(type: key.type, tools: tools) { [unowned self] in queuedPushesSince }
      reader.members = members
      return (key, reader)
    }
    typeReaders = Dictionary(uniqueKeysWithValues: ordered)
    if zoneReaders.isEmpty {
      zoneReaders = [.private, .shared].map { ZoneReader(scope: $0, tools: tools, keeper: keeper) }
    }
    inTurn = zoneReaders + ordered.map(\.1)
    inTurn.append(recordLoader)
  }
}
