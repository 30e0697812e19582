import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Rendering
import Vocabulary

/// Makes a record, by `ckbell record save`, which knows what each kind of app needs in one.
/// Until then it is a draft.
@MainLoop
package final class RecordForm: Form {
  package let acceptLabel: String = localized("Create")
  package let rows: [FormRow]

  private var draft: RecordDraft
  /// Of the draft's file.
  private let path: String
  private let model: InboxModel
  private let commands: CommandRunner

  package convenience init(_ draft: RecordDraft, model: InboxModel, commands: CommandRunner) throws
  {
    let account = try Settings(contentsOf: commands.configuration).account(
      named: draft.source.account)
    self.init(draft, at: model.writes.drafts.pathForNewRecord(in: account), model, commands)
  }

  /// `nil` for a draft that is no new record.
  package convenience init?(
    continuing entry: Drafts.Entry, model: InboxModel, commands: CommandRunner
  ) {
    guard let draft = entry.newRecord else { return nil }
    self.init(draft, at: entry.path, model, commands)
  }

  private init(
    _ draft: RecordDraft, at path: String, _ model: InboxModel, _ commands: CommandRunner
  ) {
    self.draft = draft
    self.path = path
    self.model = model
    self.commands = commands
    rows = draft.rows
  }

  package var title: String { draft.title }

  package var values: [String: String] {
    get { draft.values }
    set {
      draft.values = newValue
      keep(draft.words.isEmpty ? nil : draft)
    }
  }

  private func keep(_ draft: RecordDraft?) {
    model.writes.drafts.keep(draft?.json.serialized, at: path)
    // A selected row would stay.
    if draft == nil, model.list.place == .drafts { model.selection.select([]) }
    model.list.reloadDrafts()
    model.views.onChange()
  }

  package func abandon() {
    if !draft.words.isEmpty { model.views.onEffect(.toast(localized("Kept in Drafts"))) }
  }

  package func isShown(_ key: String) -> Bool { true }

  package func check() throws {
    if rows.allSatisfy({ self[$0.key].isEmpty }) { throw FormProblem.missing(rows[0].key) }
    if !self[RecordDraft.extraName].isEmpty || !self[RecordDraft.extraValue].isEmpty,
      !self[RecordDraft.extraName].isFieldName
    {
      throw FormProblem(
        key: RecordDraft.extraName,
        text: localized(
          "A name starts with a letter, and has only letters, digits and underscores."))
    }
    if let row = rows.first(where: {
      $0.control == .file && !self[$0.key].isEmpty && !Files.exists(file(in: $0))
    }) {
      throw FormProblem(key: row.key, text: localized("There is no such file."))
    }
  }

  private func file(in row: FormRow) -> String { Files.absolute(self[row.key], in: Host.home) }

  /// As `record save` takes them.
  package var arguments: [String] {
    let link = draft.parent.map {
      FieldInput.argument(setting: $0.relation.field, to: $0.relation.value)
    }
    let typed: [String] = rows.compactMap { row in
      switch (row.key, row.control) {
      case (_, .toggle): "\(row.key)=\(self[row.key].isEmpty ? 0 : 1)"
      case (RecordDraft.extraName, _): nil
      case _ where self[row.key].isEmpty: nil
      case (RecordDraft.extraValue, _): "\(self[RecordDraft.extraName])=\(self[row.key])"
      case (_, .file): "\(row.key):asset=\(file(in: row))"
      default: "\(row.key)=\(self[row.key])"
      }
    }
    return typed + [link].compactMap(\.self)
  }

  package func save() async throws {
    var options = draft.source.keys.filter { ["account", "database", "zone"].contains($0.key) }
    if let parent = draft.parent { try await checkExistence(of: parent, options: options) }
    options["once"] = draft.key
    do {
      try await commands.run(
        "record", operands: ["save", draft.source.recordType] + arguments,
        flags: ["lines", "as-this-device"],
        options: options)
    } catch {
      throw problem(ofField: "\(error)") ?? error
    }
    keep(nil)
    model.showCreatedRecord()
  }

  /// The server takes a reference to a record that has been deleted.
  private func checkExistence(of parent: RecordDraft.Parent, options: [String: String]) async throws
  {
    do {
      try await commands.run("record", operands: ["get", parent.name], options: options)
    } catch {
      let reason = "\(error)".replacing(/\. Check its name.*/, with: ".")
      throw FormProblem(
        key: nil,
        text: localized(
          "“{title}” could not be read: {reason}", ["title": parent.title, "reason": reason]))
    }
  }

  /// A refusal that starts with a field's name marks its row, and loses the advice that is for a command line.
  private func problem(ofField refusal: String) -> FormProblem? {
    guard let (name, reason) = refusal.halves(around: ":"), rows.contains(where: { $0.key == name })
    else { return nil }
    return FormProblem(
      key: name, text: reason.trimmed.replacing(/(, or name another type|\. Add \w+=).*/, with: ".")
    )
  }
}
