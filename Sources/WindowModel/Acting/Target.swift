import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// The records that an action is for, as they were shown when the user chose it.
package struct Target: Sendable, Equatable {
  struct Member: Sendable, Equatable {
    var id: String
    let recordKey: String
    let title: String
    var changeTag: String?
  }

  let account: String
  var members: [Member]
  package internal(set) var offers: [ActionOffer]

  var recordKey: String { members.map(\.recordKey).sorted().joined(separator: " ") }

  package func draft(_ purpose: Drafts.Key.Purpose) -> Drafts.Key {
    Drafts.Key(
      account: account, recordKey: recordKey, purpose: purpose,
      itemID: members.count == 1 ? members[0].id : nil)
  }
}

/// An action on several records, and how it has gone for each.
package struct Batch: Sendable, Equatable {
  package struct Outcome: Sendable, Equatable {
    package let title: String
    /// `nil` if it went well.
    package let failure: String?

    package var sentence: String {
      failure.map { "\(title): \($0)" } ?? localized("{title}: done", ["title": title])
    }
  }

  package let label: String
  package let total: Int
  package internal(set) var outcomes: [Outcome] = []
  package internal(set) var isRunning: Bool = true

  /// Of a long one, only the first failures.
  package var shownOutcomes: [Outcome] {
    total <= 20 ? outcomes : Array(outcomes.lazy.filter { $0.failure != nil }.prefix(20))
  }
}
