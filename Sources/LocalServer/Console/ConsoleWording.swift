import CloudKitModel
import Platform

// How the console puts values, subscriptions and pushes into words.

extension FieldValue {
  var consoleText: String {
    switch self {
    case .string(let text): text
    case .timestamp(let time): time.local()
    case .bytes(let bytes): byteCount(bytes.count)
    case .reference(let target): "→ " + target.recordName
    case .location(let place): "\(place.latitude), \(place.longitude)"
    case .asset(let asset): "File, " + byteCount(asset.size ?? 0)
    case .list(_, let values): values.map(\.consoleText).joined(separator: ", ")
    case .int64, .double, .unrecognized: bareValue.serialized
    }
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
