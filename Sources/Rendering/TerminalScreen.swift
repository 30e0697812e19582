import CloudKitModel

extension String {
  /// What a terminal would show: no colours or other codes, and only the last state of a progress line.
  package var withoutTerminalCodes: String {
    guard unicodeScalars.contains(where: TerminalScreen.isCode) else { return self }
    var screen = TerminalScreen(rest: unicodeScalars[...])
    return screen.text()
  }
}

/// Plays a program's output back, in time that grows with its length.
private struct TerminalScreen {
  /// How far the cursor can go past the text, so that a short code can't make a long line.
  private static let width = 120

  var rest: Substring.UnicodeScalarView
  var lines: [[Unicode.Scalar]] = [[]]
  var row = 0
  var column = 0

  static func isCode(_ scalar: Unicode.Scalar) -> Bool {
    switch scalar.value {
    case 0x09, 0x0A: false
    case ..<0x20, 0x7F...0x9F: true
    default: false
    }
  }

  mutating func text() -> String {
    while let scalar = rest.popFirst() {
      switch scalar {
      case "\n", "\u{0B}", "\u{0C}", "\u{85}":
        row = row + 1
        column = 0
        if row == lines.count { lines.append([]) }
      case "\r": column = 0
      case "\u{08}": column = max(column - 1, 0)
      case "\u{1B}": readEscape()
      case "\u{9B}": readControlSequence()
      default: if !Self.isCode(scalar) { write(scalar) }
      }
    }
    return String(String.UnicodeScalarView(lines.joined(separator: ["\n"])))
  }

  private mutating func write(_ scalar: Unicode.Scalar) {
    if column < lines[row].count {
      lines[row][column] = scalar
    } else {
      column = min(column, max(lines[row].count, Self.width))
      if column > lines[row].count {
        lines[row] += Array(repeating: " ", count: column - lines[row].count)
      }
      lines[row].append(scalar)
    }
    column += 1
  }

  private mutating func readEscape() {
    switch rest.first {
    case "[":
      rest.removeFirst()
      readControlSequence()
    case "]", "P", "X", "^", "_":
      // A title, a link's address or a picture, which a bell or the next escape ends.
      rest = rest.drop { $0 != "\u{07}" && $0 != "\u{1B}" && $0 != "\u{9C}" && $0 != "\n" }
    default:
      rest = rest.drop { (0x20...0x2F).contains($0.value) }
      if let last = rest.first, (0x30...0x7E).contains(last.value) { rest.removeFirst() }
    }
  }

  private mutating func readControlSequence() {
    let parameters = rest.prefix { (0x20...0x3F).contains($0.value) }
    rest = rest[parameters.endIndex...]
    guard let command = rest.first, (0x40...0x7E).contains(command.value) else { return }
    rest.removeFirst()
    guard command != "m" else { return }
    let number = UInt16(String(parameters)).map(Int.init) ?? 0
    let steps = max(number, 1)
    switch command {
    case "A": row = max(row - steps, 0)
    case "B": row = min(row + steps, lines.count - 1)
    case "C": column += steps
    case "D": column = max(column - steps, 0)
    case "E":
      row = min(row + steps, lines.count - 1)
      column = 0
    case "F":
      row = max(row - steps, 0)
      column = 0
    case "G": column = steps - 1
    case "J" where number == 0:
      lines.removeLast(lines.count - row - 1)
      eraseToEndOfLine()
    case "K" where number == 0: eraseToEndOfLine()
    case "K": lines[row] = []
    default: break
    }
  }

  private mutating func eraseToEndOfLine() {
    lines[row].removeLast(max(lines[row].count - column, 0))
  }
}
