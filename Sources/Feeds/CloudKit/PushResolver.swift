import CloudKitClient
import CloudKitModel
import Diagnostics
import Inbox
import Platform

/// Turns pushes into sightings, by looking up the records that they name.
@MainLoop
final class PushResolver {
  /// A push that waits for its lookup.
  private struct Hint {
    let push: PushNotification
    /// Fires when resolving takes too long.
    var timer: Registration?
    var failures = 0
  }

  /// What is known of a pushed record.
  private enum LookupResult {
    case exists(Record)
    case gone
    /// Every subscription has seen this change, through another one's push.
    case seen
    case unknown

    var record: Record? { if case .exists(let record) = self { record } else { nil } }
    var isUnknown: Bool { if case .unknown = self { true } else { false } }
  }

  /// A push in the batch that is being resolved.
  private struct Entry {
    let hint: Hint
    let address: RecordAddress?
    /// What the lookup for an earlier push of the same change found, so that this one needs none.
    let earlier: LookupResult?

    var addressToLookUp: RecordAddress? { earlier == nil ? address : nil }
  }

  /// A change that has been looked up. It holds no text, which after a burst would keep scattered pages of the heap in use.
  private struct Resolved {
    let digest: Int
    let exists: Bool

    static func digest(id: String, address: RecordAddress) -> Int {
      var hasher = Hasher()
      hasher.combine(id)
      hasher.combine(address)
      return hasher.finalize()
    }
  }

  /// After this long, the banner shows the push's own text.
  private static let patience = Duration.seconds(2)
  /// Beyond this many waiting pushes, a catch-up is left to find their changes.
  private static let hintLimit = 10_000
  private static let batchSize = 200
  private static let triesInARow = 3
  /// How many of the latest lookups are remembered.
  private static let resolvedLimit = 64
  /// The pauses after a failed lookup in a default zone, where no catch-up may find the change.
  private static let retryDelays: [Duration] = [10, 30, 90, 300, 900].map { .seconds($0) }

  private let container: Container
  private let subscriptions: FollowedSubscriptions
  private let writer: LedgerWriter
  private let failures: ReadFailures
  private let alerts: PushedAlerts
  private var hints: [Hint] = []
  private var deferred: [(hint: Hint, due: Duration)] = []
  /// The latest. One change sends a push for each subscription, all with its id.
  private var resolved: [Resolved] = []

  private var clock: any Timekeeper { failures.clock }

  init(
    container: Container, subscriptions: FollowedSubscriptions, writer: LedgerWriter,
    failures: ReadFailures, alerts: PushedAlerts
  ) {
    self.container = container
    self.subscriptions = subscriptions
    self.writer = writer
    self.failures = failures
    self.alerts = alerts
  }

  var isIdle: Bool { hints.isEmpty }
  var retryAt: Duration? { deferred.map(\.due).min() }

  func requeue(at now: Duration) {
    hints += deferred.filter { $0.due <= now }.map(\.hint)
    deferred.removeAll { $0.due <= now }
  }

  /// Returns `false` if too many are waiting.
  func receive(_ push: PushNotification) -> Bool {
    guard hints.count < Self.hintLimit else { return false }
    var hint = Hint(push: push)
    if push.alert.hasText {
      hint.timer = clock.schedule(after: Self.patience) { [weak self] in
        guard let self else { return }
        alerts.showUnresolved(push, at: address(of: push))
      }
    }
    hints.append(hint)
    return true
  }

  func stop() {
    for hint in hints { hint.timer?.cancel() }
  }

  /// Resolves some of the waiting pushes, and returns the subscriptions for which that is not enough.
  func step() async throws -> [FollowedSubscription] {
    // One record may be what failed the whole request, so a second try goes alone.
    let taken = hints.prefix(Self.batchSize).prefix { $0.failures == 0 }.nonEmpty ?? hints.prefix(1)
    let batch = try taken.map { hint in
      let address = address(of: hint.push)
      return Entry(
        hint: hint, address: address, earlier: try earlierResult(for: hint.push, at: address))
    }
    let found = try await lookUp(batch.compactMap(\.addressToLookUp))
    let records = found.compactMap { address, result in result.record.map { (address, $0) } }
    var prompted: [FollowedSubscription] = []
    var applied: Set<RecordAddress> = []
    try await writer.commit(batch, showing: records, seenBy: subscriptions.all.count / 10) {
      entry, recorder in
      let result = entry.earlier ?? entry.address.flatMap { found[$0] } ?? .unknown
      let isFirst = entry.addressToLookUp.map { applied.insert($0).inserted } ?? false
      prompted += try apply(entry.hint.push, at: entry.address, result, toAll: isFirst, recorder)
    }
    for entry in batch {
      entry.hint.timer?.cancel()
      remember(entry.hint.push, at: entry.address, found)
      if let address = entry.addressToLookUp, found[address] == nil {
        retryLater(entry.hint, at: address)
      }
    }
    hints.removeFirst(batch.count)
    return prompted
  }

  private func retryLater(_ hint: Hint, at address: RecordAddress) {
    guard address.zone.isDefault, hint.push.query?.reason != .deleted,
      hint.failures < Self.retryDelays.count, deferred.count < Self.batchSize
    else { return }
    let due = clock.uptime + Self.retryDelays[hint.failures]
    deferred.append((Hint(push: hint.push, failures: hint.failures + 1), due))
  }

  /// Looks the newest unread records of the default zones up, so that a deleted one's banner goes
  /// although no catch-up may show its deletion.
  func reviewUnread() async throws {
    let addresses = try writer.ledger.newestUnreadAddresses(
      of: writer.profile, limit: Self.batchSize
    ).filter(\.zone.isDefault)
    let found = try await lookUp(addresses)
    try await writer.commit(
      addresses,
      showing: found.compactMap { address, result in result.record.map { (address, $0) } },
      seenBy: subscriptions.all.count
    ) {
      address, recorder in
      guard let result = found[address] else { return }
      try recorder.learn(result.record, at: address)
      if case .gone = found[address] {
        try recorder.transaction.withdrawChanges(to: address, in: writer.profile)
      }
    }
  }

  /// An address is left out if nothing is known of it after three tries.
  private func lookUp(_ addresses: [RecordAddress]) async throws -> [RecordAddress: LookupResult] {
    var results: [RecordAddress: LookupResult] = [:]
    var wanted = addresses.distinct
    for attempt in 1...Self.triesInARow where !wanted.isEmpty {
      let answers = await container.lookUp(wanted)
      var faults: [(address: RecordAddress, fault: any Error)] = []
      for address in wanted {
        switch answers[address] {
        case .found(let record): results[address] = .exists(record)
        case .gone: results[address] = .gone
        case .unknown(let fault): faults.append((address, fault))
        case nil: break
        }
      }
      guard let first = faults.first?.fault else { break }
      try await failures.rethrowIfAccountWide(first)
      wanted = faults.filter { isWorthAnotherTry($0.fault, at: $0.address) }.map(\.address)
      if wanted.count < faults.count || attempt == Self.triesInARow {
        Log.warning("a pushed record cannot be looked up: \(first)", account: failures.account.name)
      }
    }
    return results
  }

  private func isWorthAnotherTry(_ fault: any Error, at address: RecordAddress) -> Bool {
    if fault is DeadlineError { return false }
    if let error = fault as? CloudKitError, error.isRefusal { return false }
    // A zone that is known to fail must not hold up the pushes of the others again.
    return subscriptions.covering(address).allSatisfy { $0.readFailures[address.zone] == nil }
  }

  private func earlierResult(for push: PushNotification, at address: RecordAddress?) throws
    -> LookupResult?
  {
    guard let address, let id = push.id, !alerts.isMirrored(push) else { return nil }
    let digest = Resolved.digest(id: id, address: address)
    guard let earlier = resolved.last(where: { $0.digest == digest }) else { return nil }
    guard !earlier.exists else { return .seen }
    // The record may have been created again since that lookup.
    let entries = try writer.entries(at: address)
    let mayBeBack = subscriptions.owners(of: push).compactMap { entries[$0.id] }.contains {
      !$0.isGone
    }
    return mayBeBack ? nil : .gone
  }

  private func remember(
    _ push: PushNotification, at address: RecordAddress?, _ found: [RecordAddress: LookupResult]
  ) {
    guard let id = push.id, let address, let result = found[address] else { return }
    resolved.append(
      Resolved(digest: Resolved.digest(id: id, address: address), exists: result.record != nil))
    resolved.removeFirst(max(0, resolved.count - Self.resolvedLimit))
  }

  /// - Parameter toAll: Whether the subscriptions that did not send this push have yet to see the result.
  private func apply(
    _ push: PushNotification, at address: RecordAddress?, _ looked: LookupResult, toAll: Bool,
    _ recorder: Recorder
  ) throws -> [FollowedSubscription] {
    let owners = subscriptions.owners(of: push)
    let concerned = owners.nonEmpty ?? subscriptions.all.filter(push.mayConcern)
    var result = looked
    if case .unknown = looked, push.query?.reason == .deleted, address?.zone.isDefault == true {
      // A catch-up may never show a deletion in a default zone, so the push is believed.
      result = .gone
    } else if case .gone = looked, let address, CoreData.owns(address.zone) {
      // Only the change feed tells a deletion from a move to a share's zone.
      result = .unknown
    }
    let record = result.record
    guard let address, !result.isUnknown else {
      try alerts.mirror(push, at: address, record: nil, recorder)
      if case .gone = looked, let address {
        try recorder.transaction.withdrawProvisionalItems(at: address, in: writer.profile)
      }
      return concerned
    }
    for subscription in subscriptions.covering(address) {
      let isOwner = owners.contains { $0 === subscription }
      guard isOwner || toAll else { continue }
      let alert = isOwner ? push.alert : nil
      if let record, subscription.source.hasType(of: record) {
        let isUnscanned =
          try address.zone.isDefault || recorder.follow(address.zone, for: subscription.watch)
        try recorder.saw(
          record, in: address.zone, for: subscription, mayPredateBaseline: isUnscanned, push: alert)
      } else if case .seen = result {
        logDuplicate(at: address, for: subscription)
      } else if case .gone = result {
        let didMatch =
          push.query?.reason == .deleted && subscription.isEvaluatedByServer
          && subscription.serverState?.subscription?.id == push.subscriptionID
        try recorder.sawDeletion(
          of: address.name, in: address.zone, for: subscription, didMatch: didMatch, push: alert)
      }
    }
    if push.alert.hasText {
      try recorder.transaction.withdrawProvisionalItems(at: address, in: writer.profile)
    }
    try alerts.mirror(push, at: address, record: record, recorder)
    return push.isPruned || owners.isEmpty ? concerned : []
  }

  private func logDuplicate(at address: RecordAddress, for subscription: FollowedSubscription) {
    let subject = Event.Subject(subscription: subscription.settings.name, recordName: address.name)
    EventLog.current.record(
      Event(
        deciding: .duplicate, because: "an earlier push has brought this change", about: subject,
        account: writer.profile.account, at: clock.now))
  }

  /// What the push leaves out, its subscription may tell.
  private func address(of push: PushNotification) -> RecordAddress? {
    let source = subscriptions.owners(of: push).first?.source
    guard let name = push.query?.recordName, let database = push.database ?? source?.database,
      let zone = push.zone ?? source?.zone
    else { return nil }
    return RecordAddress(database: database, zone: zone, name: name)
  }
}
