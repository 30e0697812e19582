extension QueryFilter.Comparator {
  private static let symbols: [Self: String] = [
    .equals: "==", .notEquals: "!=", .lessThan: "<", .lessThanOrEquals: "<=", .greaterThan: ">",
    .greaterThanOrEquals: ">=",
  ]

  init?(symbol: String) {
    guard let entry = Self.symbols.first(where: { $0.value == symbol }) else { return nil }
    self = entry.key
  }

  /// The operator in a predicate, such as `<=`; `nil` for those that are written as words.
  package var symbol: String? { Self.symbols[self] }

  package var isRange: Bool {
    [.lessThan, .lessThanOrEquals, .greaterThan, .greaterThanOrEquals].contains(self)
  }

  /// Whether the field that it tests must be a list.
  package var isForLists: Bool { rawValue.contains("LIST_") }

  package var isNegation: Bool { rawValue.hasPrefix("NOT_") }
}
