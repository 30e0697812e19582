import CloudKitModel
import Configuration
import Vocabulary

/// What applies to one subscription: a flag beats its key, which beats the `[agent]` key.
package struct Rules: Sendable {
  private let inForeground: Presentation
  private let inBackground: Presentation
  package let onColdLaunch: ColdLaunchPolicy
  package let onMissed: MissedPolicy
  package let handler: Handler?
  package let quietHours: QuietHours
  /// `nil` for the app's own subscriptions.
  package let subscription: SubscriptionSettings?

  package init(flags: Behaviour, subscription: SubscriptionSettings?, agent: AgentSettings) {
    func first<Value>(_ key: (Behaviour) -> Value?) -> Value? {
      key(flags) ?? subscription.flatMap { key($0.behaviour) } ?? key(agent.behaviour)
    }
    inForeground = first(\.inForeground) ?? []
    inBackground = first(\.inBackground) ?? Set(Cue.allCases)
    onColdLaunch = first(\.onColdLaunch) ?? .open
    onMissed = first(\.onMissed) ?? .summary
    handler = subscription?.handler ?? agent.handler
    quietHours = subscription?.quietHours ?? agent.quietHours
    self.subscription = subscription
  }

  /// How a change is announced, given where the user's attention is.
  package func presentation(in state: AppState, isMissed: Bool) -> Presentation {
    if subscription?.isSilent == true { return [] }
    if isMissed, onMissed == .ignore { return [] }
    return state == .foreground ? inForeground : inBackground
  }

  package func sound(for item: Item) -> Sound {
    item.hints.isQuiet ? .off : subscription?.sound ?? .standard
  }
}
