import CloudKitModel

/// `FIELD=VALUE` or `FIELD:TYPE=VALUE`, as `edit`, `record save` and an action's `set` are given it.
package struct FieldInput: Sendable, Equatable {
  package enum TypeName: String, Sendable, CaseIterable {
    case string, int, double, date, reference, location, asset, json

    var fieldType: FieldType? {
      switch self {
      case .string: .string
      case .int: .int64
      case .double: .double
      case .date: .timestamp
      case .reference: .reference
      case .location: .location
      case .asset: .asset
      case .json: nil
      }
    }
  }

  package let name: String
  package let type: TypeName?
  package let text: String

  package init(name: String, type: TypeName? = nil, text: String) {
    self.name = name
    self.type = type
    self.text = text
  }

  package init(_ argument: String) throws {
    guard let (key, text) = argument.halves(around: "="), !key.isEmpty, key.first != ":" else {
      throw ValueError("'\(argument)' is not a field. Write FIELD=VALUE.")
    }
    self.text = text
    name = key.halves(around: ":")?.before ?? key
    type = try key.halves(around: ":").map { try TypeName(keyword: $0.after) }
  }

  /// The argument that writes exactly this value.
  package static func argument(setting name: String, to value: FieldValue) -> String {
    "\(name):json=" + value.json.serialized
  }
}
