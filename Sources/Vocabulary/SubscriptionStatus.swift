import CloudKitModel

/// What one subscription is doing, whatever the others of its account do.
package struct SubscriptionStatus: Sendable, Equatable {
  package let name: String
  package let state: ServiceState
  package var detail: String
  package var route: CatchUpRoute?
  package var progress: Progress?
  package var unread: Int = 0
  package var mutedUntil: Mute.End?
  package var onChange: CommandQueueLength?
  /// Missed changes are coming in. Announcing them waits, to see them all. It stays in the agent.
  package var isCatchingUp: Bool = false

  package init(name: String, _ state: ServiceState, _ detail: String = "") {
    self.name = name
    self.state = state
    self.detail = detail
  }

}

/// The items whose `on-change` has yet to succeed.
package struct CommandQueueLength: Sendable, Equatable {
  package let due: Int
  package let parked: Int
  /// How often the first one has failed.
  package let failures: Int

  package init(due: Int, parked: Int, failures: Int) {
    self.due = due
    self.parked = parked
    self.failures = failures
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
package struct Progress: Sendable, Equatable {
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

}

extension CatchUpRoute {
  /// Stands in each clause of a status that says how soon a lost push is made up for.
  package static let lateness: String = "without its push within"

  package static func isRoutine(clause: Substring) -> Bool { clause.contains(lateness) }
}
