import CloudKitModel
import Vocabulary

/// What an account is doing.
package struct AccountStatus: Sendable, Equatable {

  package let state: ServiceState
  package let detail: String
  /// Empty while the whole account is out of service.
  package let subscriptions: [SubscriptionStatus]
  /// The names of the subscriptions whose last catch-up failed.
  package internal(set) var failing: Set<String> = []

  package let cause: StateCause?

  package init(
    _ state: ServiceState, _ detail: String = "", cause: StateCause? = nil,
    subscriptions: [SubscriptionStatus] = []
  ) {
    self.state = state
    self.detail = detail
    self.cause = cause
    self.subscriptions = subscriptions
  }

  /// A subscription that the feed has not spoken of is as its account is.
  package func of(subscription name: String) -> SubscriptionStatus {
    if let known = subscriptions.first(where: { $0.name == name }) { return known }
    let isServing = [.connected, .polling].contains(state) || !subscriptions.isEmpty
    return isServing
      ? SubscriptionStatus(name: name, .starting) : SubscriptionStatus(name: name, state, detail)
  }

  package var waitsForKeyring: Bool { cause == .keyring }
}
