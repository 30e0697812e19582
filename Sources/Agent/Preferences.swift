import AgentAPI
import CloudKitModel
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

  /// With no subject, the rules for a summary.
  func rules(for subject: (any Subject)?) -> Rules {
    rules(forSubscription: subject.flatMap(section(for:)))
  }

  /// A related record has the rules and the actions of a subscription that covers its zone and its type.
  private func section(for subject: any Subject) -> String? {
    guard subject is RecordReference, subject.section == nil, let address = subject.address else {
      return subject.section
    }
    let record = Record(name: address.name, type: subject.recordType)
    let covering = settings.subscriptions.filter {
      $0.account == subject.account && $0.source.covers(address.zone, in: address.database)
        && $0.source.hasType(of: record)
    }
    return (covering.first { !settings.actions(offeredBy: $0.name).isEmpty } ?? covering.first)?
      .name
  }

  func rules(forSubscription name: String?) -> Rules {
    Rules(flags: flags, subscription: name.flatMap { subscriptions[$0] }, agent: settings.agent)
  }

  private static func index(_ settings: Settings) -> [String: SubscriptionSettings] {
    Dictionary(settings.subscriptions.map { ($0.name, $0) }) { first, _ in first }
  }
}
