import CloudKitModel
import Platform
import Rendering

// How the console puts values, subscriptions and pushes into words.

extension FieldValue {
  var consoleText: String {
    if case .reference = members.first { "→ " + readableText } else { readableText }
  }
}

extension QueryFilter {
  /// Such as `price < 100` or `city begins with "Yo"`.
  fileprivate var consoleText: String {
    let relation = comparator.symbol ?? comparator.rawValue.lowercased().replacing("_", with: " ")
    let values = value.members.map { $0.string?.json.serialized ?? $0.consoleText }
    return "\(key?.schemaName ?? "self") \(relation) \(values.joined(separator: ", "))"
  }
}

extension Subscription.Trigger {
  var consoleText: String {
    switch self {
    case .database: return "Any change in a custom zone"
    case .zone(let zone): return "Any change in \(zone.name)"
    case .query(let query, let zone, let reasons, let firesOnce):
      let changes = ChangeReason.allCases.filter(reasons.contains).map(\.rawValue)
      var text =
        "\(query.recordType) \(changes.joined(separator: ", ")) in \(zone?.name ?? "any zone")"
      if !query.filters.isEmpty {
        text += ", where " + query.filters.map(\.consoleText).joined(separator: " and ")
      }
      return firesOnce ? text + ", once" : text
    }
  }
}

extension PushNotification {
  /// What is left of it after any pruning.
  var consoleText: String {
    let change =
      switch kind {
      case .query(let query):
        "\(query.recordName ?? "A record") \(query.reason?.rawValue ?? "changed")"
      case .recordZone, .database, .unknown: "A change"
      }
    let place = zoneName.map { " in " + $0 } ?? ""
    let words = (alert.body.text ?? alert.body.key).map { ": “\($0)”" } ?? ""
    return change + place + words + (isPruned ? " (pruned)" : "")
  }
}
