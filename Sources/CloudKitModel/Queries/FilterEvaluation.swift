import Glibc

/// Removes case and accents for a token search. FoundationEssentials has no such function.
public typealias TextFolding = (String) -> String

extension QueryFilter {
  /// Whether `record` passes. A record without the field is in no index, so it passes no filter
  /// on that field, not even a negated one.
  public func matches(_ record: Record, folding fold: TextFolding) -> Bool {
    guard let key else {
      let searchable = record.fields.filter { !record.encryptedFields.contains($0.key) }
      return containsTokens(in: searchable.values.flatMap(\.members), folding: fold)
    }
    return key.value(in: record).map { holds(comparator, for: $0, folding: fold) } ?? false
  }

  private func holds(_ comparator: Comparator, for actual: FieldValue, folding fold: TextFolding)
    -> Bool
  {
    switch comparator {
    case .equals: actual.isEqual(to: value)
    case .lessThan: actual.order(relativeTo: value).map { $0 < 0 } ?? false
    case .lessThanOrEquals: actual.order(relativeTo: value).map { $0 <= 0 } ?? false
    case .greaterThan: actual.order(relativeTo: value).map { $0 > 0 } ?? false
    case .greaterThanOrEquals: actual.order(relativeTo: value).map { $0 >= 0 } ?? false
    case .isIn: value.members.contains(where: actual.isEqual)
    case .beginsWith: actual.begins(with: value)
    case .near: actual.distance(to: value).map { $0 <= distance ?? .infinity } ?? false
    case .containsAllTokens, .containsAnyTokens: containsTokens(in: actual.members, folding: fold)
    case .listContains, .listContainsAny: value.members.contains(where: actual.listContains)
    case .listContainsAll: value.members.allSatisfy(actual.listContains)
    case .listMemberBeginsWith: actual.members.contains { $0.begins(with: value) }
    case .notEquals, .notIn, .notBeginsWith, .notListContains, .notListContainsAny,
      .notListContainsAll, .notListMemberBeginsWith:
      comparator.negated.map { !holds($0, for: actual, folding: fold) } ?? false
    }
  }

  private static let stopWords: Set<Substring> = [
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "in", "is", "it", "of", "on", "or",
    "the", "to", "with",
  ]

  private func containsTokens(in values: [FieldValue], folding fold: TextFolding) -> Bool {
    func tokens(_ values: [FieldValue]) -> Set<Substring> {
      Set(values.compactMap(\.string).flatMap { fold($0).split { !$0.isLetter && !$0.isNumber } })
    }
    let wanted = tokens(value.members).subtracting(Self.stopWords)
    return comparator == .containsAllTokens
      ? !wanted.isEmpty && wanted.isSubset(of: tokens(values))
      : !wanted.isDisjoint(with: tokens(values))
  }
}

extension FieldValue {
  /// Negative, zero or positive; `nil` when the two have no order.
  package func order(relativeTo other: FieldValue) -> Int? {
    func compare<Value: Comparable>(_ left: Value, _ right: Value) -> Int {
      left < right ? -1 : left == right ? 0 : 1
    }
    return switch (self, other) {
    case (.string(let left), .string(let right)): compare(left, right)
    case (.int64(let left), .int64(let right)): compare(left, right)
    case (.double(let left), .double(let right)): compare(left, right)
    case (.int64(let left), .double(let right)): compare(Double(left), right)
    case (.double(let left), .int64(let right)): compare(left, Double(right))
    case (.timestamp(let left), .timestamp(let right)): compare(left, right)
    case (.timestamp(let left), .int64(let right)): compare(left.milliseconds, right)
    case (.reference(let left), .reference(let right)): compare(left.recordName, right.recordName)
    default: nil
    }
  }

  /// In metres along the Earth's surface; `nil` unless both are locations.
  package func distance(to other: FieldValue) -> Double? {
    guard case .location(let here) = self, case .location(let there) = other else { return nil }
    func radians(_ degrees: Double) -> Double { degrees * .pi / 180 }
    func haversine(_ degrees: Double) -> Double { (1 - cos(radians(degrees))) / 2 }
    let arc =
      haversine(there.latitude - here.latitude)
      + cos(radians(here.latitude)) * cos(radians(there.latitude))
      * haversine(there.longitude - here.longitude)
    return 2 * 6_371_000 * asin(min(max(arc, 0), 1).squareRoot())
  }

  fileprivate func isEqual(to other: FieldValue) -> Bool {
    order(relativeTo: other) == 0 || distance(to: other) == 0 || self == other
  }

  fileprivate func listContains(_ member: FieldValue) -> Bool {
    if case .list(_, let values) = self { values.contains(where: member.isEqual) } else { false }
  }

  fileprivate func begins(with prefix: FieldValue) -> Bool {
    guard let string, let prefix = prefix.string else { return false }
    return string.unicodeScalars.starts(with: prefix.unicodeScalars)
  }
}
