import AgentAPI
import CloudKitModel

/// Records as a table for a spreadsheet, in which no cell is a formula.
struct CSV {
  let lines: [String]

  init(_ rows: [RecordRow]) {
    let values = rows.map { row in
      Dictionary((row.record?.displayFields ?? []).map { ($0.name, $0.value) }) { first, _ in first
      }
    }
    let fields = Set(values.flatMap(\.keys)).sorted()
    let heading = (["id", "recordName", "recordType", "title", "changedAt", "unread"]).map(
      Self.cell)
    // A field may be called as one of the first columns is.
    let columns = fields.map { heading.contains($0) ? "fields." + $0 : $0 }.map(Self.cell)
    let cells = zip(rows, values).map { row, values in
      [
        row.id, row.recordName, row.recordType ?? "", row.title, row.changedAt?.iso8601 ?? "",
        String(row.isUnread),
      ].map(Self.cell)
        + fields.map { values[$0].map(Self.cell(for:)) ?? "" }
    }
    lines = ([heading + columns] + cells).map { $0.joined(separator: ",") }
  }

  private static func cell(for value: FieldValue) -> String {
    switch value {
    case .int64, .double: value.plainText
    default: cell(value.assets.isEmpty ? value.plainText : value.readableText)
    }
  }

  /// An apostrophe makes a spreadsheet take a cell for text.
  private static func cell(_ text: String) -> String {
    let first = text.printable.unicodeScalars.first { !$0.properties.isWhitespace }
    let safe = (first.map("=+-@＝＋－＠".unicodeScalars.contains) == true ? "'" : "") + text.printable
    guard safe.unicodeScalars.contains(where: ",;\"\n".unicodeScalars.contains) else { return safe }
    return "\"" + safe.replacingScalars { $0 == "\"" ? "\"\"" : nil } + "\""
  }
}
