import CloudKitModel

extension Variant {
  /// An array holds either strings or objects, and an empty one is taken to hold objects.
  package init(json: JSON) {
    self =
      switch json {
      case .bool(let value): .bool(value)
      case .integer(let value): .int64(value)
      case .array(let elements) where elements.first?.string != nil:
        .strings(elements.compactMap(\.string))
      case .array(let elements): .array(type: "a{sv}", elements.map(Variant.init(json:)))
      case .object(let members): .dictionary(members.mapValues(Variant.init(json:)))
      case .string, .number, .null: .string(json.scalarText ?? "")
      }
  }

  package static func strings(_ values: [String]) -> Variant {
    .array(type: "s", values.map(Variant.string))
  }

  package var json: JSON {
    switch self {
    case .bool(let value): .bool(value)
    case .int64(let value): .integer(value)
    case .string(let value): .string(value)
    case .int32(let value): .integer(Int64(value))
    case .uint32(let value): .integer(Int64(value))
    case .array(_, let elements): .array(elements.map(\.json))
    case .dictionary(let members): .object(members.mapValues(\.json))
    default: .null
    }
  }
}
