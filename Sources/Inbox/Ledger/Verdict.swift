import CloudKitModel

/// What a watch last knew about one record.
package struct LedgerEntry: Sendable, Equatable {
  package enum Standing: Int64, Sendable {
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
  package internal(set) var standing: Standing
  /// It is forgotten a month after it was written.
  package internal(set) var isShortLived: Bool = false
  var keepsCopy = false
  /// A fresh scan has begun, and has not shown the record yet.
  var isDoubted = false
  var version: Int64 = 0

  package var isGone: Bool { standing == .gone || standing == .reportedGone }
}

/// How a feed came to see a record.
package struct Circumstances: Sendable {
  /// How long the ledger remembers a sighting.
  package enum Memory: Sendable {
    /// Until the record's deletion, which the feed is sure to show.
    case lasting
    /// So for a record that matches. Any other is short-lived.
    case matchesLast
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
  /// The ledger follows, but no item is made, as for this device's own writes.
  package var isUnannounced: Bool = false
  /// The sender takes back what it sent, so the deletion's item gets no banner.
  package var isRetraction: Bool = false
  package var alert: Alert?
  /// By field: the records that the subscription's text refers to.
  package var references: [String: Record] = [:]

  package init() {}
}

/// What a sighting of a record means. This is where "nothing twice" and "nothing old" are decided.
enum Verdict: Equatable {
  /// An older state than the ledger's.
  case outdated
  /// The ledger follows, and nothing else happens.
  case uneventful
  /// Matches, and is as it was at the baseline.
  case existing
  case changed(ChangeReason)
  /// It no longer matches.
  case left

  init(
    seeing now: LedgerEntry, after before: LedgerEntry?, baseline: Timestamp,
    firesOn: Set<ChangeReason>, _ circumstances: Circumstances
  ) {
    if circumstances.mayLag, let seen = before?.modified, let modified = now.modified,
      modified < seen
    {
      self = .outdated
    } else if before?.tag == now.tag {
      self = .uneventful
    } else if now.standing == .unmatched {
      self = before?.standing == .matched ? .left : .uneventful
    } else if circumstances.mayPredateBaseline,
      (now.modified ?? now.created).map({ $0 < baseline }) ?? true
    {
      self = before == nil ? .existing : .uneventful
    } else {
      let reasons = Self.reasons(for: now, after: before, baseline: baseline)
      self = reasons.first(where: firesOn.contains).map(Verdict.changed) ?? .uneventful
    }
  }

  /// The reasons that apply, best first: a record may have been both created and edited unseen.
  private static func reasons(for now: LedgerEntry, after before: LedgerEntry?, baseline: Timestamp)
    -> [ChangeReason]
  {
    // A record that Core Data moves to a share's zone is created anew there, but is not new.
    let isKnown =
      before.map { !$0.isGone && ($0.created == now.created || $0.zone != now.zone) } ?? false
    guard !isKnown else { return [.updated] }
    guard let created = now.created, created != now.modified else { return [.created] }
    return created >= baseline ? [.created, .updated] : [.updated]
  }
}
