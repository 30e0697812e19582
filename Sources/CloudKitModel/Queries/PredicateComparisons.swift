/// Turns one comparison into the filters that mean the same.
extension PredicateParser {
  private static let mirrored: [String: String] = ["<": ">", "<=": ">=", ">": "<", ">=": "<="]
  private static let listOperators: Set<String> = ["IN", "CONTAINS", "BEGINSWITH", "BETWEEN"]

  mutating func comparison() throws(PredicateError) -> [QueryFilter] {
    if current.spelling == "ALL" || current.spelling == "NONE" {
      throw refusal(
        "\(dialect.subject) has no \(current.source). Write list CONTAINS a AND list CONTAINS b, "
          + "or NOT (ANY list IN {a, b}).")
    }
    let isAny = take("ANY")
    let left = try operand()
    if case .distance(let key, let origin) = left { return [try nearness(of: key, to: origin)] }
    if take("TOKENMATCHES") { return [try tokenMatch(on: left)] }
    let position = current.position
    let name = try operatorName()
    let right = try operand()
    guard let filters = Self.filters(isAny: isAny, left, name, right) else {
      throw PredicateError(at: position, advice(left, name, right))
    }
    return filters.map(Self.withSystemFieldTypes)
  }

  private mutating func operatorName() throws(PredicateError) -> String {
    let name = current.spelling ?? ""
    if ["ENDSWITH", "LIKE", "MATCHES"].contains(name) {
      throw refusal(
        "\(dialect.subject) has no \(name). Use BEGINSWITH 'text', or \(dialect.textSearch).")
    }
    if name == "NOT" { throw refusal("NOT goes first. Write NOT (field IN {a, b}).") }
    guard QueryFilter.Comparator(symbol: name) != nil || Self.listOperators.contains(name) else {
      throw unexpected("an operator such as ==, <, IN, BEGINSWITH or CONTAINS")
    }
    advance()
    if current.spelling == "[" {
      throw refusal(
        "\(dialect.subject) has nothing like [cd]. Remove the modifier, or write \(dialect.textSearch), "
          + "which ignores case and accents.")
    }
    return name
  }

  private static func filters(
    isAny: Bool, _ left: PredicateOperand, _ name: String, _ right: PredicateOperand
  ) -> [QueryFilter]? {
    func one(_ key: QueryKey?, _ comparator: QueryFilter.Comparator, _ value: FieldValue)
      -> [QueryFilter]
    {
      [QueryFilter(key, comparator, value)]
    }
    switch (isAny, left, name, right) {
    case (false, .wholeRecord, "CONTAINS", .value(.string(let words))):
      return one(nil, .containsAnyTokens, .string(words))
    case (false, .wholeRecord, "CONTAINS", .tokens(let words)),
      (false, .tokens(let words), "IN", .wholeRecord):
      return one(nil, .containsAllTokens, .string(words))
    case (false, .key(let key), "CONTAINS", .tokens(let words)):
      return one(key, .containsAllTokens, .string(words))
    case (false, .key(let key), "BETWEEN", .value(.list(_, let ends))) where ends.count == 2:
      return one(key, .greaterThanOrEquals, ends[0]) + one(key, .lessThanOrEquals, ends[1])
    case (_, .key(.field(let field)), "BEGINSWITH", .value(.string(let prefix))):
      return one(.field(field), isAny ? .listMemberBeginsWith : .beginsWith, .string(prefix))
    case (_, .key(let key), "IN", .value(let list)) where list.type == nil:
      return one(key, isAny ? .listContainsAny : .isIn, list)
    case (true, .value(let list), "==", .key(let key)) where list.type == nil,
      (false, .value(let list), "CONTAINS", .key(let key)) where list.type == nil:
      return one(key, .isIn, list)
    case (true, .value(let list), "IN", .key(let key)) where list.type == nil:
      return one(key, .listContainsAny, list)
    case (false, .key(let key), "CONTAINS", .value(let member)) where member.type != nil,
      (false, .value(let member), "IN", .key(let key)) where member.type != nil,
      (true, .key(let key), "==", .value(let member)) where member.type != nil:
      return one(key, .listContains, member)
    case (false, .key(let key), _, .value(let value)) where value.type != nil:
      return QueryFilter.Comparator(symbol: name).map { one(key, $0, value) }
    case (false, .value(let value), _, .key(let key)) where value.type != nil:
      return QueryFilter.Comparator(symbol: mirrored[name] ?? name).map { one(key, $0, value) }
    default: return nil
    }
  }

  private func advice(_ left: PredicateOperand, _ name: String, _ right: PredicateOperand)
    -> String
  {
    switch (left, name, right) {
    case (.key, _, .key(let key)):
      "\(dialect.subject) cannot compare two fields. For text, write '\(key.schemaName)' in quotes."
    case (.value, _, .value): "One side must be a field. Write its name without quotes."
    case (.wholeRecord, _, _): "self only searches for words. Write self CONTAINS 'word'."
    case (_, "BETWEEN", _): "BETWEEN takes two ends. Write field BETWEEN {1, 9}."
    case (_, "BEGINSWITH", _):
      "BEGINSWITH takes a text field and text. Write field BEGINSWITH 'text'."
    default:
      "\(dialect.subject) has no such comparison. For lists, write field IN {a, b}, list CONTAINS a "
        + "or ANY list IN {a, b}."
    }
  }

  /// A radius with no unit is in kilometres, as in Apple's example. The wire takes metres.
  private mutating func nearness(of key: QueryKey, to origin: FieldValue) throws(PredicateError)
    -> QueryFilter
  {
    guard take("<") || take("<=") else {
      throw refusal(
        "\(dialect.subject) only finds what is nearer than a distance. Write < and kilometres.")
    }
    let written = current
    let number = try number(in: 0...1e12, "a distance, such as 500 m or 10 km")
    if take("M") { return QueryFilter(key, .near, origin, distance: number) }
    guard take("KM") || number <= 20_000 else {
      var error = PredicateError(
        at: written.position,
        "A bare number is kilometres, and no place is that far. For metres, write \(written.source) m."
      )
      error.isImpossibleDistance = true
      throw error
    }
    return QueryFilter(key, .near, origin, distance: number * 1000)
  }

  /// `allTokens TOKENMATCHES[cdl] 'a b'`, the native spelling of a search for all words.
  private mutating func tokenMatch(on left: PredicateOperand) throws(PredicateError) -> QueryFilter
  {
    if take("[") {
      advance()
      try expect("]")
    }
    let problem = refusal("Write allTokens TOKENMATCHES 'some words'.")
    guard case .wholeRecord = left, case .value(.string(let words)) = try operand() else {
      throw problem
    }
    return QueryFilter(nil, .containsAllTokens, .string(words))
  }

  /// The server wants record names shaped as references.
  private static func withSystemFieldTypes(_ filter: QueryFilter) -> QueryFilter {
    guard case .system(let field) = filter.key, field != .createdTimestamp,
      field != .modifiedTimestamp
    else { return filter }
    func reference(_ value: FieldValue) -> FieldValue {
      value.string.map { .reference(Reference(recordName: $0)) } ?? value
    }
    var result = filter
    if case .list(.string, let names) = filter.value {
      result.value = .list(.reference, names.map(reference))
    } else {
      result.value = reference(filter.value)
    }
    return result
  }
}
