import CloudKitModel

/// What a watch last knew about one record.
package struct LedgerEntry: Sendable, Equatable {
  package enum State: Int64, Sendable {
    case unmatched, matched
    /// Deleted, with no sign so far that it matched.
    case gone
    /// Deleted, and dealt with.
    case reportedGone
  }

  var zone: String
  var type: String?
  package internal(set) var tag: String
  var created: Timestamp?
  package internal(set) var modified: Timestamp?
  package internal(set) var state: State
  /// It is forgotten a month after it was written.
  package internal(set) var isShortLived: Bool = false
  var keepsCopy = false
  /// A fresh scan has begun, and has not shown the record yet.
  package internal(set) var isDoubted: Bool = false
  var version: Int64 = 0

  package var isGone: Bool { state == .gone || state == .reportedGone }

  /// Whether this tells of the end of that very record, and not of an earlier one of its name.
  package func knowsDeletion(of record: Record?) -> Bool {
    isGone && (created == nil || created == record?.created?.time)
  }

  /// False when either time is unknown.
  func isOlder(than other: LedgerEntry) -> Bool {
    guard let modified, let otherModified = other.modified else { return false }
    return modified < otherModified
  }

  /// False when the server gave no time.
  func hasChanged(since time: Timestamp) -> Bool {
    guard let latest = modified ?? created else { return false }
    return latest >= time
  }
}
