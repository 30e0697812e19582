import CloudKitModel

/// Why a value is not written. No request has been made for it.
package struct WriteRefusal: Mistake, CustomStringConvertible {
  package enum Cause: Sendable {
    case doesNotFit(String, FieldType, isNamed: Bool)
    case notJSON(JSONError)
    case otherType(found: String, expected: String)
    /// With each moment that the local time could mean.
    case unclearTime(String, [String])
    case emptyMember
    case openQuote
    case slip(for: String)
    case placeholderSlip(String, for: String)
    case notInSchema(type: String, suggestion: String?)
    case placeholderNotInSchema(String, type: String, suggestion: String?)
    case bookkeeping
    case notUUID
    case primaryKey
    case parentKey
    case keyMissing
    case recordName(shouldBe: String)
  }

  package let field: String
  package let cause: Cause

  init(_ field: String, _ cause: Cause) {
    self.field = CoreData.plain(field)
    self.cause = cause
  }

  package var description: String {
    switch cause {
    case .doesNotFit(let text, let type, let isNamed):
      let name = FieldInput.TypeName.allCases.first { $0.fieldType == type }?.rawValue ?? "bytes"
      let otherwise = isNamed || type == .asset ? "" : ", or name another type: \(field):string=…"
      return
        "\(field): '\(text.shortened(to: 60))' is not of type \(name). \(advice(on: type))\(otherwise)"
    case .notJSON(let error):
      return "\(field): this is not of type json, at \(error). Put text in double quotes."
    case .otherType(let found, let expected):
      return "\(field) holds \(expected), and this is \(found). Write a value of its type."
    case .unclearTime(let text, []):
      return "\(field): the clocks skip '\(text)' here. Write another time, or add an offset."
    case .unclearTime(let text, let moments):
      return
        "\(field): the clocks show '\(text)' twice here. Write '\(moments.joined(separator: "' or '"))'"
    case .emptyMember:
      return
        #"\#(field): a comma has no member beside it. Take it out, or write "" for an empty one."#
    case .openQuote:
      return
        #"\#(field): a quote must enclose a whole member, as in "a,b",c. Or write \#(field):json=[…]"#
    case .slip(let known):
      return
        "There is no field \(field). Did you mean \(known)? To add it all the same, name its type: \(field):string=…"
    case .placeholderSlip(let name, let known):
      return
        "\(field): there is no field {\(name)}, so nothing was written. Did you mean {\(known)}?"
    case .notInSchema(let type, let suggestion):
      return "\(type) has no field \(field).\(suggestion ?? "")"
    case .placeholderNotInSchema(let name, let type, let suggestion):
      return "\(field): \(type) has no field {\(name)}, so nothing was written.\(suggestion ?? "")"
    case .bookkeeping:
      return
        "\(field) is the app's own bookkeeping, and the app could not read the record afterwards. Leave it out."
    case .notUUID:
      return
        "\(field) holds a UUID, and the app could read nothing else there. Write one such as 123e4567-e89b-12d3-a456-426614174000."
    case .primaryKey:
      return
        "\(field) is the row's primary key, which must stay as it is in the record's name. Make a new record instead."
    case .parentKey:
      return
        "\(field) also names the record's parent, which ckbell cannot take away. Write another key."
    case .keyMissing: return "A new row needs its primary key. Add \(field)=…"
    case .recordName(let name):
      return "The app drops a row whose name is not KEY:TABLE. Name it \(name)"
    }
  }

  private func advice(on type: FieldType) -> String {
    switch type {
    case .int64: "Write a whole number of at most 18 digits"
    case .double: "Write a number such as 12.5"
    case .timestamp: "Write a date such as 2030-01-02 07:00"
    case .location: "Write LAT,LON, from -90 to 90 and from -180 to 180"
    case .asset: "It holds a file. Use: ckbell record save TYPE --name NAME \(field):asset=PATH"
    case .bytes: #"Write \#(field):json={"value":"BASE64","type":"BYTES"}"#
    case .reference: "Write a record's name"
    case .string: "Write text"
    }
  }
}
