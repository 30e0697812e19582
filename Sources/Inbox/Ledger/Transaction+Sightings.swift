import CloudKitModel
import Configuration
import Diagnostics
import Platform
import Rendering

/// How feeds report what they see.
extension Transaction {
  /// A record exists in this state. Returns the reason if that made an item.
  @discardableResult
  package func saw(
    _ record: Record, at address: RecordAddress, for watch: Watch, _ context: SightingContext
  ) throws -> ChangeReason? {
    let before = try rows.entry(at: address, of: watch)
    if before == nil {
      guard watch.source.hasType(of: record), try exists(watch) else { return nil }
    }
    let matches = watch.source.matches(record)
    var now = LedgerEntry(
      zone: address.zone.key, type: record.type, tag: record.version, created: record.created?.time,
      modified: record.modified?.time, state: matches ? .matched : .unmatched)
    now.isShortLived =
      switch context.memory {
      case .lasting: false
      case .matchesLast: !matches
      case .shortLived: !(matches && watch.keepsRecords)
      }
    now.keepsCopy =
      matches && (watch.readsFor.contains(.deleted) || watch.settings.comparesVersions)
    var verdict = Verdict(
      seeing: now, after: before, baseline: watch.baseline, firesOn: watch.settings.firesOn,
      context)
    if case .changed = verdict, !watch.matchedThen(record) { verdict = .existing }
    let previous = verdict == .changed(.updated) ? try copy(for: before) : nil
    // An edit that makes a record match is news, whichever field it changes.
    if let previous, before?.state == .matched, let ignored = watch.settings.ignoredFields.nonEmpty,
      Edit(from: previous, to: record, ignoring: ignored).isEmpty
    {
      verdict = .ignoredEdit
    }
    // A scan passes many records that have not changed, and the log leaves those out.
    let isOld = context.mayPredateBaseline && !now.hasChanged(since: watch.baseline)
    if context.wasPushed || !(isOld || verdict == .seen || verdict == .outdated) {
      log(verdict, at: address, for: watch)
    }
    guard verdict != .outdated, before != nil || isWorthKnowing(now, to: watch) else { return nil }
    if let before, before.tag == now.tag {
      now.version = before.version
    } else {
      now.version = try rows.versionID(of: now, at: address)
    }
    guard now != before else { return nil }
    try rows.write(now, at: address, of: watch, replacing: before)
    if watch.keepsRecords { noteRecordsChanged(of: watch) }
    if now.keepsCopy { try rows.keepCopy(of: record, as: now.version) }
    let change = Change(
      address: address, record: record, version: now.version, tag: now.tag, time: now.modified,
      previous: previous)
    switch verdict {
    case .changed(let reason):
      try rows.keepCopy(of: record, as: now.version)
      return try add(change, reason: reason, for: watch, context) ? reason : nil
    case .existing where watch.settings.deliversExisting && !watch.isLoadingRecords:
      try rows.keepCopy(of: record, as: now.version)
      try add(change, reason: .created, for: watch, context, isExisting: true)
    case .left: try withdraw(address, for: watch)
    default: break
    }
    return nil
  }

  /// A record does not exist. `didMatch` is the server's word that it matched when it was deleted.
  /// Returns the reason if that made an item.
  @discardableResult
  package func sawDeletion(
    at address: RecordAddress, for watch: Watch, didMatch: Bool = false,
    _ context: SightingContext
  ) throws -> ChangeReason? {
    let before = try rows.entry(at: address, of: watch)
    if let before {
      // After a move, the deletion from the old zone is no news.
      guard before.state != .reportedGone, before.zone == address.zone.key else { return nil }
    } else {
      guard didMatch, try exists(watch) else { return nil }
    }
    // The predicate may have been edited since the entry was judged.
    let stillMatches =
      try watch.formerPredicates.isEmpty || copy(for: before).map(watch.source.matches) != false
    let isReported = didMatch || before?.state == .matched && stillMatches
    var now =
      before
      ?? LedgerEntry(
        zone: address.zone.key, type: watch.source.recordType, tag: "", state: .gone)
    now.state = isReported ? .reportedGone : .gone
    now.isShortLived = true
    now.keepsCopy = false
    now.isDoubted = false
    if before == nil { now.version = try rows.versionID(of: now, at: address) }
    try rows.write(now, at: address, of: watch, replacing: before)
    if watch.keepsRecords { noteRecordsChanged(of: watch) }
    let verdict = Verdict(
      deletionOfMatch: isReported, firesOn: watch.settings.firesOn, context)
    log(verdict, at: address, for: watch)
    let isAnnounced = verdict == .changed(.deleted)
    // The banner is shared, and the other subscriptions may get no push for a deletion.
    try store.close(
      where:
        "\(Store.isAbout(address.key(in: watch.profile))) AND (watch = \(watch.id) OR wording >= 0 AND reason IS NOT 'deleted')",
      as: isAnnounced && !context.isRetraction ? .superseded : .withdrawn)
    guard isAnnounced else { return nil }
    let record = try store.copy(of: now.version) ?? Record(name: address.name, type: now.type)
    let change = Change(
      address: address, record: record, version: now.version, tag: "deleted " + now.tag,
      time: context.time)
    return try add(change, reason: .deleted, for: watch, context) ? .deleted : nil
  }

  /// Takes this watch's items about the record back, and with them its banner.
  package func withdraw(_ address: RecordAddress, for watch: Watch) throws {
    try store.close(
      where: "\(Store.isAbout(address.key(in: watch.profile))) AND watch = \(watch.id)",
      as: .withdrawn)
  }

  /// Takes back every item about a record that is gone, but for the news of its deletion.
  package func withdrawChanges(to address: RecordAddress, in profile: Profile) throws {
    try store.close(
      where: "\(Store.isAbout(address.key(in: profile))) AND reason IS NOT 'deleted'",
      as: .withdrawn)
  }

  private func log(_ verdict: Verdict, at address: RecordAddress, for watch: Watch) {
    guard let (outcome, reason) = verdict.dismissal else { return }
    store.log(
      outcome, reason,
      about: Event.Subject(subscription: watch.settings.name, recordName: address.name),
      account: watch.profile.account)
  }

  /// An old record that does not match would be judged the same if it had never been seen. Only a
  /// Core Data subclass is worth noting, since nothing else tells the name of its root.
  private func isWorthKnowing(_ entry: LedgerEntry, to watch: Watch) -> Bool {
    guard entry.state == .unmatched, let modified = entry.modified, modified < watch.baseline
    else { return true }
    guard let wanted = watch.source.recordType else { return false }
    return entry.type != wanted && entry.type != CoreData.prefixed(wanted)
  }

  private func copy(for entry: LedgerEntry?) throws -> Record? {
    guard let entry, !entry.isGone else { return nil }
    return try store.copy(of: entry.version)
  }

  /// A subscription can be removed while a reply for it is on its way.
  func exists(_ watch: Watch) throws -> Bool {
    try database.first("SELECT 1 FROM watches WHERE id = \(watch.id)") { $0.bool() } == true
  }
}
