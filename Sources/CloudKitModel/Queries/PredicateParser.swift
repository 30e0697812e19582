/// Reads the logic of a predicate: AND, OR, NOT and parentheses.
struct PredicateParser {
  let dialect: PredicateDialect
  private let tokens: [PredicateToken]
  private var index = 0
  private var depth = 0

  init(_ text: String, dialect: PredicateDialect) throws(PredicateError) {
    guard text.utf8.count <= RecordPredicate.sizeLimit else {
      throw PredicateError(at: 1, "The predicate passes the limit of 8 KiB. Shorten it.")
    }
    tokens = try PredicateToken.scan(text)
    self.dialect = dialect
  }

  var current: PredicateToken { tokens[index] }

  mutating func predicate() throws(PredicateError) -> Condition {
    let result = Condition(allOf: [try disjunction()])
    guard current.kind == .end else { throw unexpected("AND, or the end") }
    return result
  }

  private mutating func disjunction() throws(PredicateError) -> Condition {
    var alternatives = [try conjunction()]
    while take("OR") { alternatives.append(try conjunction()) }
    return Condition(anyOf: alternatives)
  }

  private mutating func conjunction() throws(PredicateError) -> Condition {
    var terms = [try term()]
    while take("AND") { terms.append(try term()) }
    if current.spelling == "OR", dialect == .cloudKit { throw refusalOfOr(after: terms) }
    let whole = Condition(allOf: terms)
    guard let filters = whole.necessaryFilters else { return .never }
    let alternatives = whole.conjuncts.filter { if case .filter = $0 { false } else { true } }
    return .all(Self.merged(filters).map(Condition.filter) + alternatives)
  }

  private mutating func term() throws(PredicateError) -> Condition {
    let start = current
    depth += 1
    defer { depth -= 1 }
    guard depth <= RecordPredicate.nestingLimit + 1 else {
      throw refusal("Predicate nesting passes the limit of 64. Remove some parentheses.")
    }
    if take("TRUEPREDICATE") { return .always }
    if take("FALSEPREDICATE") { return .never }
    if take("NOT") { return try negation(of: try term(), at: start.position) }
    guard take("(") else { return .all(try comparison().map(Condition.filter)) }
    let inner = try disjunction()
    try expect(")")
    return inner
  }

  /// A record that lacks a field passes no comparison on it, so a negation goes down to each comparison.
  private func negation(of condition: Condition, at position: Int) throws(PredicateError)
    -> Condition
  {
    var opposites: [Condition] = []
    switch condition {
    case .filter(var filter):
      guard let opposite = filter.comparator.negated else {
        throw PredicateError(
          at: position,
          "\(dialect.subject) cannot negate a token search or a distance. Say what should match instead."
        )
      }
      filter.comparator = opposite
      return .all([.filter(filter)])
    case .all(let parts):
      guard parts.count <= 1 || dialect != .cloudKit else {
        throw PredicateError(
          at: position,
          "\(dialect.subject) cannot negate AND or BETWEEN. Write one subscription for each negated part."
        )
      }
      for part in parts { opposites.append(try negation(of: part, at: position)) }
      return Condition(anyOf: opposites)
    case .any(let parts):
      for part in parts { opposites.append(try negation(of: part, at: position)) }
      return Condition(allOf: opposites)
    }
  }

  /// Searches for single words, joined by AND, are one search for all of them.
  private static func merged(_ filters: [QueryFilter]) -> [QueryFilter] {
    func isMergeable(_ filter: QueryFilter) -> Bool {
      filter.key == nil
        && (filter.comparator == .containsAllTokens
          || filter.value.string?.contains(where: \.isWhitespace) == false)
    }
    let words = filters.filter(isMergeable).compactMap(\.value.string)
    guard words.count > 1 else { return filters }
    return filters.filter { !isMergeable($0) }
      + [QueryFilter(nil, .containsAllTokens, .string(words.joined(separator: " ")))]
  }

  /// Suggests the user's own alternatives as a list, where they compare one field.
  private mutating func refusalOfOr(after terms: [Condition]) -> PredicateError {
    let position = current.position
    var alternatives = terms.suffix(1).map(Optional.some)
    while take("OR") { alternatives.append(try? term()) }
    let filters = alternatives.compactMap { $0?.filters.count == 1 ? $0?.filters.first : nil }
    let values = filters.compactMap { filter in
      filter.value.string.map { "'\($0.replacing("'", with: "\\'"))'" }
        ?? (filter.value.type == .timestamp ? nil : filter.value.bareValue.scalarText)
    }
    guard values.count == alternatives.count, case .field(let name) = filters.first?.key,
      filters.allSatisfy({ $0.key == .field(name) && $0.comparator == .equals })
    else {
      return PredicateError(
        at: position,
        "\(dialect.subject) has no OR. Write field IN {a, b}, or one subscription for each alternative."
      )
    }
    return PredicateError(
      at: position,
      "\(dialect.subject) has no OR. Write \(name) IN {\(values.joined(separator: ", "))}.")
  }

  // MARK: Tokens

  @discardableResult
  mutating func advance() -> PredicateToken {
    defer { index = min(index + 1, tokens.count - 1) }
    return current
  }

  mutating func take(_ spelling: String) -> Bool {
    guard current.spelling == spelling else { return false }
    advance()
    return true
  }

  mutating func expect(_ spelling: String) throws(PredicateError) {
    guard take(spelling) else { throw unexpected(spelling) }
  }

  func refusal(_ message: String) -> PredicateError {
    PredicateError(at: current.position, message)
  }

  func unexpected(_ wanted: String) -> PredicateError {
    let found = current.kind == .end ? "the predicate ends" : "found \(current.source)"
    return refusal("Expected \(wanted), but \(found).")
  }
}
