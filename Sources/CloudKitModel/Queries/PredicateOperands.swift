/// One side of a comparison.
enum PredicateOperand {
  case key(QueryKey)
  case value(FieldValue)
  /// `self` or `allTokens`: every text field.
  case wholeRecord
  /// Words that must all occur.
  case tokens(String)
  case distance(QueryKey, from: FieldValue)
}

extension QueryKey {
  private static let metadataKeys: [String: QueryKey.SystemField] = [
    "recordID": .recordName, "recordID.recordName": .recordName,
    "creationDate": .createdTimestamp, "modificationDate": .modifiedTimestamp,
    "creatorUserRecordID": .createdUserRecordName,
    "lastModifiedUserRecordID": .modifiedUserRecordName,
  ]

  /// A field, or a part of the record's metadata under any of its names.
  package init(named name: String) {
    let system =
      Self.metadataKeys[name]
      ?? SystemField.allCases.first { $0.rawValue == name || $0.schemaName == name }
    self = system.map(QueryKey.system) ?? .field(name)
  }
}

extension PredicateParser {

  mutating func operand() throws(PredicateError) -> PredicateOperand {
    if take("SELF") || take("ALLTOKENS") { return .wholeRecord }
    if take("TOKENIZE:USING:") {
      try expect("(")
      let words = try text()
      try expect(",")
      _ = try text()
      try expect(")")
      return .tokens(words)
    }
    if take("DISTANCETOLOCATION:FROMLOCATION:") {
      try expect("(")
      let field = try key()
      try expect(",")
      let problem = unexpected("LOCATION(latitude, longitude)")
      guard let origin = try scalar(), origin.type == .location else { throw problem }
      try expect(")")
      return .distance(field, from: origin)
    }
    if current.spelling == "{" { return .value(try list()) }
    if let value = try scalar() { return .value(value) }
    return .key(try key())
  }

  private mutating func key() throws(PredicateError) -> QueryKey {
    guard case .word(let word) = current.kind else { throw unexpected("a field or a value") }
    let own = word.uppercased().hasPrefix("SELF.") ? String(word.dropFirst("SELF.".count)) : word
    let name = own.after(prefix: "#") ?? own
    let key = QueryKey(named: name)
    guard key != .field(name) || !name.isEmpty && !name.contains(where: ".:@#".contains) else {
      throw refusal(
        "\(dialect.subject) cannot follow the key path \(name). Compare a field of this record, "
          + "such as \(dialect.sampleComparison).")
    }
    advance()
    return key
  }

  private mutating func list() throws(PredicateError) -> FieldValue {
    let start = advance()
    var values: [FieldValue] = []
    repeat {
      guard let value = try scalar() else { throw unexpected("a value, with text in quotes") }
      values.append(value)
    } while take(",")
    try expect("}")
    if values.contains(where: { $0.type == .double }) {
      values = values.map { if case .int64(let whole) = $0 { .double(Double(whole)) } else { $0 } }
    }
    guard let type = values.first?.type, values.allSatisfy({ $0.type == type }) else {
      throw PredicateError(at: start.position, "This list mixes types. Use values of one type.")
    }
    return .list(type, values)
  }

  /// A single value, if one comes next.
  private mutating func scalar() throws(PredicateError) -> FieldValue? {
    if case .literal(let value) = current.kind {
      advance()
      return value
    }
    if take("TRUE") { return .int64(1) }
    if take("FALSE") { return .int64(0) }
    switch current.spelling {
    case "NIL": throw refusal("\(dialect.subject) cannot compare with nil. Compare with a value.")
    case "%", "$":
      throw refusal(
        "Nothing is substituted here. Write the value: 'text', a number, REFERENCE('name'), "
          + "DATE('2030-01-02T03:04:05Z') or LOCATION(latitude, longitude).")
    default: return try call()
    }
  }

  /// `REFERENCE(…)`, `DATE(…)` or `LOCATION(…)`. Without the parenthesis these are field names.
  private mutating func call() throws(PredicateError) -> FieldValue? {
    var ahead = self
    let name = ahead.advance()
    guard case .word = name.kind, ahead.take("(") else { return nil }
    let value: FieldValue
    switch name.spelling {
    case "REFERENCE": value = .reference(Reference(recordName: try ahead.text()))
    case "DATE":
      let problem = ahead.refusal("This is not a date. Write DATE('2030-01-02T03:04:05Z').")
      guard let moment = Timestamp(iso8601: try ahead.text()) else { throw problem }
      value = .timestamp(moment)
    case "LOCATION":
      let latitude = try ahead.number(in: -90...90, "a latitude from -90 to 90")
      try ahead.expect(",")
      let longitude = try ahead.number(in: -180...180, "a longitude from -180 to 180")
      value = .location(Location(latitude: latitude, longitude: longitude))
    case "NOW":
      throw refusal("now() would freeze when it is saved. Write DATE('2030-01-02T03:04:05Z').")
    default:
      throw refusal(
        "\(dialect.subject) has no function \(name.source). Use REFERENCE, DATE or LOCATION.")
    }
    try ahead.expect(")")
    self = ahead
    return value
  }

  private mutating func text() throws(PredicateError) -> String {
    guard case .literal(.string(let text)) = current.kind else { throw unexpected("quoted text") }
    advance()
    return text
  }

  mutating func number(in range: ClosedRange<Double>, _ wanted: String) throws(PredicateError)
    -> Double
  {
    guard case .literal(let value) = current.kind, value.type != .string,
      let number = value.bareValue.double, range.contains(number)
    else { throw unexpected(wanted) }
    advance()
    return number
  }
}
