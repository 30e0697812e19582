/// Why the value of a key can never work, although it is well written.
package struct KeyProblem: Sendable, Hashable, CustomStringConvertible {
  package let key: String
  package let reason: String
  /// The action that has the key, if it is not the subscription's own.
  package let action: String?

  package init(_ key: String, _ reason: String, ofAction action: String? = nil) {
    self.key = key
    self.reason = reason
    self.action = action
  }

  package var description: String { "\(action.map { "action " + $0 } ?? key): \(reason)" }
}

/// Such a problem, with the heading of its section.
package struct SectionProblem: Sendable, Hashable, CustomStringConvertible {
  package let section: String
  package let problem: KeyProblem

  package var description: String { "\(section) \(problem)" }
}

extension SubscriptionSettings {
  package var placedProblems: [SectionProblem] {
    problems.map { SectionProblem(section: "[subscription \(name)]", problem: $0) }
  }
}
