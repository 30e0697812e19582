/// One of a container's three databases.
public enum DatabaseScope: String, Sendable, CaseIterable, JSONRepresentable {
  case `public`, `private`, shared
}

/// A container has separate data and schemas for development and for production.
public enum ContainerEnvironment: String, Sendable, CaseIterable, JSONRepresentable {
  case development, production
}

/// What happened to a record.
public enum ChangeReason: String, Sendable, CaseIterable, JSONRepresentable {
  case created, updated, deleted

  /// The spelling in a subscription's `firesOn`.
  public var verb: String { String(rawValue.dropLast()) }

  public init?(verb: String) { self.init(rawValue: verb + "d") }
}

/// Names a record zone.
public struct ZoneID: Sendable, Hashable, JSONRepresentable {
  public static let `default`: ZoneID = ZoneID(name: "_defaultZone")

  public var name: String
  /// The owner's record name. Only the shared database needs it.
  public var owner: String?

  public init(name: String, owner: String? = nil) {
    self.name = name
    self.owner = owner
  }

  public init?(json: JSON) {
    guard let name = json["zoneName"].string else { return nil }
    self.init(name: name, owner: json["ownerRecordName"].string)
  }

  public var json: JSON { ["zoneName": name, "ownerRecordName": owner] }

  public var isDefault: Bool { name == Self.default.name }

  /// The one spelling of this zone in `database`. Outside the shared database the owner is the
  /// user, whom pushes and replies name in several ways.
  public func canonical(in database: DatabaseScope) -> ZoneID {
    database == .shared ? self : ZoneID(name: name)
  }
}

/// Where a record lives in a container.
public struct RecordAddress: Sendable, Hashable, JSONRepresentable {
  public let database: DatabaseScope
  public let zone: ZoneID
  public let name: String

  public init(database: DatabaseScope, zone: ZoneID, name: String) {
    self.database = database
    self.zone = zone.canonical(in: database)
    self.name = name
  }

  public init?(json: JSON) {
    guard let database = DatabaseScope(named: json["database"]),
      let zone = ZoneID(json: json["zoneID"]), let name = json["recordName"].string
    else { return nil }
    self.init(database: database, zone: zone, name: name)
  }

  public var json: JSON { ["database": database, "zoneID": zone, "recordName": name] }
}
