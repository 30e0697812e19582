import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

/// Decides when the server's subscriptions are compared with the followed ones, and under which names.
@MainLoop
final class SubscriptionKeeper {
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
    let answers = try await reconciler.reconcile(
      current.map { subscription in
        let wanted = subscription.settings.subscription(realType: subscription.realType)
        return (subscription.source.database, subscription.typeFailure == nil ? wanted : nil)
      })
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

  /// A first scan tells which names a Core Data container uses.
  func noteFirstScan(of subscription: FollowedSubscription) throws {
    guard subscription.source.kind == .query,
      let type = try ledger.observedType(of: subscription.watch)
    else { return }
    let settings = subscription.settings
    if settings.subscription(realType: type)
      != settings.subscription(realType: subscription.realType)
    {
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
