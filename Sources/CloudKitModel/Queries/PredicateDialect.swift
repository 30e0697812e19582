/// What a predicate is written for. The syntax is the same, but a refusal's words differ.
package enum PredicateDialect: Sendable {
  case cloudKit
  /// An ntfy topic, whose messages ckbell filters itself.
  case topic

  /// Starts a sentence such as "… has no OR".
  var subject: String {
    switch self {
    case .cloudKit: "CloudKit"
    case .topic: "A topic's predicate"
    }
  }

  /// The form that finds text whatever its case and accents.
  var textSearch: String {
    switch self {
    case .cloudKit: "self CONTAINS 'word'"
    case .topic: "message CONTAINS 'text'"
    }
  }

  var sampleComparison: String {
    switch self {
    case .cloudKit: "owner == REFERENCE('name')"
    case .topic: "priority >= 4"
    }
  }
}
