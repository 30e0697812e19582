import CloudKitModel
import Vocabulary

extension SubscriptionStatus: JSONRepresentable {
  init(json: JSON) {
    self.init(
      name: json["name"].string ?? "", ServiceState(named: json["state"]) ?? .unknown,
      json["detail"].string ?? "")
    route = CatchUpRoute(named: json["route"])
    progress = Progress(json: json["progress"])
    unread = json["unread"].count
    mutedUntil = Mute.End(json: json["mutedUntil"])
    onChange = json["onChange"].present.map {
      CommandQueueLength(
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

extension Progress: JSONRepresentable {
  init?(json: JSON) {
    guard let work = Work(named: json["work"]) else { return nil }
    self.init(work, done: json["done"].count, total: json["total"].present?.count)
  }

  package var json: JSON { ["work": work, "done": done, "total": total] }
}
