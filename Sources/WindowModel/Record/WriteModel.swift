import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Rendering
import Vocabulary

/// Runs actions and edits, and keeps what was typed for them until it has been written.
@MainLoop
package final class WriteModel {
  /// What has come of a write.
  struct Report {
    let label: String
    let target: Target
    /// By id, for those that went well.
    var receipts: [String: WriteReceipt] = [:]
    var failures: [(member: Target.Member, error: AgentError)] = []
  }

  /// A second press within this time is the other half of a double click.
  private static let doubleClick = Duration.milliseconds(500)

  var onChange: () -> Void = {}
  var onReport: (Report) -> Void = { _ in }

  package let drafts: Drafts
  /// Why a draft is still here.
  package private(set) var failures: [Drafts.Key: String] = [:]
  package private(set) var running: [Drafts.Key] = []
  package var batch: Batch?

  private let agent: any AgentLink
  private let clock: any Timekeeper
  private var lastPress: (key: Drafts.Key, time: Duration)?
  private var ownTags: Set<String> = []
  /// By version: the one that a write from here made of it.
  private var successors: [String: String] = [:]
  private var lastWrite: Task<Void, Never>?
  private var failureCount = 0
  private var busyRecords: [String] = []

  init(agent: any AgentLink, clock: any Timekeeper, drafts: Drafts) {
    self.agent = agent
    self.clock = clock
    self.drafts = drafts
  }

  func isOwn(recordKey: String, changeTag: String?) -> Bool {
    busyRecords.contains(recordKey) || ownTags.contains(Self.version(recordKey, changeTag))
  }

  /// Whether a write to one of these records is under way, for which another would wait.
  package func isBusy(_ target: Target) -> Bool {
    target.members.contains { busyRecords.contains($0.recordKey) }
  }

  package func type(_ text: String, into key: Drafts.Key) {
    let isEmptyReply = if case .action = key.purpose { text.isEmpty } else { false }
    drafts[key] = isEmptyReply ? nil : text
    onChange()
  }

  package func discard(_ key: Drafts.Key) {
    drafts[key] = nil
    failures[key] = nil
    drafts[baseOf: key] = nil
    onChange()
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
    guard !running.contains(key), let original = drafts[baseOf: key], original != current else {
      return false
    }
    drafts[baseOf: key] = current
    failures[key] = localized(
      "Somebody has changed this to “{value}”. Save again to replace that with yours.",
      ["value": current.shortened(to: 300)])
    onChange()
    return true
  }

  func save(_ field: String, holding value: FieldValue?, of target: Target) {
    let key = target.draft(.field(field))
    guard let text = drafts[key], !noteConflict(in: field, nowHolding: value, of: target) else {
      return
    }

    guard text != drafts[baseOf: key] || value == nil else { return discard(key) }
    do {
      let input = try FieldEntry.argument(text, for: field, holding: value)
      write(Self.label(ofEditing: field), to: target, key: key, sending: text) { [agent] in
        var options = ActOptions(changeTag: $0.changeTag)
        options.isFromEditor = true
        return try await agent.edit($0.id, fields: [input], options)
      }
    } catch {
      failures[key] = (error as? WriteRefusal)?.sentence ?? "\(error)"
      onChange()
    }
  }

  /// A switch has no draft: it shows the record's value again unless the write succeeds.
  func set(flag field: String, to isOn: Bool, of target: Target) {
    let input = "\(field):int=\(isOn ? 1 : 0)"
    write(Self.label(ofEditing: field), to: target, key: target.draft(.field(field)), sending: nil)
    { [agent] in
      try await agent.edit($0.id, fields: [input], ActOptions(changeTag: $0.changeTag))
    }
    onChange()
  }

  private static func label(ofEditing field: String) -> String {
    localized("Edit {field}", ["field": field])
  }

  // MARK: Writing

  /// Waits for the writes that are under way, and returns whether all went well.
  package func finishAll() async -> Bool {
    let before = failureCount
    while !running.isEmpty { await clock.sleep(for: .milliseconds(50)) }
    return failureCount == before
  }

  func noteOwn(_ receipt: WriteReceipt, recordKey: String) {
    ownTags.insert(Self.version(recordKey, receipt.changeTag))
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
    each body: @escaping @MainLoop (Target.Member) async throws -> WriteReceipt
  ) -> Task<Void, Never>? {
    // A field is saved next. An action would be pressed again only by mistake.
    if case .action = key.purpose, running.contains(key) { return nil }
    let earlier = isBusy(target) ? lastWrite : nil
    running.append(key)
    busyRecords += target.members.map(\.recordKey)
    failures[key] = nil
    batch = target.members.count > 1 ? Batch(label: label, total: target.members.count) : nil
    onChange()
    lastWrite = spawn { [self] in
      await earlier?.value
      var report = Report(label: label, target: target)
      for member in target.members {
        do {
          let current = afterOwnWrites(member)
          let receipt = try await body(current)
          successors[Self.version(member.recordKey, current.changeTag)] = receipt.changeTag
          report.receipts[member.id] = receipt
          noteOwn(receipt, recordKey: member.recordKey)
        } catch {
          report.failures.append((member, AgentError(error)))
        }
        let failure = report.failures.last.flatMap { $0.member == member ? $0.error.sentence : nil }
        if target.members.count > 1 {
          batch?.outcomes.append(Batch.Outcome(title: member.title, failure: failure))
        }
        onChange()
      }
      finish(report, key: key, sent: text)
      onReport(report)
    }
    return lastWrite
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
    for member in report.target.members { busyRecords.removeFirst(of: member.recordKey) }
    if let text {
      // The text stays with the records that still need it, which are the ones that stay selected.
      let left = Target(
        account: report.target.account, members: report.failures.map(\.member), offers: []
      ).draft(key.purpose)
      let isMoved = left != key && !report.failures.isEmpty && drafts[left] == nil
      if isMoved { drafts[left] = text }
      if report.failures.isEmpty || isMoved {
        // What has been typed meanwhile goes on from what was written.
        if drafts[key] == text { drafts[key] = nil }
        drafts[baseOf: key] = drafts[key] == nil ? nil : text
      }
      if let failure = report.failures.first {
        failures[isMoved ? left : key] = failure.error.sentence
      }
    }
    onChange()
  }
}

extension AgentError {
  /// For the window. The agent's own words are a command's, which start in lower case.
  package var sentence: String {
    switch self {
    case .conflict: localized("Nothing was written, since the record has changed.")
    case .notRunning, .unanswered: localized("ckbell is not running")
    case .unknownItem: localized("This item is no longer in the history.")
    default: description.prefix(1).uppercased() + description.dropFirst()
    }
  }
}

extension Array where Element: Equatable {
  fileprivate mutating func removeFirst(of element: Element) {
    if let index = firstIndex(of: element) { remove(at: index) }
  }
}
