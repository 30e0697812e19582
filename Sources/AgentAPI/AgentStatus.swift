import CloudKitModel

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

    package init(name: String, _ state: ServiceState) { (self.name, self.state) = (name, state) }

    package init(json: JSON) {
      self.init(name: json["name"].string ?? "", ServiceState(named: json["state"]) ?? .unknown)
      (detail, cause) = (json["detail"].string ?? "", StateCause(named: json["cause"]))
      environment = ContainerEnvironment(named: json["environment"])
      subscriptions = json["subscriptions"].elements.map(SubscriptionStatus.init(json:))
      (lastPush, lastCheck) = (json["lastPush"].time, json["lastCheck"].time)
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
    (unread, mutedUntil) = (json["unread"].count, Mute.End(json: json["mutedUntil"]))
    (configuration, configurationError) = (
      json["configuration"].string, json["configurationError"].string
    )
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

/// What an account or a subscription is doing.
package enum ServiceState: String, Sendable, JSONRepresentable {
  case starting, connected, polling, offline, blocked
  case signedOut = "signed-out"
  /// One that only a newer agent has.
  case unknown
}

/// Why an account is in its state, where the remedy depends on that.
package enum StateCause: String, Sendable, JSONRepresentable {
  case keyring
  case noTopic = "no-topic"
}

/// Where the user's attention is.
package enum AppState: String, Sendable, JSONRepresentable {
  case foreground, background
  case coldLaunch = "cold-launch"
}

extension JSON {
  var time: Timestamp? { string.flatMap(Timestamp.init(iso8601:)) }
  var count: Int { Int(integer ?? 0) }
}
