import CloudKitClient
import CloudKitModel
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
  private enum Finding {
    case exists(Record)
    case gone
    /// Every subscription has seen this change, through another one's push.
    case seen
    case unknown

    var isUnknown: Bool { if case .unknown = self { true } else { false } }
  }

  /// After this long, the banner shows the push's own text.
  private static let patience = Duration.seconds(2)
  /// Beyond this many waiting pushes, a catch-up is left to find their changes.
  private static let hintLimit = 10_000
  private static let batchSize = 200
  /// The pauses after a failed lookup in a default zone, where no catch-up may find the change.
  private static let retryDelays: [Duration] = [10, 30, 90, 300, 900].map { .seconds($0) }

  private unowned let session: Session
  private var hints: [Hint] = []
  private var deferred: [(hint: Hint, due: Duration)] = []
  /// Whether the record existed, for the latest changes that were looked up. One change sends a
  /// push for each subscription, all with its id.
  private var resolved: [(id: String, address: RecordAddress, exists: Bool)] = []

  init(session: Session) { self.session = session }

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
      hint.timer = session.clock.schedule(after: Self.patience) { [weak self] in
        self?.showUnresolved(push)
      }
    }
    hints.append(hint)
    return true
  }

  func stop() {
    for hint in hints { hint.timer?.cancel() }
  }

  /// Resolves some of the waiting pushes, and returns the subscriptions for which that is not enough.
  func step() async throws -> [Following] {
    // One record that is refused fails its whole request, so a second try goes alone.
    let taken = hints.prefix(Self.batchSize).prefix { $0.failures == 0 }.nonEmpty ?? hints.prefix(1)
    let batch = taken.map { (push: $0.push, address: address(of: $0.push)) }
    let earlier = batch.map { earlierFinding(for: $0.push, at: $0.address) }
    let found = try await lookUp(zip(batch, earlier).compactMap { $1 == nil ? $0.address : nil })
    try await session.references.prepare(
      for: found.compactMap { address, finding in
        if case .exists(let record) = finding { (address, record) } else { nil }
      })
    var prompted: [Following] = []
    var applied: Set<RecordAddress> = []
    try await session.commit(
      Array(zip(batch, earlier)), seenBy: max(1, session.subscriptions.count / 10)
    ) { entry, recorder in
      let (push, address) = entry.0
      let finding = entry.1 ?? address.flatMap { found[$0] } ?? .unknown
      let isFirst = entry.1 == nil && address.map { applied.insert($0).inserted } == true
      prompted += try apply(push, at: address, finding, toAll: isFirst, recorder)
    }
    for (push, address) in batch { remember(push, at: address, found) }
    for (index, hint) in taken.enumerated() {
      hint.timer?.cancel()
      if let address = batch[index].address, earlier[index] == nil, found[address] == nil {
        retryLater(hint, at: address)
      }
    }
    hints.removeFirst(batch.count)
    return prompted
  }

  private func retryLater(_ hint: Hint, at address: RecordAddress) {
    guard address.zone.isDefault, hint.push.query?.reason != .deleted,
      hint.failures < Self.retryDelays.count, deferred.count < Self.batchSize
    else { return }
    deferred.append(
      (
        Hint(push: hint.push, failures: hint.failures + 1),
        session.clock.uptime + Self.retryDelays[hint.failures]
      ))
  }

  /// Looks the newest unread records of the default zones up, so that a deleted one's banner goes
  /// although no catch-up may show its deletion.
  func reviewUnread() async throws {
    let addresses = try session.ledger.newestUnreadAddresses(
      of: session.profile, limit: Self.batchSize
    ).filter(\.zone.isDefault)
    let found = try await lookUp(addresses)
    try await session.commit(addresses, seenBy: max(1, session.subscriptions.count)) {
      address, recorder in
      for subscription in subscriptions(covering: address) {
        switch found[address] {
        case .exists(let record):
          try recorder.saw(record, in: .default, for: subscription, mayPredateBaseline: true)
        case .gone: try recorder.sawDeletion(of: address.name, in: .default, for: subscription)
        case .seen, .unknown, nil: break
        }
      }
      if case .gone = found[address] {
        try recorder.transaction.withdrawChanges(to: address, in: session.profile)
      }
    }
  }

  /// An address is left out if its lookup fails.
  private func lookUp(_ addresses: [RecordAddress]) async throws -> [RecordAddress: Finding] {
    var findings: [RecordAddress: Finding] = [:]
    for (_, group) in addresses.grouped(by: {
      RecordAddress(database: $0.database, zone: $0.zone, name: "")
    }) {
      let database = session.container.database(group[0].database)
      // A zone that is known to fail must not hold up the pushes of the others again.
      let tries =
        subscriptions(covering: group[0]).contains { $0.obstacles[group[0].zone] != nil } ? 1 : 3
      for attempt in 1...tries {
        do {
          let records = try await database.lookup(
            Set(group.map(\.name)).sorted(), in: group[0].zone)
          for address in group {
            findings[address] = records[address.name].map(Finding.exists) ?? .gone
          }
          break
        } catch {
          try await session.confine(error)
          guard
            attempt == tries || error is DeadlineError
              || (error as? CloudKitError)?.isRefusal == true
          else { continue }
          Log.warning(
            "\(session.context.account.name): a pushed record cannot be looked up: \(error)")
          break
        }
      }
    }
    return findings
  }

  private func earlierFinding(for push: PushNotification, at address: RecordAddress?) -> Finding? {
    guard let address, !isMirrored(push),
      let earlier = resolved.last(where: { $0.id == push.id && $0.address == address })
    else { return nil }
    guard !earlier.exists else { return .seen }
    let mayBeBack = owners(of: push).contains {
      (try? session.ledger.entries(at: address, in: session.profile)[$0.id]?.isGone) == false
    }
    return mayBeBack ? nil : .gone
  }

  private func remember(
    _ push: PushNotification, at address: RecordAddress?, _ found: [RecordAddress: Finding]
  ) {
    guard let id = push.id, let address, let finding = found[address] else { return }
    if case .gone = finding {
      resolved.append((id, address, false))
    } else {
      resolved.append((id, address, true))
    }
    resolved.removeFirst(max(0, resolved.count - 64))
  }

  /// - Parameter toAll: Whether the subscriptions that did not send this push have yet to see the finding.
  private func apply(
    _ push: PushNotification, at address: RecordAddress?, _ looked: Finding, toAll: Bool,
    _ recorder: Recorder
  ) throws -> [Following] {
    let owners = owners(of: push)
    let concerned = owners.nonEmpty ?? session.subscriptions.filter(push.mayConcern)
    var finding = looked
    if case .unknown = looked, push.query?.reason == .deleted, address?.zone.isDefault == true {
      // A catch-up may never show a deletion in a default zone, so the push is believed.
      finding = .gone
    } else if case .gone = looked, let address, CoreData.owns(address.zone) {
      // Only the change feed tells a deletion from a move to a share's zone.
      finding = .unknown
    }
    var record: Record?
    if case .exists(let found) = finding { record = found }
    guard let address, !finding.isUnknown else {
      try mirror(push, at: address, record: nil, recorder)
      if case .gone = looked, let address {
        try recorder.transaction.retireStandIn(at: address, in: session.profile)
      }
      return concerned
    }
    for subscription in subscriptions(covering: address) {
      let isOwner = owners.contains { $0 === subscription }
      guard isOwner || toAll else { continue }
      let alert = isOwner ? push.alert : nil
      if let record, subscription.source.hasType(of: record) {
        let isUnscanned =
          try address.zone.isDefault || recorder.follow(address.zone, for: subscription.watch)
        try recorder.saw(
          record, in: address.zone, for: subscription, mayPredateBaseline: isUnscanned, push: alert)
      } else if case .gone = finding {
        let didMatch =
          push.query?.reason == .deleted
          && subscription.enrolment?.subscription?.id == push.subscriptionID
        try recorder.sawDeletion(
          of: address.name, in: address.zone, for: subscription, didMatch: didMatch, push: alert)
      }
    }
    if push.alert.hasText {
      try recorder.transaction.retireStandIn(at: address, in: session.profile)
    }
    try mirror(push, at: address, record: record, recorder)
    return push.isPruned || owners.isEmpty ? concerned : []
  }

  private func showUnresolved(_ push: PushNotification) {
    let address = address(of: push)
    do {
      try session.commit { recorder in
        try mirror(push, at: address, record: nil, recorder)
        guard address != nil, let owner = owners(of: push).first(where: { !$0.settings.isSilent })
        else { return }
        var alert = pushedAlert(push, at: address)
        alert.subscription = owner.settings.name
        try recorder.transaction.standIn(alert, for: owner.watch)
      }
    } catch {
      _ = session.context.reportOutage(error)
    }
  }

  /// An alert of one of the app's own subscriptions is shown, unless a section speaks for it.
  private func isMirrored(_ push: PushNotification) -> Bool {
    push.alert.hasText && session.context.account.cloudKit?.mirrorsOtherSubscriptions == true
      && owners(of: push).allSatisfy {
        $0.settings.isSilent && $0.settings.serverID != push.subscriptionID
      }
  }

  private func mirror(
    _ push: PushNotification, at address: RecordAddress?, record: Record?, _ recorder: Recorder
  ) throws {
    guard isMirrored(push) else { return }
    // One change fans out to several subscriptions under the same notification id.
    let identity =
      push.id.map { "\($0) \(push.subscriptionID ?? "")" }
      ?? "\(push.json.serialized) \(session.clock.now.milliseconds / 60_000)"
    guard
      try recorder.transaction.claim(receipt: "push \(session.profile.id) \(fingerprint(identity))")
    else { return }
    var pushed = pushedAlert(push, at: address)
    pushed.alert.title = pushed.alert.title ?? session.context.account.name
    pushed.alert.traits.isQuiet = push.alert.sound == nil
    try recorder.transaction.mirror(pushed, record: record, in: session.profile)
  }

  private func pushedAlert(_ push: PushNotification, at address: RecordAddress?) -> PushedAlert {
    let kind =
      switch push.kind {
      case .query: "query"
      case .recordZone: "zone"
      case .database: "database"
      case .unknown: "unknown"
      }
    return PushedAlert(
      subscription: push.subscriptionID ?? "", kind: kind, reason: push.query?.reason,
      address: address, alert: session.alert(from: push.alert))
  }

  func owners(of push: PushNotification) -> [Following] {
    (push.subscriptionID.flatMap { session.served[$0] } ?? []).filter(push.mayConcern)
  }

  private func subscriptions(covering address: RecordAddress) -> [Following] {
    session.subscriptions.filter { $0.source.covers(address.zone, in: address.database) }
  }

  /// What the push leaves out, its subscription may tell.
  private func address(of push: PushNotification) -> RecordAddress? {
    let source = owners(of: push).first?.source
    guard let name = push.query?.recordName, let database = push.database ?? source?.database,
      let zone = push.zone ?? source?.zone
    else { return nil }
    return RecordAddress(database: database, zone: zone, name: name)
  }
}

extension PushNotification {
  /// A push that does not name its database may be about any.
  @MainLoop
  fileprivate func mayConcern(_ subscription: Following) -> Bool {
    database == nil || database == subscription.source.database
  }
}
