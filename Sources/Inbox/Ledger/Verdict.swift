import CloudKitModel
import Diagnostics

/// What a sighting of a record means. This is where "nothing twice" and "nothing old" are decided.
enum Verdict: Equatable {
  /// An older state than the ledger's.
  case outdated
  /// The very state that the ledger has.
  case seen
  case unmatched
  /// A change that the subscription does not ask for, or from before its baseline.
  case unwanted
  /// An edit of none but the fields that the subscription ignores.
  case ignoredEdit
  /// This device made the change.
  case ownWrite

  /// Matches, and is as it was at the baseline.
  case existing
  case changed(ChangeReason)
  /// It no longer matches.
  case left

  init(
    seeing now: LedgerEntry, after before: LedgerEntry?, baseline: Timestamp,
    firesOn: Set<ChangeReason>, _ context: SightingContext
  ) {
    if context.mayLag, let before, now.isOlder(than: before) {
      self = .outdated
    } else if before?.tag == now.tag {
      // Only an edit of the predicate makes the same version match.
      self = before?.state == .unmatched && now.state == .matched ? .existing : .seen
    } else if now.state == .unmatched {
      self = before?.state == .matched ? .left : .unmatched
    } else if context.mayPredateBaseline, !now.hasChanged(since: baseline) {
      self = before == nil ? .existing : .unwanted
    } else if context.isOwnWrite {
      self = .ownWrite
    } else {
      let reasons = Self.reasons(for: now, after: before, baseline: baseline)
      self = reasons.first(where: firesOn.contains).map(Verdict.changed) ?? .unwanted
    }
  }

  /// For a deletion.
  ///
  /// - Parameter didMatch: Whether the record is known to have matched.
  init(deletionOfMatch didMatch: Bool, firesOn: Set<ChangeReason>, _ context: SightingContext) {
    if !didMatch {
      self = .unmatched
    } else if context.isOwnWrite {
      self = .ownWrite
    } else {
      self =
        firesOn.contains(.deleted) && !context.predatesBaseline
        ? .changed(.deleted) : .unwanted
    }
  }

  /// Why no item is made, for the log; `nil` if one is.
  var dismissal: (outcome: Event.Outcome, reason: String)? {
    switch self {
    case .changed: nil
    case .outdated: (.duplicate, "a later version has been seen")
    case .seen: (.duplicate, "this version has been seen")
    case .unmatched: (.noMatch, "it does not match the predicate")
    case .left: (.noMatch, "it no longer matches the predicate")
    case .unwanted: (.ignored, "fires-on does not ask for this change")
    case .ignoredEdit: (.ignored, "only fields in ignore-fields changed")
    case .existing: (.ignored, "it is older than the subscription")
    case .ownWrite: (.ownWrite, "this device wrote it")
    }
  }

  /// The reasons that apply, best first: a record may have been both created and edited unseen.
  private static func reasons(for now: LedgerEntry, after before: LedgerEntry?, baseline: Timestamp)
    -> [ChangeReason]
  {
    if let before, !before.isGone {
      // A record that Core Data moves to a share's zone is created anew there, but is not new.
      let hasMoved = before.zone != now.zone
      if before.created == now.created || hasMoved { return [.updated] }
    }
    guard let created = now.created, created != now.modified else { return [.created] }
    return created >= baseline ? [.created, .updated] : [.updated]
  }
}
