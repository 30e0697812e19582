/// What a predicate is written for. Only CloudKit lacks OR, and a refusal's words differ.
package enum PredicateDialect: Sendable {
  /// What the server evaluates.
  case cloudKit
  /// What ckbell evaluates on records.
  case local
  /// An ntfy topic, whose messages ckbell filters itself.
  case topic

  /// Starts a sentence such as "… has no OR".
  var subject: String {
    switch self {
    case .cloudKit: "CloudKit"
    case .local: "A predicate"
    case .topic: "A topic's predicate"
    }
  }

  /// The form that finds text whatever its case and accents.
  var textSearch: String {
    switch self {
    case .cloudKit: "self CONTAINS 'word'"
    case .local: "field CONTAINS 'text'"
    case .topic: "message CONTAINS 'text'"
    }
  }

  var sampleComparison: String {
    switch self {
    case .cloudKit, .local: "owner == REFERENCE('name')"
    case .topic: "priority >= 4"
    }
  }
}
