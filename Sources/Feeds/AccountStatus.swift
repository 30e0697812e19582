import CloudKitModel

/// What an account is doing.
package struct AccountStatus: Sendable, Equatable {
  package enum State: String, Sendable, JSONRepresentable {
    case starting, connected, polling, offline, blocked
    case signedOut = "signed-out"
  }

  package let state: State
  package let detail: String
  /// Empty while the whole account is out of service.
  package let subscriptions: [SubscriptionStatus]

  package var waitsForKeyring: Bool = false

  package init(_ state: State, _ detail: String = "", subscriptions: [SubscriptionStatus] = []) {
    self.state = state
    self.detail = detail
    self.subscriptions = subscriptions
  }

  /// A subscription that the feed has not spoken of is as its account is.
  package func of(subscription name: String) -> SubscriptionStatus {
    if let known = subscriptions.first(where: { $0.name == name }) { return known }
    let isServing = [.connected, .polling].contains(state) || !subscriptions.isEmpty
    return isServing
      ? SubscriptionStatus(name: name, .starting) : SubscriptionStatus(name: name, state, detail)
  }
}

/// What one subscription is doing, whatever the others of its account do.
package struct SubscriptionStatus: Sendable, Equatable, JSONRepresentable {
  package let name: String
  package let state: AccountStatus.State
  package var detail: String
  package var route: CatchUpRoute?
  package var progress: Progress?
  /// Missed changes are coming in. Announcing them waits, to see them all.
  package var isCatchingUp: Bool = false

  package init(name: String, _ state: AccountStatus.State, _ detail: String = "") {
    self.name = name
    self.state = state
    self.detail = detail
  }

  package var json: JSON {
    ["name": name, "state": state, "detail": detail, "route": route, "progress": progress]
  }
}

/// How a subscription finds the changes whose pushes were lost.
package enum CatchUpRoute: String, Sendable, JSONRepresentable {
  case changeFeed = "change-feed"
  case modificationTime = "modification-time"
  case creationTime = "creation-time"
  case listing
  case pushAlone = "push-alone"
}

/// How far some long work has come.
package struct Progress: Sendable, Equatable, JSONRepresentable {
  package enum Work: String, Sendable, JSONRepresentable {
    case firstScan = "first-scan"
    case backlog
    case onChange = "on-change"
  }

  package let work: Work
  package let done: Int
  /// CloudKit does not say how much is to come.
  package let total: Int?

  package init(_ work: Work, done: Int, total: Int? = nil) {
    self.work = work
    self.done = done
    self.total = total
  }

  package var json: JSON { ["work": work, "done": done, "total": total] }
}
