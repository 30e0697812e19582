import AgentAPI
import CloudKitClient
import CloudKitModel
import Configuration
import Feeds
import Platform
import Vocabulary

/// A subscription beside what the server has.
package struct SubscriptionReport: Sendable, JSONRepresentable {
  package enum State: String, Sendable, JSONRepresentable {
    /// The server has it as configured.
    case saved
    /// The server has an equivalent one under another id.
    case adopted
    case missing, different
    /// Nothing is to be saved.
    case local
    /// The app's own, or another computer's.
    case other
    case unknown
  }

  package let name: String
  package var account: String?
  package let kind: String
  package let database: DatabaseScope?
  package let state: State
  package private(set) var detail: String

  /// The section's keys as they are written.
  package var keys: [String: String]?

  var isConfigured: Bool { state != .other }

  package var json: JSON {
    [
      "name": name, "account": account, "kind": kind, "database": database, "state": state,
      "detail": detail, "keys": keys,
    ]
  }

  package init(_ settings: SubscriptionSettings, _ state: State, _ detail: String) {
    name = settings.name
    account = settings.account
    kind = settings.source.kind.rawValue
    database = settings.source.kind == .topic ? nil : settings.source.database
    self.state = state
    self.detail = detail
  }

  private init(other: Subscription, in database: DatabaseScope) {
    name = other.id
    kind = other.json["subscriptionType"].string ?? ""
    state = .other
    self.database = database
    detail = "on the server, and not in this configuration"
  }

  /// Adds what the running agent has to say of a subscription that is not in order.
  package mutating func add(_ status: SubscriptionStatus?) {
    guard let status, [.polling, .blocked].contains(status.state),
      let problem = status.detail.nonEmpty
    else { return }
    detail += "; " + problem
  }

  /// Reports on `subscriptions`, and then on the others that the user has in the container.
  @MainLoop
  package static func survey(_ subscriptions: [SubscriptionSettings], in container: Container)
    async throws -> [SubscriptionReport]
  {
    var ours: [SubscriptionReport] = []
    var others: [SubscriptionReport] = []
    var coreDataTypes = CoreDataTypes()
    for scope in DatabaseScope.allCases {
      let database = container.database(scope)
      let here = subscriptions.filter { $0.source.database == scope }
      let existing: [Subscription]
      do {
        existing = try await database.subscriptions(
          completing: here.compactMap { $0.subscription(realType: nil) })
      } catch let error as CloudKitError where !error.isTransient {
        ours += here.map {
          SubscriptionReport($0, .unknown, "the server does not list subscriptions: \(error)")
        }
        continue
      }
      var claimed: Set<String> = []
      for settings in here {
        // Core Data's name is only a guess until a record has been seen, so either may be the one.
        let types = [try await coreDataTypes.name(for: settings.source, in: container), nil]
        let serverStates = types.map {
          ServerState(of: settings.subscription(realType: $0), among: existing)
        }
        let serverState = serverStates.first { $0.subscription != nil } ?? serverStates[0]
        claimed.formUnion([settings.serverID, serverState.subscription?.id].compactMap(\.self))
        ours.append(report(on: settings, serverState))
      }
      others += existing.filter { !claimed.contains($0.id) }.map {
        SubscriptionReport(other: $0, in: scope)
      }
    }
    return ours + others
  }

  private static func report(on settings: SubscriptionSettings, _ serverState: ServerState)
    -> SubscriptionReport
  {
    switch serverState {
    case .active(let found) where found.id == settings.serverID:
      SubscriptionReport(settings, .saved, "saved as \(found.id)")
    case .active(let found):
      SubscriptionReport(settings, .adopted, "served by the equivalent \(found.id)")
    case .unregistered:
      SubscriptionReport(settings, .local, "polled, with nothing saved on the server")
    case .different:
      SubscriptionReport(
        settings, .different, "the server has something else under \(settings.serverID)")
    case .absent, .refused, .undecided: SubscriptionReport(settings, .missing, "not on the server")
    }
  }
}
