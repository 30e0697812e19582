import AgentAPI
import CloudKitModel
import FoundationEssentials
import Platform
import Rendering
import Vocabulary

/// A record that has been begun, with all that its form needs, so that it opens again without a server.
package struct RecordDraft: Sendable {
  /// The record that the new one refers to.
  package struct Parent: Sendable {
    let name: String
    let title: String
    let relation: Relation

    package init(name: String, title: String, relation: Relation) {
      self.name = name
      self.title = title.shortened(to: 80).printableLine
      self.relation = relation
    }
  }

  /// The rows for a field that the type is not known to have. No field's own name has a space.
  static let extraName = "extra name"
  static let extraValue = "extra value"

  let source: ListSource
  let parent: Parent?
  /// It names the record, so that a creation whose outcome is unknown can be tried again.
  private(set) var key: String = UUID().uuidString
  /// By row.
  var values: [String: String] = [:]

  private let fields: [SchemaField]

  /// - Parameters:
  ///   - source: Where the record goes.
  ///   - fields: Those that its type is known to have.
  ///   - parent: Its field has no row.
  package init(in source: ListSource, fields: [SchemaField], parent: Parent? = nil) {
    self.source = source
    self.fields = fields.filter { !$0.isGenerated }
    self.parent = parent
  }

  /// The account is the one among whose drafts it lies, which may have been renamed since.
  init?(json: JSON, account: String) {
    guard var source = ListSource(json: json["source"]) else { return nil }
    source.account = account
    let parent = Relation(json: json["relation"]).map {
      Parent(
        name: json["parent"].string ?? "", title: json["parentTitle"].string ?? "", relation: $0)
    }
    self.init(
      in: source, fields: json["fields"].elements.compactMap { SchemaField(line: $0) },
      parent: parent)
    key = json["key"].string ?? key
    values = json["values"].object?.compactMapValues(\.string) ?? [:]
  }

  var json: JSON {
    [
      "source": source, "key": key, "fields": fields.map(\.line), "parent": parent?.name,
      "parentTitle": parent?.title,
      "relation": parent?.relation, "values": values,
    ]
  }

  var title: String {
    [localized("New {type}", ["type": source.recordType]), parent?.title.nonEmpty].compactMap(
      \.self
    ).joined(separator: " · ")
  }

  /// What the user has typed, a row on each line.
  var words: String {
    rows.filter { $0.control != .toggle }.compactMap { row in
      guard let text = values[row.key]?.trimmed.nonEmpty else { return nil }
      let speaksForItself = row.control == .lines || RecordLayout.isTitle(row.key)
      return speaksForItself ? text : "\(row.title): \(text)"
    }.joined(separator: "\n")
  }

  var rows: [FormRow] {
    let extra = [
      FormRow(Self.extraName, localized("Another Field")),
      FormRow(Self.extraValue, localized("Its Value")),
    ]
    let known = fields.filter { !$0.type.contains("BYTES") && $0.name != parent?.relation.field }
      .map {
        FormRow($0.name, $0.label, Self.control(for: $0))
      }
    return known.grouped(by: Self.rank).sorted { $0.key < $1.key }.flatMap(\.members)
      + (known.isEmpty ? extra : extra.map(\.advanced))
  }

  private static func control(for field: SchemaField) -> FormRow.Control {
    if field.isFile { return .file }
    if field.isDate, !field.isList { return .date }
    if field.isFlag { return .toggle }
    return field.isList || field.type == "STRING" && RecordLayout.isProse(field.name)
      ? .lines : .text
  }

  /// What names a record comes first, as in its pane.
  private static func rank(of row: FormRow) -> Int {
    RecordLayout.isTitle(row.key) ? 0 : row.control == .lines ? 1 : row.control == .file ? 3 : 2
  }
}
