import AgentAPI
import CloudKitModel
import Configuration
import Inbox
import Platform
import Rendering

/// Words a record as a row of a list.
struct RowComposer {
  let settings: SubscriptionSettings
  let query: RecordsQuery

  func row(id: String, for record: Record, at address: RecordAddress) -> RecordRow {
    let layout = RecordLayout(record)
    let lines =
      (templateLines(for: record, at: address) + [layout.title ?? record.name, layout.secondLine])
      .distinct
    var row = RecordRow(id: id, title: lines[0].shortened(to: 200))
    row.body = lines.dropFirst().first?.shortened(to: 200) ?? ""
    row.recordName = record.name
    row.recordType = record.type
    row.changeTag = record.changeTag
    row.changedAt = record.modified?.time
    if query.includesFields || !query.columns.isEmpty { row.record = record }
    row.record?.zone = address.zone
    if !query.columns.isEmpty {
      let wanted = Set(query.columns.map(CoreData.plain))
      row.record?.fields = record.fields.filter {
        wanted.contains(CoreData.plain(record.dialect.field(overflowingInto: $0.key) ?? $0.key))
      }
    }
    return row
  }

  func searchedText(of record: Record, at address: RecordAddress) -> String {
    (templateLines(for: record, at: address) + [record.name]
      + record.displayFields.map(\.value.readableText))
      .joined(separator: "\n")
  }

  /// A template without a field says the same of every record, and so nothing of this one.
  private func templateLines(for record: Record, at address: RecordAddress) -> [String] {
    let values = Template.Values(
      address: address, record: record, reason: nil, subscription: settings.name)
    return [settings.title, settings.body].compactMap { template in
      guard let template, template.namesFields, template.references.isEmpty else { return nil }
      return template.text(values).trimmed.nonEmpty
    }
  }
}
