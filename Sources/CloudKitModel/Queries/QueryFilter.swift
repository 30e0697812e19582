/// One condition of a query.
public struct QueryFilter: Sendable, Hashable, JSONRepresentable {
  public enum Comparator: String, Sendable, CaseIterable, JSONRepresentable {
    case equals = "EQUALS"
    case notEquals = "NOT_EQUALS"
    case lessThan = "LESS_THAN"
    case lessThanOrEquals = "LESS_THAN_OR_EQUALS"
    case greaterThan = "GREATER_THAN"
    case greaterThanOrEquals = "GREATER_THAN_OR_EQUALS"
    case isIn = "IN"
    case notIn = "NOT_IN"
    case beginsWith = "BEGINS_WITH"
    case notBeginsWith = "NOT_BEGINS_WITH"
    case near = "NEAR"
    case containsAllTokens = "CONTAINS_ALL_TOKENS"
    case containsAnyTokens = "CONTAINS_ANY_TOKENS"
    case listContains = "LIST_CONTAINS"
    case notListContains = "NOT_LIST_CONTAINS"
    case listContainsAny = "LIST_CONTAINS_ANY"
    case notListContainsAny = "NOT_LIST_CONTAINS_ANY"
    case listContainsAll = "LIST_CONTAINS_ALL"
    case notListContainsAll = "NOT_LIST_CONTAINS_ALL"
    case listMemberBeginsWith = "LIST_MEMBER_BEGINS_WITH"
    case notListMemberBeginsWith = "NOT_LIST_MEMBER_BEGINS_WITH"

    /// The opposite comparator. Distances and token searches have none.
    public var negated: Comparator? {
      switch self {
      case .lessThan: .greaterThanOrEquals
      case .lessThanOrEquals: .greaterThan
      case .greaterThan: .lessThanOrEquals
      case .greaterThanOrEquals: .lessThan
      default: Comparator(rawValue: rawValue.after(prefix: "NOT_") ?? "NOT_" + rawValue)
      }
    }

    public var searchesTokens: Bool { self == .containsAllTokens || self == .containsAnyTokens }
  }

  /// `nil` in a token search over every text field.
  public var key: QueryKey?
  public var comparator: Comparator
  public var value: FieldValue
  /// In metres, for ``Comparator/near``.
  public var distance: Double?

  public init(
    _ key: QueryKey?, _ comparator: Comparator, _ value: FieldValue, distance: Double? = nil
  ) {
    self.key = key
    self.comparator = comparator
    self.value = value
    self.distance = distance
  }

  public init?(json: JSON) {
    let key = QueryKey(in: json)
    guard let comparator = Comparator(named: json["comparator"]),
      key != nil || comparator.searchesTokens, json["fieldValue"]["value"].present != nil
    else { return nil }
    self.init(
      key, comparator, FieldValue(json: json["fieldValue"]), distance: json["distance"].double)
  }

  public var json: JSON {
    let condition: JSON = ["comparator": comparator, "fieldValue": value, "distance": distance]
    return key?.added(to: condition) ?? condition
  }
}
