import CloudKitModel
import Configuration

/// Where the user's attention is.
package enum AppState: String, Sendable, JSONRepresentable {
  case foreground, background
  case coldLaunch = "cold-launch"
}

/// What applies to one subscription: a flag beats its key, which beats the `[agent]` key.
package struct Rules: Sendable {
  private let inForeground: Presentation
  private let inBackground: Presentation
  package let onColdLaunch: ColdLaunchPolicy
  package let onMissed: MissedPolicy
  package let handler: Handler?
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
    self.subscription = subscription
  }

  /// How an item is announced. A mute leaves only the badge.
  package func presentation(for item: Item, in state: AppState, isMuted: Bool) -> Presentation {
    if item.isSilent || item.isMissed && onMissed == .ignore { return [] }
    let cues = state == .foreground ? inForeground : inBackground
    return isMuted ? cues.intersection([.badge]) : cues
  }

  package func sound(for item: Item) -> Sound {
    item.traits.isQuiet ? .off : subscription?.sound ?? .standard
  }
}

/// Counts banners, to tell when a burst should fold into a summary.
package struct BurstMeter: Sendable {
  private static let window = Duration.seconds(10)

  private var times: [Duration] = []

  package init() {}

  /// Whether another banner fits. A `limit` of 0 never folds.
  package func hasRoom(limit: Int, at now: Duration) -> Bool {
    limit == 0 || times.count { now - $0 < Self.window } < limit
  }

  package mutating func count(at now: Duration) {
    times.removeAll { now - $0 >= Self.window }
    times.append(now)
  }
}
