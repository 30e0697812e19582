import CloudKitModel

/// What a record is about.
package enum Headline {
  struct Field {
    let name: String
    let value: FieldValue
    let role: FieldRole
    /// It is a member of the JSON in one of the record's fields.
    var isNested = false

    var text: String { value.readableText.trimmed }
  }

  /// ``text(about:)``, in one short line.
  package static func line(about record: Record) -> String? {
    text(about: record)?.oneLine(limit: 200)
  }

  /// The record's best text, or else the few values that say most, with their names.
  package static func text(about record: Record) -> String? {
    text(among: rankedFields(of: record))
  }

  static func text(among fields: [Field]) -> String? {
    guard let best = fields.first else { return nil }
    guard best.role <= .text else {
      let telling = fields.filter { $0.role <= max(best.role, .measure) }.prefix(3)
      guard best.role < .machinery else { return nil }
      return telling.map { "\($0.name): \($0.text.oneLine(limit: 80))" }.joined(separator: ", ")
    }
    func text(ofAny names: String...) -> String? {
      fields.first { $0.role <= .label && names.contains(FieldRole.words(of: $0.name).joined()) }?
        .text
    }
    if let given = text(ofAny: "firstname", "givenname"),
      let family = text(ofAny: "lastname", "familyname"),
      [given, family].contains(best.text)
    {
      return "\(given) \(family)"
    }
    return text(ofAny: "sender", "sendername").map { "\($0.oneLine(limit: 40)): \(best.text)" }
      ?? best.text
  }

  /// The display name of the field whose text is the headline, if one is.
  package static func field(of record: Record) -> String? {
    rankedFields(of: record).first.flatMap { $0.role <= .text && !$0.isNested ? $0.name : nil }
  }

  /// Among texts whose names say nothing, the longest comes first.
  static func rankedFields(of record: Record) -> [Field] {
    func weight(_ field: Field) -> Int {
      field.role == .text ? -(field.value.string?.utf8.count ?? 0) : 0
    }
    let own = record.displayFields.map {
      Field(name: $0, value: $1, role: FieldRole(name: $0, value: $1))
    }
    let nested = own.filter { $0.role != .secret }.flatMap {
      $0.value.heldObject.map { fields(in: $0, depth: 2) } ?? []
    }
    return (own + nested).sorted { ($0.role, weight($0)) < ($1.role, weight($1)) }
  }

  /// Only texts that are named as a title or a body, since the rest of an app's JSON is for the app.
  private static func fields(in object: [String: JSON], depth: Int) -> [Field] {
    object.sorted { $0.key < $1.key }.flatMap { name, member -> [Field] in
      guard FieldRole(name: name, value: .string("x")) != .secret else { return [] }
      if let inner = member.object, depth > 1 { return fields(in: inner, depth: depth - 1) }
      guard let value = member.string.map(FieldValue.string),
        case .namedText = FieldRole(name: name, value: value)
      else { return [] }
      return [
        Field(name: name, value: value, role: FieldRole(name: name, value: value), isNested: true)
      ]
    }
  }
}

extension FieldValue {
  /// The JSON object that it holds, as text or as bytes.
  var heldObject: [String: JSON]? {
    switch self {
    case .bytes(let bytes): JSON(encodedIn: bytes)?.object
    case .string(let text) where text.utf8.first == UInt8(ascii: "{"):
      JSON(encodedIn: Array(text.utf8))?.object
    default: nil
    }
  }
}

extension String {
  /// With each run of white space as one space.
  package func oneLine(limit: Int) -> String {
    shortened(to: limit * 4).split(whereSeparator: \.isWhitespace).joined(separator: " ").shortened(
      to: limit)
  }
}
