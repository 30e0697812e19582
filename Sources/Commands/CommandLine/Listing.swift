import CloudKitModel
import Platform

/// A table. A terminal also gets its headings, its states in colour, and a line when it is empty.
struct Listing {
  var headings: [String]
  var rows: [[String]]

  func print(on console: any Console, ifEmpty remark: String) {
    guard console.showsOutput else {
      if !rows.isEmpty { console.print(table(rows)) }
      return
    }
    guard !rows.isEmpty else { return console.print(remark) }
    let lines = aligned([headings] + rows)
    console.print([(lines[0].joined(), .bold)])
    for cells in lines.dropFirst() {
      console.print(
        zip(headings, cells).flatMap { heading, cell -> [(String, TextStyle?)] in
          guard heading == "STATE" else { return [(cell, nil)] }
          let state = cell.trimmed
          return [(state, Self.style(of: state)), (String(cell.dropFirst(state.count)), nil)]
        })
    }
  }

  static func style(of state: String) -> TextStyle? {
    switch state {
    case "ok", "connected", "saved", "adopted": .green
    case "warning", "polling", "starting", "missing", "different", "unknown": .yellow
    case "failed", "blocked", "offline", "signed-out": .red
    default: nil
    }
  }
}

/// Lines up columns. Each cell stays on its line, whoever wrote it.
func table(_ rows: [[String]]) -> String {
  aligned(rows).map { $0.joined() }.joined(separator: "\n")
}

/// Pads each cell to the start of the next column. No row ends in spaces.
private func aligned(_ rows: [[String]]) -> [[String]] {
  let cells = rows.map { $0.map(\.printableLine) }
  var widths: [Int: Int] = [:]
  for row in cells {
    for (column, cell) in row.enumerated() { widths[column] = max(widths[column] ?? 0, cell.count) }
  }
  return cells.map { row in
    guard let last = row.lastIndex(where: { $0.contains { $0 != " " } }) else { return [] }
    let padded = row[..<last].enumerated().map { column, cell in
      cell + String(repeating: " ", count: widths[column, default: 0] - cell.count + 2)
    }
    return padded + [String(row[last].dropLast(row[last].reversed().prefix { $0 == " " }.count))]
  }
}
