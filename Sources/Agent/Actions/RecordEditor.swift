import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Feeds
import Inbox
import Platform
import Vocabulary

/// Writes an item's record, on the version that the user was shown and on no other.
@MainLoop
struct RecordEditor {
  /// A field to write, and how to get its value once its type is known.
  struct Assignment {
    let field: FieldInput
    let value: (_ base: Record, _ known: ContainerSchema.Field?) async throws -> FieldValue
  }

  let history: History
  let feeds: any FeedDirectory
  let records: RecordService
  let preferences: Preferences
  let failures: FailureLog

  /// - Parameter fields: In the syntax of `record save`.
  func edit(_ item: any Subject, fields: [String], changeTag: String?) async throws -> WriteReceipt
  {
    guard !fields.isEmpty else { throw ValueError("There is no field to write. Give FIELD=VALUE.") }
    let assignments = try fields.map(FieldInput.init).map { field in
      guard field.type != .asset else {
        throw ValueError("An edit cannot upload a file. Use: ckbell record save")
      }
      return Assignment(field: field) { _, known in
        if field.type == nil, known?.type == .asset || known?.type == .bytes {
          throw ValueError(
            "\(field.name) holds a file or bytes, and '\(field.text.shortened(to: 60))' is neither. Use: ckbell record save"
          )
        }
        return try field.value(of: field.text, known: known, guessesNumbers: true)
      }
    }
    return try await write(assignments, to: item, changeTag: changeTag)
  }

  /// - Parameter assignments: `nil` deletes the record.
  func write(_ assignments: [Assignment]?, to item: any Subject, changeTag: String?) async throws
    -> WriteReceipt
  {
    guard !item.isMessage else { throw FeedFault.messagesAreReadOnly }
    guard let address = item.address else { throw AgentFault.recordGone }
    let base = try await base(of: item, tagged: changeTag)
    var change = Write.Change.delete
    if let assignments { change = .save(try await edit(of: base, by: assignments, for: item)) }
    try Task.checkCancellation()
    // From here on, a caller that leaves must not leave the write unsettled.
    let write = Write(at: address, on: base, change)
    return try await spawn { await Result(awaiting: { try await send(write, for: item) }) }.value
      .get()
  }

  private func base(of item: any Subject, tagged wanted: String?) async throws -> Record {
    guard let tag = try wanted ?? history.shownTag(of: item) else { throw AgentFault.recordGone }
    if let copy = try history.copy(of: item, tagged: tag) { return copy }
    guard let current = try await records.lookUp(item).get() else { throw AgentFault.recordGone }
    guard current.version == tag else { throw AgentError.conflict }
    return current
  }

  /// A record that has only the assigned fields, each of the type that the container has for it.
  private func edit(of base: Record, by assignments: [Assignment], for item: any Subject)
    async throws
    -> Record
  {
    var edit = Record(name: base.name, type: base.type)
    let schema = preferences.settings.schemas[item.account]
    let seen = ContainerSchema(
      sampling: [base] + (try history.copies(of: item.account, limit: 200)))
    let types = [schema, seen].compactMap { $0?.type(named: base.type ?? "") }
    for assignment in assignments {
      let typed = assignment.field.name
      let name = base.type?.hasPrefix(CoreData.prefix) == true ? CoreData.prefixed(typed) : typed
      let known = types.lazy.compactMap { $0.field(named: name) }.first
      if let type = schema?.type(named: base.type ?? ""), known == nil {
        throw ValueError(
          "\(CoreData.plain(type.name)) has no field \(typed)."
            + (typed.suggestion(among: type.fields.map { CoreData.plain($0.name) }) ?? ""))
      }
      edit.fields[name] = try await assignment.value(base, known)
      if known?.isEncrypted == true || assignment.field.isMarkedEncrypted {
        edit.encryptedFields.insert(name)
      }
    }
    return edit
  }

  private func send(_ write: Write, for item: any Subject) async throws -> WriteReceipt {
    let result: WriteResult
    do { result = try await feeds.feed(for: item).write(write) } catch {
      throw AgentError.failed("nothing was written: \(error)")
    }
    Log.info(
      "\(item.subscriptionName): the write to '\(write.address.name)': \(result.outcome.words)",
      account: item.account)
    guard case .saved(let saved) = try result.own(for: write), let edit = write.edit else {
      return WriteReceipt()
    }
    // The user knows of this version, so a second write must not conflict with it.
    failures.attempt("keeping a copy") { try history.keep(saved, for: item) }
    let undo = edit.fields.keys.sorted().map { name in
      "\(name):json=" + (write.base?.fields[name]?.json ?? .object(["value": .null])).serialized
    }
    return WriteReceipt(changeTag: saved.changeTag, undo: undo)
  }
}
