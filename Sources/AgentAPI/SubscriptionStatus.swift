import CloudKitModel

/// What one subscription is doing, whatever the others of its account do.
package struct SubscriptionStatus: Sendable, Equatable, JSONRepresentable {
  package let name: String
  package let state: ServiceState
  package var detail: String
  package var route: CatchUpRoute?
  package var progress: Progress?
  package var unread: Int = 0
  package var mutedUntil: Mute.End?
  package var onChange: CommandBacklog?
  /// Missed changes are coming in. Announcing them waits, to see them all. It stays in the agent.
  package var isCatchingUp: Bool = false

  package init(name: String, _ state: ServiceState, _ detail: String = "") {
    (self.name, self.state, self.detail) = (name, state, detail)
  }

  init(json: JSON) {
    self.init(
      name: json["name"].string ?? "", ServiceState(named: json["state"]) ?? .unknown,
      json["detail"].string ?? "")
    (route, progress) = (CatchUpRoute(named: json["route"]), Progress(json: json["progress"]))
    (unread, mutedUntil) = (json["unread"].count, Mute.End(json: json["mutedUntil"]))
    onChange = json["onChange"].present.map {
      CommandBacklog(
        due: $0["queued"].count, parked: $0["parked"].count, failures: $0["failures"].count)
    }
  }

  package var json: JSON {
    [
      "name": name, "state": state, "detail": detail, "route": route, "progress": progress,
      "unread": unread, "mutedUntil": mutedUntil?.iso8601,
      "onChange": onChange.map {
        ["queued": $0.due, "parked": $0.parked, "failures": $0.failures]
      },
    ]
  }
}

/// The items whose `on-change` has yet to succeed.
package struct CommandBacklog: Sendable, Equatable {
  package let due: Int
  package let parked: Int
  /// How often the first one has failed.
  package let failures: Int

  package init(due: Int, parked: Int, failures: Int) {
    (self.due, self.parked, self.failures) = (due, parked, failures)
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

  init?(json: JSON) {
    guard let work = Work(named: json["work"]) else { return nil }
    self.init(work, done: json["done"].count, total: json["total"].present?.count)
  }

  package var json: JSON { ["work": work, "done": done, "total": total] }
}
