import CloudKitModel

extension PushNotification {
  /// For the log: what the push is about, and the keys that it should have and that did not decode.
  package var summary: String {
    let name =
      switch kind {
      case .query(let query): "query push, \(query.reason?.rawValue ?? "changed")"
      case .recordZone: "zone push"
      case .database: "database push"
      case .unknown: "push of no known kind"
      }
    var expected: [(key: String, isThere: Bool)] = [
      ("nid", id != nil), ("sid", subscriptionID != nil), ("dbs", database != nil),
      ("zid", zoneName != nil),
    ]
    if let query { expected += [("rid", query.recordName != nil), ("fo", query.reason != nil)] }
    let missing = expected.filter { !$0.isThere }.map(\.key).joined(separator: ", ")
    let parts = [
      name, database.map { "\($0.rawValue) database" },
      zoneName.map { "zone " + $0.shortened(to: 100) }, isPruned ? "pruned" : nil,
      missing.nonEmpty.map { "not decoded: " + $0 },
    ]
    return parts.compactMap(\.self).joined(separator: "; ")
  }
}
