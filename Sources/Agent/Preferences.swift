import AgentAPI
import Configuration
import Inbox
import Platform
import Vocabulary

/// What the user wants just now: the file, the flags, and whether a client has their attention.
@MainLoop
final class Preferences {
  var settings: Settings {
    didSet { subscriptions = Self.index(settings) }
  }
  var appState = AppState.background

  private let flags: Behaviour
  private var subscriptions: [String: SubscriptionSettings]

  init(settings: Settings, flags: Behaviour) {
    self.settings = settings
    self.flags = flags
    subscriptions = Self.index(settings)
  }

  func subscription(named name: String) -> SubscriptionSettings? { subscriptions[name] }

  /// With no item, the rules for a summary.
  func rules(for item: Item?) -> Rules {
    rules(forSubscription: item?.isConfigured == true ? item?.subscription : nil)
  }

  func rules(forSubscription name: String?) -> Rules {
    Rules(flags: flags, subscription: name.flatMap { subscriptions[$0] }, agent: settings.agent)
  }

  private static func index(_ settings: Settings) -> [String: SubscriptionSettings] {
    Dictionary(settings.subscriptions.map { ($0.name, $0) }) { first, _ in first }
  }
}
