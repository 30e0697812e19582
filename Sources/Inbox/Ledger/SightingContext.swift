import CloudKitModel

/// How a feed came to see a record.
package struct SightingContext: Sendable {
  /// How long the ledger remembers a sighting.
  package enum Memory: Sendable {
    /// Until the record's deletion, which the feed is sure to show.
    case lasting
    /// Lasting for a record that matches, and short-lived for any other.
    case matchesLast
    /// For a month.
    case shortLived
  }

  package var memory: Memory = .lasting
  /// When a deletion was made, where the feed knows that.
  package var time: Timestamp?
  /// The change was made while the agent was down or offline.
  package var isMissed: Bool = false
  /// The record may be untouched since before the baseline, as in a first scan.
  package var mayPredateBaseline: Bool = false
  /// The source trails writes, so it may show a state older than one already seen.
  package var mayLag: Bool = false
  /// This device made the change, so the ledger follows and no item is made.
  package var isOwnWrite: Bool = false
  /// A deletion is known to be older than the baseline.
  package var predatesBaseline: Bool = false
  /// A push named the record, so the log says what became of it even if nothing is new.
  package var wasPushed: Bool = false
  /// The sender takes back what it sent, so the deletion's item gets no banner.
  package var isRetraction: Bool = false
  package var alert: Alert?
  /// By field: the records that the subscription's text refers to.
  package var references: [String: Record] = [:]
  /// The name under which whoever made the change takes part in the record's share.
  package var participant: String?

  package init() {}
}
