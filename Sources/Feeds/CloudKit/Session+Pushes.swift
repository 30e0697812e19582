import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// A push that waits to be resolved to its record.
struct Hint {
  let push: PushNotification
  /// Fires when resolving takes too long.
  var timer: Registration?
}

extension Session {
  /// After this long, the banner shows the push's own text.
  private static let patience = Duration.seconds(2)
  /// Beyond this many waiting pushes, a catch-up is left to find their changes.
  private static let hintLimit = 10_000

  func receive(_ push: PushNotification) {
    guard hints.count < Self.hintLimit else { return channel.onEvent(.gap) }
    var hint = Hint(push: push)
    if push.alert.hasText {
      hint.timer = context.clock.schedule(after: Self.patience) { [weak self] in
        self?.showUnresolved(push)
      }
    }
    hints.append(hint)
  }

  /// Looks up the records that the waiting pushes name, and returns the watches for which that is
  /// not enough.
  func resolvePushes() async throws -> [Watch] {
    let batch = Array(hints.prefix(200))
    guard !batch.isEmpty else { return [] }
    let addresses = batch.map { address(of: $0.push) }
    var records = try await lookUp(addresses.compactMap(\.self))
    // The change feed tells a deletion from a move to a share's zone.
    let vanished = records.filter { $0.value == nil && CoreData.owns($0.key.zone) }.keys
    let unsure = watches.filter { watch in
      vanished.contains { watch.source.covers($0.zone, in: $0.database) }
    }
    if !unsure.isEmpty {
      try await catchUp(unsure, isMissed: false)
      // The catch-up may have seen states newer than the lookup's.
      records = try await lookUp(addresses.compactMap(\.self))
    }
    var prompted: [Watch] = []
    try inbox.commit {
      let recorder = try Recorder(self, isMissed: false)
      for (hint, address) in zip(batch, addresses) {
        // No catch-up shows a deletion in a default zone, so without a lookup the push is believed.
        let isBelieved = hint.push.query?.reason == .deleted && address?.zone.isDefault == true
        let found = address.flatMap { records[$0] } ?? (isBelieved ? .some(nil) : nil)
        prompted += try apply(hint.push, at: address, finding: found, recorder)
      }
    }
    for hint in batch { hint.timer?.cancel() }
    hints.removeFirst(batch.count)
    return prompted
  }

  /// An address is left out if its lookup is refused.
  private func lookUp(_ addresses: [RecordAddress]) async throws -> [RecordAddress: Record?] {
    var records: [RecordAddress: Record?] = [:]
    for (_, group) in addresses.grouped(by: { [$0.database.json, $0.zone.json] }) {
      do {
        let found = try await container.database(group[0].database).lookup(
          Set(group.map(\.name)).sorted(), in: group[0].zone)
        for address in group { records[address] = .some(found[address.name]) }
      } catch let error as CloudKitError where error.isRefusal {
        Log.warning("\(context.account.name): a pushed record cannot be looked up: \(error)")
      }
    }
    return records
  }

  /// - Parameter found: `nil` when there was no lookup, and `.some(nil)` when the record is gone.
  private func apply(
    _ push: PushNotification, at address: RecordAddress?, finding found: Record??,
    _ recorder: Recorder
  ) throws -> [Watch] {
    let owners = owners(of: push)
    let concerned =
      owners.nonEmpty
      ?? watches.filter(push.mayConcern)
    if let address, let found {
      for watch in concerned where watch.source.covers(address.zone, in: address.database) {
        let alert = owners.isEmpty ? nil : push.alert
        if let record = found {
          let isUnscanned = try address.zone.isDefault || follow(address.zone, for: watch)
          try recorder.saw(
            record, in: address.zone, for: watch, mayPredateBaseline: isUnscanned, push: alert)
        } else {
          let didMatch =
            push.query?.reason == .deleted
            && enrolments[watch.id]?.subscription?.id == push.subscriptionID
          try recorder.sawDeletion(
            of: address.name, in: address.zone, for: watch, didMatch: didMatch, push: alert)
        }
      }
      if push.alert.hasText { try inbox.retireStandIn(at: address, in: profile) }
    }
    try mirror(push, at: address, record: found ?? nil)
    return push.isPruned || found == nil || owners.isEmpty ? concerned : []
  }

  private func showUnresolved(_ push: PushNotification) {
    let address = address(of: push)
    do {
      try inbox.commit {
        try mirror(push, at: address, record: nil)
        guard address != nil, let watch = owners(of: push).first(where: { !$0.settings.isSilent })
        else { return }
        var alert = pushedAlert(push, at: address)
        alert.subscription = watch.settings.name
        try inbox.standIn(alert, for: watch)
      }
    } catch {
      _ = context.reportOutage(error)
    }
  }

  /// Shows an alert of one of the app's own subscriptions, unless a section speaks for it.
  private func mirror(_ push: PushNotification, at address: RecordAddress?, record: Record?) throws
  {
    guard push.alert.hasText, context.account.cloudKit?.mirrorsOtherSubscriptions == true,
      owners(of: push).allSatisfy({
        $0.settings.isSilent && $0.settings.serverID != push.subscriptionID
      })
    else { return }
    // One change fans out to several subscriptions under the same notification id.
    let identity =
      push.id.map { "\($0) \(push.subscriptionID ?? "")" }
      ?? "\(push.json.serialized) \(context.clock.now.milliseconds / 60_000)"
    guard try inbox.claim(receipt: "push \(profile.id) \(fingerprint(identity))") else { return }
    var pushed = pushedAlert(push, at: address)
    pushed.alert.title = pushed.alert.title ?? context.account.name
    pushed.alert.traits.isQuiet = push.alert.sound == nil
    try inbox.mirror(pushed, record: record, in: profile)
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
      address: address,
      alert: alert(from: push.alert))
  }

  private func owners(of push: PushNotification) -> [Watch] {
    (push.subscriptionID.flatMap { routes[$0] } ?? []).filter(push.mayConcern)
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
  fileprivate func mayConcern(_ watch: Watch) -> Bool {
    database == nil || database == watch.source.database
  }
}
