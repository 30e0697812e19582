import CloudKitModel
import FoundationEssentials
import Platform

extension LocalCloud {
  /// Pushes to every subscription that a change in `zone` fires, except on the device that wrote.
  func announce(_ writes: [Write], in zone: StoredZone, except writer: String?) throws {
    var subscriptions = try store.subscriptions(
      of: zone.isPublic ? nil : zone.owner, scope: zone.isPublic ? .public : .private,
      in: zone.space)
    for user in try store.participants(of: zone) {
      subscriptions += try store.subscriptions(of: user, scope: .shared, in: zone.space)
    }
    guard !subscriptions.isEmpty else { return }
    let changeIDs = (0..<max(writes.count, 1)).map { _ in UUID().uuidString.lowercased() }
    try store.database.transaction {
      for stored in subscriptions where activations[stored.key] ?? .zero <= clock.uptime {
        let firings = Self.firings(of: stored.subscription.trigger, by: writes, in: zone).filter {
          index in
          guard let index else { return true }
          return allows(stored.user, to: .read, writes[index].record, in: zone)
        }
        guard !firings.isEmpty else { continue }
        let devices = try store.devices(
          at: now, where: "space = \(zone.space) AND user = \(stored.user)")
        for index in firings {
          let badge =
            try stored.subscription.notificationInfo.shouldBadge
            ? store.increment("badge \(zone.space.key) \(stored.user)") : nil
          let push = PushDraft(
            for: stored, zone: zone, write: index.map { writes[$0] }, id: changeIDs[index ?? 0],
            badge: badge
          ).fitted(to: clock.chance() < faults.prunePushes ? .bare : .sizeLimit)
          for device in devices where device.client != writer {
            courier.send(push, to: device.token, faults: faults)
          }
        }
        if case .query(_, _, _, firesOnce: true) = stored.subscription.trigger {
          try store.delete(stored)
        }
      }
    }
  }

  /// For each push, the index of its write. Zone and database pushes are merged and name none.
  private static func firings(
    of trigger: Subscription.Trigger, by writes: [Write], in zone: StoredZone
  ) -> [Int?] {
    switch trigger {
    case .database: return zone.id.isDefault ? [] : [nil]
    case .zone(let watched): return watched.name == zone.name ? [nil] : []
    case .query(let query, let watched, let reasons, let once):
      guard watched == nil || watched?.name == zone.name else { return [] }
      let fired = writes.indices.filter {
        reasons.contains(writes[$0].reason) && query.matches(writes[$0].record)
      }
      return Array(fired.prefix(once ? 1 : .max))
    }
  }
}
