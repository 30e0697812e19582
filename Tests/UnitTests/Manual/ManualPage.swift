import CloudKitModel
import Harness

/// A page of the manual, read for what its tables name.
struct ManualPage {
  let lines: [String]

  init(_ name: String) throws { self.init(text: try text(at: "\(repository)/docs/\(name).md")) }

  init(text: String) { lines = text.split(separator: "\n").map(String.init) }

  /// The lines after the one that starts with `start`, up to the next that starts with any of `ends`.
  func part(from start: String, to ends: String...) -> ManualPage {
    let rest = lines.drop { !$0.hasPrefix(start) }.dropFirst()
    return ManualPage(
      text: rest.prefix { line in !ends.contains(where: line.hasPrefix) }.joined(separator: "\n"))
  }

  /// The cells of each row of its tables.
  var rows: [[String]] {
    lines.filter { $0.hasPrefix("| ") }.map { line in
      line.replacing("\\|", with: " ").split(separator: "|").map(\.trimmed)
    }
  }

  /// What stands between backticks in the first cell of a row.
  var subjects: [String] { rows.flatMap { Self.code(in: $0[0]) } }

  static func code(in text: String) -> [String] {
    text.matches(of: /`([^`]+)`/).map { String($0.1) }
  }

  /// The options in some code, without their dashes.
  static func options(in code: [String]) -> Set<String> {
    Set(code.flatMap { $0.matches(of: /--([a-z-]+)/).map { String($0.1) } })
  }
}
