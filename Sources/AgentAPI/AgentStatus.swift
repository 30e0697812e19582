import CloudKitModel
import Vocabulary

/// What the agent says about itself.
package struct AgentStatus: Sendable, Equatable, JSONRepresentable {
  package struct Account: Sendable, Equatable, JSONRepresentable {
    package let name: String
    package let state: ServiceState
    package var detail: String = ""
    package var cause: StateCause?
    package var environment: ContainerEnvironment?
    package var subscriptions: [SubscriptionStatus] = []
    package var lastPush: Timestamp?
    package var lastCheck: Timestamp?

    package init(name: String, _ state: ServiceState) {
      self.name = name
      self.state = state
    }

    package init(json: JSON) {
      self.init(name: json["name"].string ?? "", ServiceState(named: json["state"]) ?? .unknown)
      detail = json["detail"].string ?? ""
      cause = StateCause(named: json["cause"])
      environment = ContainerEnvironment(named: json["environment"])
      subscriptions = json["subscriptions"].elements.map(SubscriptionStatus.init(json:))
      lastPush = json["lastPush"].time
      lastCheck = json["lastCheck"].time
    }

    package var json: JSON {
      [
        "name": name, "state": state, "detail": detail, "cause": cause, "environment": environment,
        "subscriptions": subscriptions, "lastPush": lastPush?.iso8601,
        "lastCheck": lastCheck?.iso8601,
      ]
    }
  }

  package var appState: AppState = .background
  package var unread: Int = 0
  package var accounts: [Account]
  package var mutedUntil: Mute.End?
  /// The path of the file that the agent follows, and what is wrong with it.
  package var configuration: String?
  package var configurationError: String?

  package init(accounts: [Account] = []) { self.accounts = accounts }

  package init(json: JSON) {
    accounts = json["accounts"].elements.map(Account.init(json:))
    appState = AppState(named: json["appState"]) ?? .background
    unread = json["unread"].count
    mutedUntil = Mute.End(json: json["mutedUntil"])
    configuration = json["configuration"].string
    configurationError = json["configurationError"].string
  }

  package var json: JSON {
    [
      "appState": appState, "unread": unread, "accounts": accounts,
      "mutedUntil": mutedUntil?.iso8601,
      "configuration": configuration, "configurationError": configurationError,
    ]
  }

  package var subscriptions: [SubscriptionStatus] { accounts.flatMap(\.subscriptions) }
}

extension JSON {
  var time: Timestamp? { string.flatMap(Timestamp.init(iso8601:)) }
  var count: Int { Int(integer ?? 0) }
}
