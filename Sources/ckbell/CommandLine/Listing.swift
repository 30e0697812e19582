import CloudKitModel
import Platform

/// A table. A terminal also gets its headings, its states in colour, and a line when it is empty.
struct Listing {
  var headings: [String]
  var rows: [[String]]

  func print(ifEmpty remark: String) {
    guard Terminal.showsOutput else { return rows.isEmpty ? () : Terminal.print(table(rows)) }
    guard !rows.isEmpty else { return Terminal.print(remark) }
    let lines = table([headings] + rows).split(separator: "\n", omittingEmptySubsequences: false)
      .map(String.init)
    Terminal.print([(lines[0], .bold)])
    let stateColumn = headings.firstIndex(of: "STATE")
    let offset =
      lines[0].firstRange(of: "STATE").map {
        lines[0].distance(from: lines[0].startIndex, to: $0.lowerBound)
      } ?? 0
    for (row, line) in zip(rows, lines.dropFirst()) {
      let state = stateColumn.map { row[$0] } ?? ""
      let rest = line.dropFirst(offset)
      Terminal.print([
        (String(line.prefix(offset)), nil),
        (String(rest.prefix(state.count)), Self.style(of: state)),
        (String(rest.dropFirst(state.count)), nil),
      ])
    }
  }

  static func style(of state: String) -> Terminal.Style? {
    switch state {
    case "ok", "connected", "saved", "adopted": .green
    case "warning", "polling", "starting", "missing", "different", "unknown": .yellow
    case "failed", "blocked", "offline", "signed-out": .red
    default: nil
    }
  }
}

/// Runs `body`, with a spinner on a terminal once it has taken a moment.
@MainLoop
func waiting<Value>(_ what: String, _ body: @MainLoop () async throws -> Value) async rethrows
  -> Value
{
  var isShown = false
  let spinner = spawn {
    await SystemClock().sleep(for: .milliseconds(400))
    for frame in 0... {
      guard !Task.isCancelled else { return }
      isShown = true
      Terminal.showTransient("\(Array("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")[frame % 10]) \(what)")
      await SystemClock().sleep(for: .milliseconds(100))
    }
  }
  defer {
    spinner.cancel()
    if isShown { Terminal.showTransient("") }
  }
  return try await body()
}
