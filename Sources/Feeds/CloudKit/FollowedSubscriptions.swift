import CloudKitModel
import Configuration
import Inbox
import Platform

/// The subscriptions that a feed follows, and which of them a record or a push concerns.
@MainLoop
final class FollowedSubscriptions {
  private(set) var all: [FollowedSubscription] = []
  /// The subscriptions that each of the server's serves, by its id.
  private var served: [String: [FollowedSubscription]] = [:]
  private let ledger: Ledger
  private let profile: Profile
  private let clock: any Timekeeper

  init(ledger: Ledger, profile: Profile, clock: any Timekeeper) {
    self.ledger = ledger
    self.profile = profile
    self.clock = clock
  }

  /// Takes up the edits that need no new baseline, and stops following what is no longer wanted.
  func keep(only wanted: [SubscriptionSettings]) {
    let byName = Dictionary(wanted.map { ($0.name, $0) }) { first, _ in first }
    all.removeAll { byName[$0.settings.name]?.source != $0.source }
    for subscription in all {
      if let settings = byName[subscription.settings.name] {
        subscription.watch.settings = settings
      }
    }
    indexByServerID()
  }

  /// Follows exactly `wanted`, and returns those that were not followed before.
  func load(_ wanted: [SubscriptionSettings], at time: ServerTime) throws -> [FollowedSubscription]
  {
    let known = Dictionary(all.map { ($0.id, $0) }) { first, _ in first }
    all = try ledger.commit { transaction in
      try transaction.retainWatches(for: wanted, of: profile)
      var leaders: [DatabaseScope: Watch] = [:]
      let followed = try wanted.map { settings in
        if let watch = try ledger.watch(for: settings, of: profile) {
          known[watch.id]?.watch = watch
          return known[watch.id] ?? FollowedSubscription(watch)
        }
        if let watch = try transaction.continueWatch(for: settings, of: profile, at: time.estimate)
        {
          return try rescan(watch, in: transaction)
        }
        let subscription = try start(settings, at: time, in: transaction)
        let source = settings.source
        let canShare = source.zone == nil && !settings.isBrowsing
        if canShare, let leader = leaders[source.database] {
          try transaction.share(positionsOf: leader, with: subscription.watch)
        } else if canShare {
          leaders[source.database] = subscription.watch
        }
        return subscription
      }
      try transaction.detachWatches(of: profile, except: followed.map(\.id))
      return followed
    }
    try refreshWatches()
    indexByServerID()
    return all.filter { known[$0.id] !== $0 }
  }

  /// Changes count from when the subscription was made, which may have been offline.
  private func start(
    _ settings: SubscriptionSettings, at time: ServerTime, in transaction: Transaction
  ) throws
    -> FollowedSubscription
  {
    let age = try ledger.sections.age(ofEditTo: settings.name) ?? .zero
    let subscription = FollowedSubscription(
      try transaction.startWatch(for: settings, of: profile, at: time.estimate - age))
    subscription.work = .firstScan
    if settings.source.readsDefaultZone {
      subscription.startsAt = clock.uptime + max(.zero, time.estimate - age - time.second)
    }
    return subscription
  }

  /// After an edit of the predicate, everything is read again and compared with the ledger.
  private func rescan(_ watch: Watch, in transaction: Transaction) throws -> FollowedSubscription {
    for var cursor in try ledger.zoneCursors(of: watch) {
      cursor.token = nil
      cursor.isSeeding = true
      cursor.hasNews = true
      try transaction.setCursor(cursor.name, of: watch, to: cursor.json)
    }
    try transaction.setCursor(Scan.listedCursor, of: watch, to: .null)
    try transaction.setCursor(Scan.rejudgingCursor, of: watch, to: .bool(true))
    try transaction.setCursor(SubscriptionKeeper.widenedCursor, of: watch, to: .null)
    let subscription = FollowedSubscription(watch)
    subscription.work = .firstScan
    return subscription
  }

  /// A baseline moves on as the ledger forgets.
  func refreshWatches() throws {
    for subscription in all {
      if let watch = try ledger.watch(for: subscription.settings, of: profile),
        watch.id == subscription.id
      {
        subscription.watch = watch
      }
    }
  }

  func note(_ states: [ServerState], of subscriptions: [FollowedSubscription]) {
    for (subscription, state) in zip(subscriptions, states) { subscription.serverState = state }
    indexByServerID()
  }

  func contains(_ subscription: FollowedSubscription) -> Bool {
    all.contains { $0 === subscription }
  }

  func covering(_ address: RecordAddress) -> [FollowedSubscription] {
    all.filter { $0.source.covers(address.zone, in: address.database) }
  }

  /// The subscriptions for which the server sent this push.
  func owners(of push: PushNotification) -> [FollowedSubscription] {
    guard let id = push.subscriptionID else { return [] }
    return served[id, default: []].filter(push.mayConcern)
  }

  private func indexByServerID() {
    served = Dictionary(grouping: all) { $0.serverState?.subscription?.id ?? $0.settings.serverID }
  }
}
