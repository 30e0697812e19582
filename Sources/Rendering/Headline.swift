import CloudKitModel

/// What a record is about.
package enum Headline {
  private struct Field {
    let name: String
    let value: FieldValue
    let role: FieldRole

    var text: String { value.readableText.trimmed }
  }

  /// ``text(about:)``, in one short line.
  package static func line(about record: Record) -> String? {
    text(about: record)?.oneLine(limit: 200)
  }

  /// The record's best text, or else the few values that say most, with their names.
  package static func text(about record: Record) -> String? {
    let fields = rankedFields(of: record)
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
    rankedFields(of: record).first.flatMap { $0.role <= .text ? $0.name : nil }
  }

  /// Among texts whose names say nothing, the longest comes first.
  private static func rankedFields(of record: Record) -> [Field] {
    func weight(_ field: Field) -> Int {
      field.role == .text ? -(field.value.string?.utf8.count ?? 0) : 0
    }
    return record.displayFields.map {
      Field(name: $0, value: $1, role: FieldRole(name: $0, value: $1))
    }
    .sorted { ($0.role, weight($0)) < ($1.role, weight($1)) }
  }
}

extension String {
  /// With each run of white space as one space.
  package func oneLine(limit: Int) -> String {
    shortened(to: limit * 4).split(whereSeparator: \.isWhitespace).joined(separator: " ").shortened(
      to: limit)
  }
}
