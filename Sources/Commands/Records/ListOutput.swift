import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Prints the rows of `list` as a table, JSON or CSV.
///
/// Rows wait as text until the last has come, so that a slow reader cannot outlast the agent's snapshot.
@MainLoop
struct ListOutput {
  private let call: Invocation
  private let columns: [String]
  private var rows: [[UInt8]] = []
  private var fields: Set<String> = []

  init(call: Invocation, columns: [String]) {
    self.call = call
    self.columns = columns
  }

  mutating func add(_ page: [RecordRow]) {
    for row in page {
      rows.append(call.has("json") ? json(of: row).bytes : row.json.bytes)
      if call.has("csv") { fields.formUnion(row.record?.displayFields.map(\.name) ?? []) }
    }
  }

  func finish() throws {
    if call.has("json") {
      for row in rows { call.console.print(json: try JSON(parsing: row)) }
    } else if call.has("csv") {
      let csv = columns.isEmpty ? CSV(fields: fields) : CSV(columns: columns)
      call.console.print(csv.heading)
      for row in rows { call.console.print(csv.line(for: RecordRow(json: try JSON(parsing: row)))) }
    } else {
      let headings =
        ["  ID"] + (columns.isEmpty ? ["CHANGED", "TITLE"] : columns.map { $0.uppercased() })
      Listing(
        headings: headings, rows: try rows.map { cells(of: RecordRow(json: try JSON(parsing: $0))) }
      )
      .print(on: call.console, ifEmpty: "No record matches.")
    }
  }

  private func cells(of row: RecordRow) -> [String] {
    let id = (row.isUnread ? "* " : "  ") + row.id
    guard columns.isEmpty else {
      return [id] + row.values(of: columns).map { $0?.readableText.oneLine(limit: 60) ?? "" }
    }
    return [id, row.changedAt?.local("%F %H:%M") ?? "", row.title.shortened(to: 120)]
  }

  private func json(of row: RecordRow) -> JSON {
    var fields = row.record?.json["fields"] ?? .null
    for (name, value) in zip(columns, row.values(of: columns)) where row.record?[name] == nil {
      fields[name] = value?.json ?? .null
    }
    return [
      "id": row.id, "recordName": row.recordName, "recordType": row.recordType,
      "zoneName": row.record?.zone?.name, "title": row.title,
      "changedAt": row.changedAt?.iso8601, "unread": row.isUnread, "fields": fields,
    ]
  }
}
