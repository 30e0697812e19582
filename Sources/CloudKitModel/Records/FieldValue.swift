/// The value of one field of a record.
public enum FieldValue: Sendable, Hashable {
  case string(String)
  case int64(Int64)
  case double(Double)
  case timestamp(Timestamp)
  case bytes([UInt8])
  case reference(Reference)
  case location(Location)
  case asset(Asset)
  /// An empty list keeps the type of its elements.
  case list(FieldType, [FieldValue])
  /// An unknown type, or a value that does not fit its type, kept as it was sent.
  case unrecognized(type: String?, value: JSON)
}

/// The type of a single value, as the wire names it.
public enum FieldType: String, Sendable, CaseIterable {
  case string = "STRING"
  case int64 = "INT64"
  case double = "DOUBLE"
  case timestamp = "TIMESTAMP"
  case bytes = "BYTES"
  case reference = "REFERENCE"
  case location = "LOCATION"
  case asset = "ASSETID"

  /// The type that the server assumes for a value sent without one.
  fileprivate init?(guessing value: JSON) {
    switch value {
    case .string: self = .string
    case .integer, .bool: self = .int64
    case .number: self = .double
    case .object(let members) where members["recordName"] != nil: self = .reference
    case .object(let members) where members["latitude"] != nil: self = .location
    case .object(let members) where members["fileChecksum"] != nil: self = .asset
    default: return nil
    }
  }

  fileprivate func read(_ value: JSON) -> FieldValue? {
    switch (self, value) {
    case (.int64, .bool(let flag)): .int64(flag ? 1 : 0)
    case (.int64, _): value.integer.map(FieldValue.int64)
    case (.string, _): value.string.map(FieldValue.string)
    case (.double, _): value.double.map(FieldValue.double)
    case (.timestamp, _): Timestamp(json: value).map(FieldValue.timestamp)
    case (.bytes, _): value.string.flatMap { [UInt8](base64: $0) }.map(FieldValue.bytes)
    case (.reference, _): Reference(json: value).map(FieldValue.reference)
    case (.location, _): Location(json: value).map(FieldValue.location)
    case (.asset, _): Asset(json: value).map(FieldValue.asset)
    }
  }
}

extension FieldValue: JSONRepresentable {
  /// Reads `{value, type}`.
  public init(json: JSON) {
    let value = json["value"]
    let name = json["type"].string
    // Apple's own containers have other names for numbers, and for a list that has never had an element.
    if ["UNKNOWN_LIST", "EMPTY_LIST"].contains(name), value.elements.isEmpty {
      self = .list(.string, [])
    } else {
      self =
        Self.read(value, typeName: name?.after(prefix: "NUMBER_") ?? name)
        ?? .unrecognized(type: name, value: value)
    }
  }

  /// `nil` when the type is unknown, or the value does not fit it.
  private static func read(_ value: JSON, typeName: String?) -> FieldValue? {
    guard let elements = value.array else {
      guard let typeName else { return FieldType(guessing: value)?.read(value) }
      return FieldType(rawValue: typeName)?.read(value)
    }
    let elementType: FieldType? =
      switch typeName {
      case nil, "LIST": FieldType(guessing: value[0])
      case let name?: FieldType.allCases.first { $0.rawValue + "_LIST" == name }
      }
    guard let elementType else { return nil }
    let values = elements.compactMap(elementType.read)
    return values.count == elements.count ? .list(elementType, values) : nil
  }

  /// `{value, type}`.
  public var json: JSON {
    // A null is kept, since it is what clears a field.
    var members = ["value": bareValue]
    members["type"] = typeName?.json
    return .object(members)
  }

  /// The type of a single value; `nil` for lists and unrecognized values.
  public var type: FieldType? {
    switch self {
    case .string: .string
    case .int64: .int64
    case .double: .double
    case .timestamp: .timestamp
    case .bytes: .bytes
    case .reference: .reference
    case .location: .location
    case .asset: .asset
    case .list, .unrecognized: nil
    }
  }

  public var typeName: String? {
    switch self {
    case .list(let element, _): element.rawValue + "_LIST"
    case .unrecognized(let name, _): name
    default: type?.rawValue
    }
  }

  /// The value without its type.
  public var bareValue: JSON {
    switch self {
    case .string(let value): value.json
    case .int64(let value): value.json
    case .double(let value): value.json
    case .timestamp(let value): value.json
    case .bytes(let value): value.base64.json
    case .reference(let value): value.json
    case .location(let value): value.json
    case .asset(let value): value.json
    case .list(_, let values): .array(values.map(\.bareValue))
    case .unrecognized(_, let value): value
    }
  }

  /// The elements of a list, or else this one value.
  public var members: [FieldValue] {
    if case .list(_, let values) = self { values } else { [self] }
  }

  public var string: String? {
    if case .string(let value) = self { value } else { nil }
  }

  public var assets: [Asset] {
    members.compactMap { if case .asset(let asset) = $0 { asset } else { nil } }
  }

  /// This value with each of its assets transformed.
  public func mappingAssets(_ transform: (Asset) throws -> Asset) rethrows -> FieldValue {
    switch self {
    case .asset(let asset): .asset(try transform(asset))
    case .list(.asset, let values):
      .list(.asset, try values.map { try $0.mappingAssets(transform) })
    default: self
    }
  }
}
