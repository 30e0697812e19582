import AgentAPI
import CloudKitModel
import Platform
import Rendering
import Vocabulary

/// Makes a record, by `ckbell record save`, which knows what each kind of app needs in one.
@MainLoop
package final class RecordForm: Form {
  /// A field that the type is not known to have. No field's own name has a space.
  private static let extraName = "extra name"
  private static let extraValue = "extra value"

  package let title: String
  package let acceptLabel: String = localized("Create")
  package let rows: [FormRow]
  package var values: [String: String]

  private let given: [String: String]
  private let source: ListSource
  private let commands: CommandRunner
  private let onCreated: () -> Void

  /// - Parameters:
  ///   - source: Where the record goes.
  ///   - fields: Those that its type is known to have.
  ///   - values: What is filled in at first, by field.
  ///   - commands: Runs `ckbell`.
  ///   - onCreated: Called once the server has the record.
  package init(
    in source: ListSource, fields: [SchemaField], values: [String: String] = [:],
    commands: CommandRunner,
    onCreated: @escaping () -> Void
  ) {
    title = localized("New {type}", ["type": source.recordType])
    self.source = source
    self.values = values
    given = values
    self.commands = commands
    self.onCreated = onCreated
    let extra = [
      FormRow(Self.extraName, localized("Another Field")),
      FormRow(Self.extraValue, localized("Its Value")),
    ]
    let known = fields.filter { !$0.type.contains("BYTES") }.map {
      FormRow($0.name, $0.name.fieldLabel, Self.control(for: $0))
    }
    rows =
      known.grouped(by: Self.rank).sorted { $0.key < $1.key }.flatMap(\.members)
      + (known.isEmpty ? extra : extra.map(\.advanced))
  }

  private static func control(for field: SchemaField) -> FormRow.Control {
    if field.isFile { return .file }
    if field.type == "INT64", FieldValue.int64(1).isFlag(named: field.name) { return .toggle }
    return field.isList || field.type == "STRING" && RecordLayout.isProse(field.name)
      ? .lines : .text
  }

  /// What names a record comes first, as in its pane.
  private static func rank(of row: FormRow) -> Int {
    RecordLayout.isTitle(row.key) ? 0 : row.control == .lines ? 1 : row.control == .file ? 3 : 2
  }

  package var holdsWords: Bool {
    rows.contains { $0.control != .toggle && self[$0.key] != given[$0.key, default: ""] }
  }

  package func isShown(_ key: String) -> Bool { true }

  package func check() throws {
    if rows.allSatisfy({ self[$0.key].isEmpty }) { throw FormProblem.missing(rows[0].key) }
    if !self[Self.extraName].isEmpty || !self[Self.extraValue].isEmpty,
      !self[Self.extraName].isFieldName
    {
      throw FormProblem(
        key: Self.extraName,
        text: localized(
          "A name starts with a letter, and has only letters, digits and underscores."))
    }
    if let row = rows.first(where: {
      $0.control == .file && !self[$0.key].isEmpty && !Files.exists(path(in: $0))
    }) {
      throw FormProblem(key: row.key, text: localized("There is no such file."))
    }
  }

  private func path(in row: FormRow) -> String { Files.absolute(self[row.key], in: Host.home) }

  /// As `record save` takes them.
  package var arguments: [String] {
    rows.compactMap { row in
      switch (row.key, row.control) {
      case (_, .toggle): "\(row.key)=\(self[row.key].isEmpty ? 0 : 1)"
      case (Self.extraName, _): nil
      case _ where self[row.key].isEmpty: nil
      case (Self.extraValue, _): "\(self[Self.extraName])=\(self[row.key])"
      case (_, .file): "\(row.key):asset=\(path(in: row))"
      default: "\(row.key)=\(self[row.key])"
      }
    }
  }

  package func save() async throws {
    do {
      try await commands.run(
        "record", operands: ["save", source.recordType] + arguments,
        flags: ["lines", "as-this-device"],
        options: source.keys.filter { ["account", "database", "zone"].contains($0.key) })
    } catch {
      throw problem(ofField: "\(error)") ?? error
    }
    onCreated()
  }

  /// A refusal that starts with a field's name marks its row, and loses the advice that is for a command line.
  private func problem(ofField refusal: String) -> FormProblem? {
    guard let (name, reason) = refusal.halves(around: ":"), rows.contains(where: { $0.key == name })
    else { return nil }
    return FormProblem(
      key: name, text: reason.trimmed.replacing(/, or name another type.*/, with: "."))
  }
}
