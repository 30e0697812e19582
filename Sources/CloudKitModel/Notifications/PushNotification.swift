/// A decoded push. The server may prune any key, so nearly everything is optional.
public struct PushNotification: Sendable, Hashable {
  public enum Kind: Sendable, Hashable {
    case query(QueryNotification)
    case recordZone
    case database
    case unknown
  }

  /// Why some bytes are not a push.
  public enum DecodingError: Error, Equatable, CustomStringConvertible {
    case tooLarge
    case malformed(JSONError)
    case notCloudKit

    public var description: String {
      switch self {
      case .tooLarge: "the push passes the limit of 64 KiB"
      case .malformed(let error): "the push is not JSON: \(error)"
      case .notCloudKit: #"this is not a CloudKit push: it needs an object under the key "ck""#
      }
    }
  }

  public static let sizeLimit: Int = 64 << 10

  public var kind: Kind
  /// Names the change, not the delivery: pushes for several subscriptions share it.
  public var id: String?
  public var container: String?
  public var environment: ContainerEnvironment?
  /// The subscription's owner, who need not be the writer.
  public var user: String?
  public var subscriptionID: String?
  public var database: DatabaseScope?
  public var zoneName: String?
  public var zoneOwner: String?
  public var isPruned: Bool
  public var alert: PushAlert

  public init(parsing bytes: [UInt8]) throws(DecodingError) {
    guard bytes.count <= Self.sizeLimit else { throw .tooLarge }
    let json: JSON
    do { json = try JSON(parsing: bytes) } catch { throw .malformed(error) }
    try self.init(dictionary: json)
  }

  public init(dictionary: JSON) throws(DecodingError) {
    guard let members = dictionary["ck"].object else { throw .notCloudKit }
    let ck = dictionary["ck"]
    let key = ["qry", "fet", "met"].first { ck[$0].object != nil }
    let body = key.map { ck[$0] } ?? .null
    kind =
      switch key {
      case "qry": .query(QueryNotification(body))
      case "fet": .recordZone
      case "met": .database
      default: .unknown
      }
    id = ck["nid"].string
    container = ck["cid"].string
    environment = [1: .production, 2: .development][ck["ce"].integer]
    user = ck["ckuserid"].string
    subscriptionID = body["sid"].string
    database = DatabaseScope.allCases.first { $0.pushCode == body["dbs"].integer }
    zoneName = body["zid"].string
    zoneOwner = body["zoid"].string
    isPruned = members["p"] != nil
    alert = PushAlert(aps: dictionary["aps"])
  }

  public var query: QueryNotification? {
    if case .query(let query) = kind { query } else { nil }
  }

  public var zone: ZoneID? { zoneName.map { ZoneID(name: $0, owner: zoneOwner) } }
}

/// What a query subscription's push says about its record. The record's type is never sent.
public struct QueryNotification: Sendable, Hashable {
  public var recordName: String?
  public var reason: ChangeReason?
  /// The subscription's desired keys, as bare values that may have been cut short.
  public var fields: [String: JSON]?

  fileprivate init(_ body: JSON) {
    recordName = body["rid"].string
    reason = ChangeReason.allCases.first { $0.pushCode == body["fo"].integer }
    fields = body["af"].object
  }
}

extension DatabaseScope {
  /// A push's `dbs`, which is the reverse of the native enumeration for public and private.
  package var pushCode: Int64 {
    switch self {
    case .private: 1
    case .public: 2
    case .shared: 3
    }
  }
}

extension ChangeReason {
  /// A push's `fo`.
  package var pushCode: Int64 {
    switch self {
    case .created: 1
    case .updated: 2
    case .deleted: 3
    }
  }
}

extension PushNotification: JSONRepresentable {
  /// The notification under the native API's names, with absent keys left out.
  public var json: JSON {
    let type =
      switch kind {
      case .query: "query"
      case .recordZone: "recordZone"
      case .database: "database"
      case .unknown: "unknown"
      }
    return [
      "notificationType": type, "notificationID": id, "containerIdentifier": container,
      "subscriptionID": subscriptionID, "databaseScope": database, "isPruned": isPruned,
      "zoneName": zoneName, "zoneOwner": zoneOwner, "recordName": query?.recordName,
      "reason": query?.reason, "recordFields": query?.fields,
      "contentAvailable": alert.isContentAvailable,
      "mutableContent": alert.isMutable ? true : nil,
      "title": alert.title.text, "titleLocalizationKey": alert.title.key,
      "titleLocalizationArgs": alert.title.arguments,
      "subtitle": alert.subtitle.text, "subtitleLocalizationKey": alert.subtitle.key,
      "subtitleLocalizationArgs": alert.subtitle.arguments,
      "alertBody": alert.body.text, "alertLocalizationKey": alert.body.key,
      "alertLocalizationArgs": alert.body.arguments,
      "alertActionLocalizationKey": alert.actionKey, "alertLaunchImage": alert.launchImage,
      "badge": alert.badge, "soundName": alert.sound, "category": alert.category,
    ]
  }
}
