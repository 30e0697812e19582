import CloudKitModel
import Platform

/// `FIELD=VALUE` or `FIELD:TYPE=VALUE`, as `record save` and an action's `set` are given it.
package struct FieldInput: Sendable, Equatable {
  package enum TypeName: String, Sendable, CaseIterable {
    case string, int, double, date, reference, location, asset, json

    fileprivate init?(of text: String, in field: ContainerSchema.Field?) {
      var type = field?.type
      if let field, field.isNumber, type == nil || (type == .int64 && field.isGuessed) {
        type = Int64(text) == nil && Double(text) != nil ? .double : .int64
      }
      let names: [FieldType?: TypeName] = [
        .string: .string, .int64: .int, .double: .double, .timestamp: .date, .reference: .reference,
        .location: .location,
      ]
      guard let name = names[type] else { return nil }
      self = name
    }
  }

  package let name: String
  package let type: TypeName?
  package let text: String

  package init(_ argument: String) throws {
    guard let (key, text) = argument.halves(around: "="), !key.isEmpty else {
      throw ValueError("'\(argument)' is not a field. Write FIELD=VALUE.")
    }
    self.text = text
    name = key.halves(around: ":")?.before ?? key
    type = try key.halves(around: ":").map { try TypeName(keyword: $0.after) }
  }

  /// Whether it is written as `{"value": …, "isEncrypted": true}`.
  package var isMarkedEncrypted: Bool {
    type == .json && (try? JSON(parsing: text))?["isEncrypted"].isTrue == true
  }

  /// The value that `text` stands for. A type that is written wins over one that is `known`.
  ///
  /// - Parameter guessesNumbers: Without either, what is written as a number is one.
  package func value(of text: String, known: ContainerSchema.Field?, guessesNumbers: Bool) throws
    -> FieldValue
  {
    guard let type = type ?? TypeName(of: text, in: known) else {
      // Only what reads back the same is a number, so that 007 and 1.50 stay text.
      let whole = Int64(text).flatMap { String($0) == text ? FieldValue.int64($0) : nil }
      let fraction = Double(text).flatMap {
        $0.isFinite && String($0) == text ? FieldValue.double($0) : nil
      }
      return (guessesNumbers ? whole ?? fraction : nil) ?? .string(text)
    }
    guard let value = Self.value(of: text, as: type) else {
      let advice =
        self.type == nil
        ? "Write one, or name another type: \(name):string=…" : "See: ckbell record --help"
      throw ValueError(
        "\(name): '\(text.shortened(to: 60))' is not of type \(type.rawValue). \(advice)")
    }
    guard known?.isList == true, let element = value.type else { return value }
    return .list(element, [value])
  }

  private static func value(of text: String, as type: TypeName) -> FieldValue? {
    switch type {
    case .asset: nil
    case .string: .string(text)
    case .int: (Int64(text) ?? ["true": 1, "false": 0][text]).map(FieldValue.int64)
    case .double: text.json.double.map(FieldValue.double)
    case .date: Timestamp(iso8601: text).map(FieldValue.timestamp)
    case .reference: .reference(Reference(recordName: text, action: Reference.Action.none))
    case .json: (try? JSON(parsing: text)).map(FieldValue.init(bareOrTyped:))
    case .location:
      text.halves(around: ",").flatMap {
        Location(json: ["latitude": $0.trimmed, "longitude": $1.trimmed])
      }.map(FieldValue.location)
    }
  }
}

extension FieldValue {
  /// Reads a plain JSON value, or `{"value": …, "type": …}`, as a person writes them: the type in
  /// any letter case, a date in ISO 8601, and whole numbers in a list of fractions.
  package init(bareOrTyped json: JSON) {
    var field: JSON = json.object?["value"] == nil ? ["value": json] : json
    let value = field["value"]
    if let type = field["type"].string?.uppercased() {
      field["type"] = type.json
      if type == FieldType.timestamp.rawValue,
        let time = value.string.flatMap(Timestamp.init(iso8601:))
      {
        field["value"] = time.json
      }
    } else if case .integer = value[0], value.elements.contains(where: { $0.integer == nil }) {
      field["type"] = "DOUBLE_LIST".json
    }
    self.init(json: field)
  }
}
