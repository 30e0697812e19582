import CloudKitModel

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
    if circumstances.mayLag, let before, now.isOlder(than: before) {
      self = .outdated
    } else if before?.tag == now.tag {
      self = .uneventful
    } else if now.state == .unmatched {
      self = before?.state == .matched ? .left : .uneventful
    } else if circumstances.mayPredateBaseline, !now.hasChanged(since: baseline) {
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
    if let before, !before.isGone {
      // A record that Core Data moves to a share's zone is created anew there, but is not new.
      let hasMoved = before.zone != now.zone
      if before.created == now.created || hasMoved { return [.updated] }
    }
    guard let created = now.created, created != now.modified else { return [.created] }
    return created >= baseline ? [.created, .updated] : [.updated]
  }
}
