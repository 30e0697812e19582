/// A standing request for pushes, as the server stores it.
public struct Subscription: Sendable, Hashable, JSONRepresentable {
  /// What a subscription watches. The server allows a user one subscription for each trigger.
  public enum Trigger: Sendable, Hashable {
    /// With no zone, a query covers every zone.
    case query(RecordQuery, zone: ZoneID?, firesOn: Set<ChangeReason>, firesOnce: Bool)
    case zone(ZoneID)
    case database

    /// Whether both fire for the same changes, however the server spells them.
    public func isEquivalent(to other: Trigger) -> Bool {
      switch (self, other) {
      case (
        .query(let query, let zone, let reasons, let once),
        .query(let query2, let zone2, let reasons2, let once2)
      ):
        query.recordType == query2.recordType && Set(query.filters) == Set(query2.filters)
          && zone?.name == zone2?.name && reasons == reasons2 && once == once2
      case (.zone(let zone), .zone(let zone2)): zone.name == zone2.name
      case (.database, .database): true
      default: false
      }
    }
  }

  public var id: String
  public var trigger: Trigger
  public var notificationInfo: NotificationInfo

  public init(id: String, trigger: Trigger, notificationInfo: NotificationInfo = .init()) {
    self.id = id
    self.trigger = trigger
    self.notificationInfo = notificationInfo
  }

  public init?(json: JSON) {
    guard let id = json["subscriptionID"].string else { return nil }
    let zone = ZoneID(json: json["zoneID"])
    let trigger: Trigger
    switch (json["subscriptionType"].string, zone) {
    case ("query", _):
      guard let query = RecordQuery(json: json["query"]) else { return nil }
      let reasons = json["firesOn"].elements.compactMap {
        $0.string.flatMap(ChangeReason.init(verb:))
      }
      trigger = .query(
        query, zone: zone ?? (json["zoneWide"] == .bool(false) ? .default : nil),
        firesOn: Set(reasons), firesOnce: json["firesOnce"].isTrue)
    case ("zone", let zone?): trigger = .zone(zone)
    case ("database", _): trigger = .database
    case ("zone", nil) where json["zoneWide"].isTrue: trigger = .database
    default: return nil
    }
    self.init(
      id: id, trigger: trigger, notificationInfo: NotificationInfo(json: json["notificationInfo"]))
  }

  public var json: JSON {
    var result: JSON =
      switch trigger {
      case .query(let query, let zone, let reasons, let once):
        [
          "subscriptionType": "query", "query": query, "zoneID": zone, "zoneWide": zone == nil,
          "firesOn": ChangeReason.allCases.filter(reasons.contains).map(\.verb), "firesOnce": once,
        ]
      case .zone(let zone): ["subscriptionType": "zone", "zoneID": zone]
      case .database: ["subscriptionType": "database"]
      }
    result["subscriptionID"] = id.json
    if notificationInfo != NotificationInfo() { result["notificationInfo"] = notificationInfo.json }
    return result
  }

  /// Whether both send the same pushes for the same changes.
  public func isEquivalent(to other: Subscription) -> Bool {
    trigger.isEquivalent(to: other.trigger) && notificationInfo == other.notificationInfo
  }
}

/// What the server puts into a subscription's pushes.
public struct NotificationInfo: Sendable, Hashable, JSONRepresentable {
  public var alertBody: String?
  public var alertLocalizationKey: String?
  /// Names of fields, whose values the push carries.
  public var alertLocalizationArgs: [String] = []
  public var alertActionLocalizationKey: String?
  public var alertLaunchImage: String?
  public var soundName: String?
  public var category: String?
  public var shouldBadge: Bool = false
  public var shouldSendContentAvailable: Bool = false
  /// `additionalFields` on the wire.
  public var desiredKeys: [String] = []

  public init() {}

  public init(json: JSON) {
    alertBody = json["alertBody"].string
    alertLocalizationKey = json["alertLocalizationKey"].string
    alertLocalizationArgs = json["alertLocalizationArgs"].elements.compactMap(\.string)
    alertActionLocalizationKey = json["alertActionLocalizationKey"].string
    alertLaunchImage = json["alertLaunchImage"].string
    soundName = json["soundName"].string
    category = json["category"].string
    shouldBadge = json["shouldBadge"].isTrue
    shouldSendContentAvailable = json["shouldSendContentAvailable"].isTrue
    desiredKeys = json["additionalFields"].elements.compactMap(\.string)
  }

  public var json: JSON {
    [
      "alertBody": alertBody, "alertLocalizationKey": alertLocalizationKey,
      "alertLocalizationArgs": alertLocalizationArgs.nonEmpty,
      "alertActionLocalizationKey": alertActionLocalizationKey,
      "alertLaunchImage": alertLaunchImage, "soundName": soundName, "category": category,
      "shouldBadge": shouldBadge, "shouldSendContentAvailable": shouldSendContentAvailable,
      "additionalFields": desiredKeys.nonEmpty,
    ]
  }
}
