import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Rendering
import Vocabulary

/// Runs actions and edits, and keeps what was typed for them until it has been written.
@MainLoop
package final class WriteModel {
  /// So many writes are handed to the agent at once, which sends them together.
  private static let batchSize = 50

  /// A second press within this time is the other half of a double click.
  private static let doubleClick = Duration.milliseconds(500)

  var onReport: (Report) -> Void = { _ in }
  /// A draft has come or gone.
  var onDraftsChange: () -> Void = {}

  package let drafts: Drafts
  /// Why a draft is still here.
  package private(set) var failures: [Drafts.Key: String] = [:]
  /// The drafts whose entry in ``failures`` only warns of somebody else's edit.
  package private(set) var overtaken: Set<Drafts.Key> = []
  package private(set) var running: [Drafts.Key] = []
  package var batch: Batch?
  /// Until the user types again, Undo in an editor means the last write and not its text.
  package private(set) var hasTypedSinceWriting: Bool = true

  private let agent: any AgentLink
  private let clock: any Timekeeper
  private let views: ViewLink
  private var lastPress: (key: Drafts.Key, time: Duration)?
  private var ownTags: Set<String> = []
  /// By version: the one that a write from here made of it.
  private var successors: [String: String] = [:]
  private var lastWrite: Task<Void, Never>?
  private var failureCount = 0
  /// By record: how many writes to it are under way.
  private var busyRecords: [String: Int] = [:]
  package private(set) var isStopping: Bool = false

  init(agent: any AgentLink, clock: any Timekeeper, drafts: Drafts, views: ViewLink) {
    self.agent = agent
    self.clock = clock
    self.drafts = drafts
    self.views = views
  }

  func isOwn(recordKey: String, changeTag: String?) -> Bool {
    busyRecords[recordKey] != nil || ownTags.contains(Self.version(recordKey, changeTag))
  }

  /// Whether a write to one of these records is under way, for which another would wait.
  package func isBusy(_ target: Target) -> Bool {
    target.members.contains { busyRecords[$0.recordKey] != nil }
  }

  /// Lets the writes of a batch that are under way end, and starts no more.
  package func stop() {
    isStopping = true
    views.onChange()
  }

  package func type(_ text: String, into key: Drafts.Key) {
    hasTypedSinceWriting = true
    keep(text, as: key)
  }

  private func keep(_ text: String, as key: Drafts.Key) {
    let isEmptyReply = if case .action = key.purpose { text.isEmpty } else { false }
    let isNew = drafts[key] == nil
    drafts[key] = isEmptyReply ? nil : text
    if isNew, !isEmptyReply, let id = key.itemID { drafts.note(itemID: id, for: key) }
    if isNew || isEmptyReply { onDraftsChange() }
    views.onChange()
  }

  package func discard(_ key: Drafts.Key) {
    drafts[key] = nil
    failures[key] = nil
    drafts[baseOf: key] = nil
    onDraftsChange()
    views.onChange()
  }

  /// An action that asks sends its draft.
  @discardableResult
  func run(_ offer: ActionOffer, on target: Target, activationToken: String?) -> Task<Void, Never>?
  {
    let key = target.draft(.action(offer.name))
    let input = offer.question == nil ? nil : drafts[key]
    guard offer.question == nil || input != nil, !isRepeat(key) else { return nil }
    return write(offer.label, to: target, key: key, sending: input) { [agent] member in
      var options = ActOptions(
        input: input, changeTag: member.changeTag, activationToken: activationToken)
      options.isUnseen = target.members.count > 1
      return try await agent.perform(offer.name, on: member.id, options)
    }
  }

  func delete(_ target: Target) {
    write(localized("Delete"), to: target, key: target.draft(.action("")), sending: nil) {
      [agent] member in
      try await agent.send(.delete(id: member.id, ActOptions(changeTag: member.changeTag)))
      return WriteReceipt()
    }
  }

  // MARK: Fields

  func beginEditing(_ field: String, holding value: FieldValue?, of target: Target) {
    let key = target.draft(.field(field))
    guard drafts[key] == nil else { return }
    let text = value.map(ValueSyntax.editor.text(of:)) ?? ""
    drafts[baseOf: key] = text
    type(text, into: key)
  }

  /// Says so, and shows the other value, if the field has changed since the user began with it.
  @discardableResult
  func noteConflict(in field: String, nowHolding value: FieldValue?, of target: Target) -> Bool {
    let key = target.draft(.field(field))
    let current = value.map(ValueSyntax.editor.text(of:)) ?? ""
    let isOutdated = target.members.contains { afterOwnWrites($0) != $0 }
    guard !running.contains(key), !isOutdated, let original = drafts[baseOf: key],
      original != current
    else {
      return false
    }
    drafts[baseOf: key] = current
    guard drafts[key] != current else { return false }
    warn(
      localized(
        "Somebody has changed this to “{value}”. Saving replaces that with yours.",
        ["value": current.shortened(to: 300)]), at: key)
    return true
  }

  func warn(_ text: String, at key: Drafts.Key) {
    failures[key] = text
    overtaken.insert(key)
    views.onChange()
  }

  func save(_ field: String, holding value: FieldValue?, of target: Target) {
    let key = target.draft(.field(field))
    guard let text = drafts[key], !noteConflict(in: field, nowHolding: value, of: target) else {
      return
    }

    guard text != drafts[baseOf: key] || value == nil else { return discard(key) }
    do {
      let input = try FieldEntry.argument(text, for: field, holding: value)
      write(
        Self.label(ofEditing: field), to: target, key: key, sending: text,
        hasLines: value.flatMap { FieldEntry(field: field, holding: $0) }?.hasLines ?? true
      ) { [agent] in
        var options = ActOptions(changeTag: $0.changeTag)
        options.isFromEditor = true
        return try await agent.edit($0.id, fields: [input], options)
      }
    } catch {
      overtaken.remove(key)
      failures[key] = (error as? WriteRefusal)?.sentence ?? "\(error)"
      views.onChange()
    }
  }

  /// A switch has no draft: it shows the record's value again unless the write succeeds.
  func set(flag field: String, to isOn: Bool, of target: Target) {
    let input = "\(field):int=\(isOn ? 1 : 0)"
    write(Self.label(ofEditing: field), to: target, key: target.draft(.field(field)), sending: nil)
    { [agent] in
      try await agent.edit($0.id, fields: [input], ActOptions(changeTag: $0.changeTag))
    }
    views.onChange()
  }

  private static func label(ofEditing field: String) -> String {
    localized("Edit {field}", ["field": field.fieldLabel])
  }

  // MARK: Writing

  /// Waits for the writes that are under way, and returns whether all went well.
  package func finishAll() async -> Bool {
    let before = failureCount
    while !running.isEmpty { await clock.sleep(for: .milliseconds(50)) }
    return failureCount == before
  }

  /// Each edit is based on the version that this window has left, so a later change by anybody else stops it.
  func takeBack(_ write: Written) async -> [Failure] {
    let receipts = Dictionary(write.records.map { ($0.member.id, $0.receipt) }) { first, _ in first
    }
    let members = write.records.map { member, receipt in
      Target.Member(
        id: member.id, recordKey: member.recordKey, title: member.title,
        changeTag: receipt.changeTag)
    }
    var report = Report(
      label: localized("Undo"), target: Target(account: write.account, members: members, offers: [])
    )
    // The draft comes first, so that no kill can fall between the two.
    let withdrawDraft = write.typed.map { restore($0, as: report.target.draft($0.purpose)) }
    let key = write.typed.map { report.target.draft($0.purpose) }
    if let key { running.append(key) }
    beginWriting(to: report.target)
    await carryOut(&report) { [agent] in
      try await agent.edit(
        $0.id, fields: receipts[$0.id]?.undo ?? [], ActOptions(changeTag: $0.changeTag))
    }
    endWriting(to: report.target)
    if let key { running.removeFirst(of: key) }
    batch = nil
    let isUnchanged =
      report.receipts.isEmpty && report.failures.allSatisfy { $0.error == .conflict }
    if isUnchanged { withdrawDraft?() }
    views.onChange()
    return report.failures
  }

  /// Makes a draft of what was sent. Returns a way to put things back, unless the user has typed on.
  @discardableResult
  func restore(_ typed: Typed, as key: Drafts.Key) -> () -> Void {
    let later = drafts[key]
    let laterBase = drafts[baseOf: key]
    let restored = typed.restored(beside: later)
    drafts[baseOf: key] = typed.base
    keep(restored, as: key)
    return { [self] in
      guard drafts[key] == restored else { return }
      guard let later else { return discard(key) }
      drafts[baseOf: key] = laterBase
      keep(later, as: key)
    }
  }

  private func isRepeat(_ key: Drafts.Key) -> Bool {
    if let lastPress, lastPress.key == key, failures[key] == nil,
      clock.uptime - lastPress.time < Self.doubleClick
    {
      return true
    }
    lastPress = (key, clock.uptime)
    return false
  }

  /// A failure for one record stops no other.
  @discardableResult
  private func write(
    _ label: String, to target: Target, key: Drafts.Key, sending text: String?,
    hasLines: Bool = true,
    each body: @escaping @MainLoop (Target.Member) async throws -> WriteReceipt
  ) -> Task<Void, Never>? {
    // A field is saved next. An action would be pressed again only by mistake.
    if case .action = key.purpose, running.contains(key) { return nil }
    let earlier = isBusy(target) ? lastWrite : nil
    running.append(key)
    hasTypedSinceWriting = false
    beginWriting(to: target)
    failures[key] = nil
    overtaken.remove(key)
    batch = target.members.count > 1 ? Batch(label: label, total: target.members.count) : nil
    views.onChange()
    lastWrite = spawn { [self] in
      await earlier?.value
      var report = Report(label: label, target: target)
      report.typed = text?.nonEmpty.map {
        Typed(purpose: key.purpose, text: $0, base: drafts[baseOf: key], hasLines: hasLines)
      }
      if case .field = key.purpose { report.isEdit = true }
      await carryOut(&report, body)
      finish(report, key: key, sent: text)
      onReport(report)
    }
    return lastWrite
  }

  private func carryOut(
    _ report: inout Report, _ body: @escaping @MainLoop (Target.Member) async throws -> WriteReceipt
  ) async {
    let isBatch = report.target.members.count > 1
    if isBatch {
      isStopping = false
      batch = Batch(label: report.label, total: report.target.members.count)
      views.onChange()
    }
    for members in report.target.members.batches(of: Self.batchSize) {
      guard !isBatch || !isStopping else {
        report.skipped += members
        continue
      }
      let attempts = members.map(afterOwnWrites).map { member in
        (member.changeTag, spawn { await Result(awaiting: { try await body(member) }) })
      }
      for (member, (changeTag, attempt)) in zip(members, attempts) {
        var failure: String?
        switch await attempt.value.mapError(AgentError.init) {
        case .success(let receipt):
          successors[Self.version(member.recordKey, changeTag)] = receipt.changeTag
          ownTags.insert(Self.version(member.recordKey, receipt.changeTag))
          report.receipts[member.id] = receipt
        case .failure(let error):
          report.failures.append((member, error))
          failure = error.sentence
        }
        if isBatch { batch?.outcomes.append(Batch.Outcome(title: member.title, failure: failure)) }
      }
      views.onChange()
    }
    if isBatch { batch?.isRunning = false }
  }

  private func beginWriting(to target: Target) {
    for member in target.members { busyRecords[member.recordKey, default: 0] += 1 }
  }

  private func endWriting(to target: Target) {
    for member in target.members {
      busyRecords[member.recordKey] = busyRecords[member.recordKey].flatMap {
        $0 > 1 ? $0 - 1 : nil
      }
    }
  }

  /// The member at the version that this window's own writes have led to.
  private func afterOwnWrites(_ member: Target.Member) -> Target.Member {
    var result = member
    while result.changeTag != nil,
      let next = successors[Self.version(member.recordKey, result.changeTag)],
      next != result.changeTag
    {
      result.changeTag = next
    }
    return result
  }

  private static func version(_ recordKey: String, _ changeTag: String?) -> String {
    "\(recordKey) \(changeTag ?? "")"
  }

  private func finish(_ report: Report, key: Drafts.Key, sent text: String?) {
    running.removeFirst(of: key)
    failureCount += report.failures.count
    endWriting(to: report.target)
    if let text {
      // The text stays with the records that still need it, which are the ones that stay selected.
      let left = Target(
        account: report.target.account, members: report.remaining, offers: []
      ).draft(key.purpose)
      let isMoved = left != key && !report.remaining.isEmpty && drafts[left] == nil
      if isMoved { keep(text, as: left) }
      if report.remaining.isEmpty || isMoved {
        // What has been typed meanwhile goes on from what was written.
        if drafts[key] == text { drafts[key] = nil }
        drafts[baseOf: key] = drafts[key] == nil ? nil : text
      }
      if let failure = report.failures.first {
        failures[isMoved ? left : key] = failure.error.sentence
      }
      onDraftsChange()
    }
    views.onChange()
  }
}

extension Array where Element: Equatable {
  fileprivate mutating func removeFirst(of element: Element) {
    if let index = firstIndex(of: element) { remove(at: index) }
  }
}
