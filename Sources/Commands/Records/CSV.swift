import AgentAPI
import CloudKitModel
import Platform

/// Records as a table for a spreadsheet, in which no cell is a formula.
struct CSV {
  private static let ownColumns = [
    "id", "recordName", "recordType", "title", "changedAt", "unread",
  ]

  private let fields: [String]
  private let isChosen: Bool

  /// With exactly these columns.
  init(columns: [String]) {
    fields = columns
    isChosen = true
  }

  /// With ckbell's own columns, and one for each of these fields.
  init(fields: Set<String>) {
    self.fields = fields.sorted()
    isChosen = false
  }

  var heading: String {
    // A field may be called as one of the first columns is.
    let names =
      isChosen
      ? fields : Self.ownColumns + fields.map { Self.ownColumns.contains($0) ? "fields." + $0 : $0 }
    return names.map(Self.cell).joined(separator: ",")
  }

  func line(for row: RecordRow) -> String {
    let own = [
      row.id, row.recordName, row.recordType ?? "", row.title, row.changedAt?.iso8601 ?? "",
      String(row.isUnread),
    ]
    let values = row.values(of: fields).map { $0.map(Self.cell(for:)) ?? "" }
    return ((isChosen ? [] : own.map(Self.cell)) + values).joined(separator: ",")
  }

  private static func cell(for value: FieldValue) -> String {
    switch value {
    case .int64, .double: value.plainText
    case .asset, .list(.asset, _): cell(value.readableText)
    case .list(_, let members):
      cell(members.map(\.plainText).map(quotedIfNeeded).joined(separator: ","))
    default: cell(value.plainText)
    }
  }

  /// A list's cell is itself a line of CSV, so that `["a,b"]` and `["a", "b"]` differ.
  private static func quotedIfNeeded(_ member: String) -> String {
    member.isEmpty || member.unicodeScalars.contains(where: ",\"\n".unicodeScalars.contains)
      ? quoted(member) : member
  }

  /// An apostrophe makes a spreadsheet take a cell for text.
  private static func cell(_ text: String) -> String {
    let first = text.printable.unicodeScalars.first { !$0.properties.isWhitespace }
    let safe = (first.map("=+-@＝＋－＠".unicodeScalars.contains) == true ? "'" : "") + text.printable
    return safe.unicodeScalars.contains(where: ",;\"\n".unicodeScalars.contains)
      ? quoted(safe) : safe
  }

  private static func quoted(_ text: String) -> String {
    "\"" + text.replacingScalars { $0 == "\"" ? "\"\"" : nil } + "\""
  }
}
