import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Feeds
import Inbox
import Platform
import Vocabulary

/// Writes a record, on the version that the user was shown and on no other.
@MainLoop
struct RecordEditor {
  let inbox: Inbox
  let feeds: any FeedDirectory
  let records: RecordService
  let preferences: Preferences
  let failures: FailureLog
  let clock: any Timekeeper

  private var history: History { inbox.history }

  /// - Parameter fields: In the syntax of `record save`.
  func edit(_ subject: any Subject, fields: [String], _ options: ActOptions) async throws
    -> WriteReceipt
  {
    guard !fields.isEmpty else { throw ValueError("There is no field to write. Give FIELD=VALUE.") }
    let inputs = try fields.map(FieldInput.init)
    guard !inputs.contains(where: { $0.type == .asset }) else {
      throw ValueError("An edit cannot upload a file. Use: ckbell record save")
    }
    let base = try await base(of: subject, tagged: options.changeTag)
    var edit = try await edit(of: base, touching: inputs.map(\.name), for: subject).edit
    for input in inputs { try edit.set(input, syntax: options.isFromEditor ? .editor : .argument) }
    return try await save(edit, on: base, for: subject)
  }

  func set(
    _ assignments: [ActionSettings.Assignment], of subject: any Subject, _ options: ActOptions
  )
    async throws -> WriteReceipt
  {
    let base = try await base(of: subject, tagged: options.changeTag)
    let templates = assignments.map(\.template)
    let touched = assignments.map(\.field.name) + templates.flatMap(\.fields)
    var (edit, whole) = try await edit(of: base, touching: touched, for: subject)
    var values = subject.templateValues(
      record: whole, references: try await records.references(templates, of: base, for: subject))
    values.variables[.input] = options.input
    values.variables[.now] = clock.now.iso8601
    for assignment in assignments {
      try checkPlaceholders(of: assignment, in: edit, values, for: subject)
      try assignment.apply(to: &edit, values)
    }
    if assignments.contains(where: { $0.replacesTextWithAnswer(in: whole) }),
      options.changeTag == nil || options.isUnseen, try !history.wasShown(base, as: subject)
    {
      throw AgentError.conflict
    }
    return try await save(edit, on: base, for: subject, isAnswer: options.input != nil)
  }

  func delete(_ subject: any Subject, changeTag: String?) async throws {
    let base = try await base(of: subject, tagged: changeTag)
    _ = try await send(.delete, on: base, for: subject)
  }

  private func base(of subject: any Subject, tagged wanted: String?) async throws -> Record {
    guard !subject.isMessage else { throw FeedFault.messagesAreReadOnly }
    guard let tag = try wanted ?? history.shownTag(of: subject) else { throw AgentFault.recordGone }
    if let copy = try history.copy(of: subject, tagged: tag) { return copy }
    guard let current = try await records.lookUp(subject).get() else { throw AgentFault.recordGone }
    guard current.version == tag else { throw AgentError.conflict }
    return current
  }

  /// An empty edit, and the record with the whole text of those fields that has overflowed into files.
  private func edit(of base: Record, touching fields: [String], for subject: any Subject)
    async throws
    -> (edit: RecordEdit, whole: Record)
  {
    let whole = try await records.files.completing(fields, of: base, for: subject)
    var present = base
    present.fields.merge(whole.withoutPaths.fields) { $1 }
    return (
      RecordEdit(of: present, named: base.name, type: try type(of: base, for: subject)), whole
    )
  }

  private func type(of record: Record, for subject: any Subject) throws -> KnownType {
    KnownType(
      name: record.type ?? "", schema: preferences.settings.schemas[subject.account],
      records: [record] + (try history.copies(of: subject.account, limit: 200)))
  }

  private func checkPlaceholders(
    of assignment: ActionSettings.Assignment, in edit: RecordEdit, _ values: Template.Values,
    for subject: any Subject
  ) throws {
    let field = assignment.field.name
    for name in assignment.template.fields { try edit.check(placeholder: name, in: field) }
    for (link, name) in assignment.template.references {
      guard let target = values.references[link] else { continue }
      try RecordEdit(of: target, named: target.name, type: type(of: target, for: subject))
        .check(placeholder: name, in: field)
    }
    if let placeholder = assignment.template.missingWholeValue(in: values) {
      throw AgentFault.nothingToSet(field: field, placeholder: placeholder)
    }
  }

  private func save(
    _ edit: RecordEdit, on base: Record, for subject: any Subject, isAnswer: Bool = false
  ) async throws
    -> WriteReceipt
  {
    guard let address = subject.address else { throw AgentFault.recordGone }
    let fields = try await feeds.feed(for: subject).storingFiles(
      of: edit.prepared(at: inbox.ledger.serverNow), at: address)
    guard let saved = try await send(.save(fields), on: base, for: subject, isAnswer: isAnswer)
    else { return WriteReceipt() }
    return WriteReceipt(changeTag: saved.changeTag, undo: edit.undo)
  }

  /// Returns the version that was written, if that is known.
  private func send(
    _ change: Write.Change, on base: Record, for subject: any Subject, isAnswer: Bool = false
  ) async throws -> Record? {
    guard let address = subject.address else { throw AgentFault.recordGone }
    try Task.checkCancellation()
    // From here on, a caller that leaves must not leave the write unsettled.
    let write = Write(at: address, on: base, change)
    return try await spawn {
      await Result(awaiting: { try await settle(write, for: subject, isAnswer: isAnswer) })
    }.value.get()
  }

  private func settle(_ write: Write, for subject: any Subject, isAnswer: Bool) async throws
    -> Record?
  {

    let result: WriteResult
    do { result = try await feeds.feed(for: subject).write(write) } catch {
      throw AgentError.failed("nothing was written: \(error)")
    }
    Log.info(
      "\(subject.subscriptionName): the write to \(subject.id): \(result.outcome.words)",
      account: subject.account)
    guard case .saved(let saved) = try result.own(for: write) else { return nil }
    // The user knows of this version, so a second write must not conflict with it.
    failures.attempt("keeping a copy") {
      let isShown = try isAnswer || write.base.map { try history.wasShown($0, as: subject) } == true
      try history.keep(saved, for: subject, isShown: isShown)
    }
    return saved
  }
}

extension ActionSettings.Assignment {
  fileprivate func replacesTextWithAnswer(in record: Record) -> Bool {
    let keepsText = template.fields.map(CoreData.plain).contains(CoreData.plain(field.name))
    return template.uses(.input) && !keepsText && record[field.name]?.string?.nonEmpty != nil
  }
}
