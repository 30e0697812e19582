import CloudKitModel

/// Which items to list. Its conditions combine.
package struct ItemFilter: Sendable, Equatable {
  package var includesRead: Bool
  package var account: String?
  package var subscription: String?
  package var summary: String?
  /// The earliest time of the change.
  package var since: Timestamp?
  /// Words that must all occur.
  package var search: String?
  package var isOldestFirst: Bool = false

  package init(includesRead: Bool) { self.includesRead = includesRead }
}
