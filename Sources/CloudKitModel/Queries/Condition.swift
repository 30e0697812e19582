/// A predicate as ckbell itself evaluates it: CloudKit's forms, and also `OR`, `CONTAINS` on text and encrypted fields.
package enum Condition: Sendable, Hashable {
  case filter(QueryFilter)
  case all([Condition])
  case any([Condition])

  package static var always: Condition { .all([]) }
  package static var never: Condition { .any([]) }

  package init(parsing text: String, for dialect: PredicateDialect = .local) throws(PredicateError)
  {
    var parser = try PredicateParser(text, dialect: dialect)
    self = try parser.predicate()
  }

  /// What is allowed in the predicate `text`, and probably not meant.
  package static func remarks(on text: String) -> [String] {
    // A text that is no predicate gets an error instead.
    let tokens = (try? PredicateToken.scan(text)) ?? []
    return tokens.indices.dropFirst(2).dropLast().compactMap { index in
      guard tokens[index - 2].spelling == ")", ["<", "<="].contains(tokens[index - 1].spelling),
        index >= 3, tokens[index - 3].spelling == ")",
        !["M", "KM"].contains(tokens[index + 1].spelling),
        case .literal(let value) = tokens[index].kind, value.bareValue.double ?? 0 >= 1000
      else { return nil }
      return
        "\(tokens[index].source) is taken for kilometres. For metres, write \(tokens[index].source) m."
    }
  }

  /// Flattened, so that equal predicates are equal values.
  package init(allOf parts: [Condition]) {
    self = parts.contains(.never) ? .never : .all(parts.flatMap(\.conjuncts))
  }

  package init(anyOf parts: [Condition]) {
    let alternatives = parts.filter { $0 != .never }
    if alternatives.contains(.always) {
      self = .always
    } else {
      self = alternatives.count == 1 ? alternatives[0] : .any(alternatives)
    }
  }

  /// The parts that must all hold.
  package var conjuncts: [Condition] { if case .all(let parts) = self { parts } else { [self] } }

  /// The filters that every match passes. Leaving the rest out only widens it. `nil` when nothing can match.
  package var necessaryFilters: [QueryFilter]? {
    self == .never
      ? nil : conjuncts.compactMap { if case .filter(let filter) = $0 { filter } else { nil } }
  }

  package var hasAlternatives: Bool { necessaryFilters.map { $0.count < conjuncts.count } ?? false }

  /// Every comparison in it.
  package var filters: [QueryFilter] {
    switch self {
    case .filter(let filter): [filter]
    case .all(let parts), .any(let parts): parts.flatMap(\.filters)
    }
  }

  package func mappingFilters(_ transform: (QueryFilter) -> QueryFilter) -> Condition {
    switch self {
    case .filter(let filter): .filter(transform(filter))
    case .all(let parts): .all(parts.map { $0.mappingFilters(transform) })
    case .any(let parts): .any(parts.map { $0.mappingFilters(transform) })
    }
  }

  package func matches(_ record: Record, folding fold: TextFolding) -> Bool {
    switch self {
    case .filter(let filter): Self.holds(filter, for: record, folding: fold)
    case .all(let parts): parts.allSatisfy { $0.matches(record, folding: fold) }
    case .any(let parts): parts.contains { $0.matches(record, folding: fold) }
    }
  }

  private static func holds(_ filter: QueryFilter, for record: Record, folding fold: TextFolding)
    -> Bool
  {
    guard let key = filter.key else {
      var readable = record
      readable.encryptedFields = []
      return filter.matches(readable, folding: fold)
    }
    guard filter.mayFindPartOfText, let part = filter.value.string,
      let text = key.value(in: record)?.string
    else { return filter.matches(record, folding: fold) }
    return (part.isEmpty || fold(text).utf8.firstRange(of: fold(part).utf8) != nil)
      == (filter.comparator == .listContains)
  }
}

extension Condition: JSONRepresentable {
  /// One without alternatives is its list of filters, as stored fingerprints have it.
  package var json: JSON { self == .never ? .null : .array(conjuncts.map(\.partJSON)) }

  package init(json: JSON) {
    guard let parts = json.array else {
      self = .never
      return
    }
    self.init(
      allOf: parts.map {
        QueryFilter(json: $0).map(Condition.filter)
          ?? .any($0["any"].elements.map(Condition.init(json:)))
      })
  }

  private var partJSON: JSON {
    switch self {
    case .filter(let filter): filter.json
    case .any(let parts): ["any": parts]
    case .all: ["any": [self]]
    }
  }
}

extension QueryFilter {
  /// `CONTAINS` with text, which on a text field means what the server cannot evaluate.
  package var mayFindPartOfText: Bool {
    (comparator == .listContains || comparator == .notListContains) && value.type == .string
  }
}
