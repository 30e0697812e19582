import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

/// Decides when the server's subscriptions are compared with the followed ones, and under which names.
@MainLoop
final class SubscriptionKeeper {
  /// The server has refused the subscription's filters, and has taken it without them.
  static let widenedCursor = "widened"

  /// Something has changed that the server's subscriptions depend on.
  private(set) var isOutdated = false
  /// When to offer the server a subscription again that it was too busy to take.
  private(set) var retryAt: Duration?

  private let subscriptions: FollowedSubscriptions
  private let container: Container
  private let ledger: Ledger
  private let profile: Profile
  private let failures: ReadFailures
  private var backoff: Backoff

  init(
    subscriptions: FollowedSubscriptions, container: Container, ledger: Ledger, profile: Profile,
    failures: ReadFailures
  ) {
    self.subscriptions = subscriptions
    self.container = container
    self.ledger = ledger
    self.profile = profile
    self.failures = failures
    backoff = Backoff(first: .seconds(10), cap: failures.account.checkInterval)
  }

  private var clock: any Timekeeper { failures.clock }

  var isDue: Bool {
    guard !isOutdated, let retryAt else { return isOutdated }
    return retryAt <= clock.uptime
  }

  func reconcile() async throws {
    let current = subscriptions.all
    try await findRealTypes(of: current)
    var reconciler = Reconciler(
      container: container, ledger: ledger, profile: profile, isUser: failures.isUser,
      rethrowIfAccountWide: failures.rethrowIfAccountWide)
    reconciler.undecided = Set(current.filter { $0.typeFailure != nil }.map(\.settings.serverID))
    try findReaches(of: current)
    var answers = try await reconciler.reconcile(current.map(wanted))
    let refused = zip(current, answers).filter { $0.canBeWidened(after: $1) }.map(\.0)
    if !refused.isEmpty {
      for subscription in refused { subscription.reach = .noFilter }
      answers = try await reconciler.reconcile(current.map(wanted))
      // What the server has taken stays, so that it is not offered the narrow form again at each check.
      try ledger.commit { transaction in
        for (subscription, answer) in zip(current, answers)
        where answer.subscription != nil && refused.contains(where: { $0 === subscription }) {
          try transaction.setCursor(Self.widenedCursor, of: subscription.watch, to: .bool(true))
        }
      }
    }
    let states = zip(current, answers).map { $0.typeFailure.map(ServerState.undecided) ?? $1 }
    subscriptions.note(states, of: current)
    isOutdated = false
    if states.contains(where: \.isRetryable) {
      retryAt = clock.uptime + backoff.next(on: clock)
    } else {
      retryAt = nil
      backoff.reset()
    }
  }

  private func wanted(_ subscription: FollowedSubscription) -> (
    scope: DatabaseScope, subscription: Subscription?
  ) {
    let wanted = subscription.settings.subscription(
      realType: subscription.realType, reach: subscription.reach)
    return (subscription.source.database, subscription.typeFailure == nil ? wanted : nil)
  }

  private func findReaches(of current: [FollowedSubscription]) throws {
    for subscription in current
    where subscription.source.kind == .query && subscription.source.predicate != .always {
      let isWidened = try ledger.cursor(Self.widenedCursor, of: subscription.watch).isTrue
      let seen = ContainerSchema(sampling: try ledger.recordLists.samples(of: subscription.watch))
        .types.first
      subscription.reach = isWidened ? .noFilter : .whatItCanEvaluate(seen: seen)
    }
  }

  /// A first scan tells which names a Core Data container uses.
  func noteFirstScan(of subscription: FollowedSubscription) throws {
    guard subscription.source.kind == .query,
      let type = try ledger.observedType(of: subscription.watch)
    else { return }
    let settings = subscription.settings
    let before = settings.subscription(realType: subscription.realType, reach: subscription.reach)
    try findReaches(of: [subscription])
    if settings.subscription(realType: type, reach: subscription.reach) != before {
      isOutdated = true
    }
  }

  func noteZoneExists(_ zone: ZoneID, for subscription: FollowedSubscription) {
    // The subscription was refused for want of this zone.
    if case .missingZone = subscription.readFailures[zone],
      subscription.serverState?.subscription == nil
    {
      isOutdated = true
    }
  }

  private func findRealTypes(of current: [FollowedSubscription]) async throws {
    var coreDataTypes = CoreDataTypes()
    for subscription in current where subscription.source.kind == .query {
      if let observed = try ledger.observedType(of: subscription.watch) {
        subscription.settle(realType: observed)
        continue
      }
      do {
        subscription.settle(
          realType: try await coreDataTypes.name(for: subscription.source, in: container))
      } catch {
        try await failures.rethrowIfAccountWide(error)
        if !subscription.isTypeSettled {
          subscription.typeFailure =
            error as? CloudKitError ?? CloudKitError(.tryAgainLater, "\(error)")
        }
      }
    }
  }
}
