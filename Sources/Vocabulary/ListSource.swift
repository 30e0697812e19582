import CloudKitModel

/// The records of one type, whether or not a subscription follows them.
package struct ListSource: Sendable, Hashable, JSONRepresentable {
  /// `nil` where there is only one.
  package var account: String?
  /// `nil` for the account's default.
  package var database: DatabaseScope?
  /// `nil` for every zone.
  package var zone: String?
  package var recordType: String

  package init(account: String?, database: DatabaseScope?, zone: String?, recordType: String) {
    self.account = account
    self.database = database
    self.zone = zone
    self.recordType = recordType
  }

  package init?(json: JSON) {
    guard let type = json["recordType"].string else { return nil }
    let database = DatabaseScope(named: json["database"])
    guard database != nil || json["database"] == .null else { return nil }
    self.init(
      account: json["account"].string, database: database, zone: json["zone"].string,
      recordType: type)
  }

  package var json: JSON {
    ["account": account, "database": database, "zone": zone, "recordType": recordType]
  }

  /// The keys of a subscription to it.
  package var keys: [String: String] {
    let keys = [
      "account": account, "database": database?.rawValue, "zone": zone, "record-type": recordType,
      "kind": database == .shared ? "database" : nil,
    ]
    return keys.compactMapValues(\.self)
  }
}
