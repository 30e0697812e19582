/// A link to another record.
public struct Reference: Sendable, Hashable, JSONRepresentable {
  public enum Action: String, Sendable, JSONRepresentable {
    case none = "NONE"
    case deleteSelf = "DELETE_SELF"
    case validate = "VALIDATE"
  }

  public var recordName: String
  public var zone: ZoneID?
  public var action: Action?

  public init(recordName: String, zone: ZoneID? = nil, action: Action? = nil) {
    self.recordName = recordName
    self.zone = zone
    self.action = action
  }

  public init?(json: JSON) {
    guard let name = json["recordName"].string else { return nil }
    self.init(
      recordName: name, zone: ZoneID(json: json["zoneID"]), action: Action(named: json["action"]))
  }

  public var json: JSON { ["recordName": recordName, "zoneID": zone, "action": action] }
}

/// A place on Earth.
public struct Location: Sendable, Hashable, JSONRepresentable {
  public var latitude: Double
  public var longitude: Double
  /// Whichever of altitude, accuracies, speed, course and timestamp were sent.
  public var details: [String: JSON] = [:]

  public init(latitude: Double, longitude: Double) {
    self.latitude = latitude
    self.longitude = longitude
  }

  public init?(json: JSON) {
    guard var members = json.object,
      let latitude = members.removeValue(forKey: "latitude")?.double,
      let longitude = members.removeValue(forKey: "longitude")?.double
    else { return nil }
    self.init(latitude: latitude, longitude: longitude)
    details = members
  }

  public var json: JSON {
    .object(details.merging(["latitude": latitude.json, "longitude": longitude.json]) { $1 })
  }
}

/// A file that belongs to a record.
public struct Asset: Sendable, Hashable, JSONRepresentable {
  /// Everything that the server sent, such as `receipt` and `wrappingKey`.
  public var json: JSON

  public init?(json: JSON) {
    guard json.object != nil else { return nil }
    self.json = json
  }

  public var checksum: String? { json["fileChecksum"].string }
  public var size: Int64? { json["size"].integer }

  /// The signed URL, with a file name where the server leaves `${f}`.
  public var downloadURL: String? { json["downloadURL"].string?.replacing("${f}", with: "asset") }
}
