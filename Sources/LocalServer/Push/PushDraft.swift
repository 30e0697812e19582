import CloudKitModel

/// A push dictionary before it is pruned.
struct PushDraft {
  enum Fit {
    /// APNs's 4 KB.
    case sizeLimit
    /// Nothing but the ids of the change and the subscription.
    case bare
  }

  /// What Apple drops, first to last.
  private static let pruningOrder = [
    "ck cid", "ck qry rid", "ck qry fo", "ck qry af", "aps content-available", "aps sound",
    "aps alert launch-image", "aps alert action-loc-key", "aps alert body", "aps alert loc-args",
    "aps alert", "aps badge",
  ]

  /// The start of 2001, from which a push counts its dates in seconds.
  private static let appleEpoch: Int64 = 978_307_200

  private let dictionary: JSON

  init(for stored: StoredSubscription, zone: StoredZone, write: Write?, id: String, badge: Int64?) {
    let info = stored.subscription.notificationInfo
    var body: JSON = [
      "sid": stored.subscription.id, "dbs": stored.scope.pushCode, "zid": zone.name,
      "zoid": zone.id.owner,
      "rid": write?.record.name, "fo": write?.reason.pushCode,
    ]
    for key in info.desiredKeys where write?.reason != .deleted {
      body["af"][key] = write.flatMap { Self.bareValue(of: key, in: $0.record) } ?? .null
    }
    let aps = Self.aps(info, record: write?.record, badge: badge)
    var ck: JSON = [
      "nid": id, "cid": zone.space.container, "ce": zone.space.environment == .production ? 1 : 2,
      "ckuserid": stored.user, "aux": aps.map { _ in JSON.object([:]) },
    ]
    switch stored.subscription.trigger {
    case .query: ck["qry"] = body
    case .zone: ck["fet"] = body
    case .database: ck["met"] = body
    }
    dictionary = ["aps": aps, "ck": ck]
  }

  func fitted(to fit: Fit) -> JSON {
    var push = dictionary
    for path in Self.pruningOrder {
      guard fit == .bare || push.bytes.count > 4096 else { break }
      push = Self.removing(path.split(separator: " ").map(String.init)[...], from: push)
      push["ck"]["p"] = .integer(1)
    }
    return push
  }

  private static func removing(_ path: ArraySlice<String>, from json: JSON) -> JSON {
    guard let key = path.first else { return .null }
    guard json[key] != .null else { return json }
    var result = json
    result[key] = removing(path.dropFirst(), from: json[key])
    return result
  }

  private static func aps(_ info: NotificationInfo, record: Record?, badge: Int64?) -> JSON? {
    let arguments = info.alertLocalizationArgs.map { key in
      record.flatMap { bareValue(of: key, in: $0)?.scalarText } ?? ""
    }
    let alert: JSON = [
      "body": info.alertBody, "loc-key": info.alertLocalizationKey, "loc-args": arguments.nonEmpty,
      "action-loc-key": info.alertActionLocalizationKey, "launch-image": info.alertLaunchImage,
    ]
    let aps: JSON = [
      "alert": alert == ["body": info.alertBody] ? alert["body"] : alert, "badge": badge,
      "sound": info.soundName, "category": info.category,
      "content-available": info.shouldSendContentAvailable ? 1 : nil,
    ]
    return aps == [:] ? nil : aps
  }

  /// Only some types travel in a push, and strings are cut at 100 characters.
  private static func bareValue(of field: String, in record: Record) -> JSON? {
    guard !record.encryptedFields.contains(field), let value = record.fields[field] else {
      return nil
    }
    return switch value {
    case .string(let text): .string(String(text.prefix(100)))
    case .reference(let target): .string(target.recordName)
    case .timestamp(let time): .integer(time.milliseconds / 1000 - appleEpoch)
    case .int64, .double, .location: value.bareValue
    default: nil
    }
  }
}
