/// A CloudKit record.
public struct Record: Sendable, Hashable, JSONRepresentable {
  /// Who wrote a record, when, and from where.
  public struct Stamp: Sendable, Hashable, JSONRepresentable {
    public var time: Timestamp
    public var user: String?
    public var device: String?

    public init(time: Timestamp, user: String? = nil, device: String? = nil) {
      self.time = time
      self.user = user
      self.device = device
    }

    public init?(json: JSON) {
      guard let time = Timestamp(json: json["timestamp"]) else { return nil }
      self.init(time: time, user: json["userRecordName"].string, device: json["deviceID"].string)
    }

    public var json: JSON { ["timestamp": time, "userRecordName": user, "deviceID": device] }
  }

  public var name: String
  public var type: String?
  public var changeTag: String?
  public var zone: ZoneID?
  public var fields: [String: FieldValue]
  /// The names of the fields that the server stores encrypted.
  public var encryptedFields: Set<String> = []
  public var created: Stamp?
  public var modified: Stamp?
  /// Members that this type does not model, such as `share`. They survive a round trip.
  public var otherMembers: [String: JSON] = [:]

  public init(name: String, type: String?, fields: [String: FieldValue] = [:]) {
    self.name = name
    self.type = type
    self.fields = fields
  }

  public init?(json: JSON) {
    guard let members = json.object, let name = members["recordName"]?.string else { return nil }
    self.init(name: name, type: nil)
    for (key, value) in members {
      switch key {
      case "recordName": break
      case "recordType": type = value.string
      case "recordChangeTag": changeTag = value.scalarText
      case "zoneID": zone = ZoneID(json: value)
      case "created": created = Stamp(json: value)
      case "modified": modified = Stamp(json: value)
      case "fields":
        for (field, content) in value.object ?? [:] {
          fields[field] = FieldValue(json: content)
          if content["isEncrypted"].isTrue { encryptedFields.insert(field) }
        }
      default: otherMembers[key] = value
      }
    }
  }

  public var json: JSON {
    var values = fields.json
    for name in encryptedFields where fields[name] != nil {
      values[name]["isEncrypted"] = .bool(true)
    }
    var result: JSON = [
      "recordName": name, "recordType": type, "recordChangeTag": changeTag, "zoneID": zone,
      "fields": values, "created": created, "modified": modified,
    ]
    for (key, value) in otherMembers { result[key] = value }
    return result
  }

  /// The field called `name`, or its Core Data twin.
  public subscript(name: String) -> FieldValue? {
    fields[name] ?? fields[CoreData.prefixed(name)]
  }
}

/// One entry of a zone's change feed.
public enum RecordChange: Sendable, Hashable {
  case saved(Record)
  /// A deletion carries no type.
  case deleted(name: String)

  public init?(json: JSON) {
    guard let record = Record(json: json) else { return nil }
    self = json["deleted"].isTrue ? .deleted(name: record.name) : .saved(record)
  }
}
