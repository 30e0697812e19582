/// Text from strangers, made safe for each place that shows it.
extension StringProtocol {
  /// Without the characters that steer a terminal, reorder text or break XML. Lines are kept.
  package var printable: String {
    replacingScalars { scalar in
      switch scalar {
      case "\n": nil
      case "\t": " "
      case "\r", "\u{202A}"..."\u{202E}", "\u{2066}"..."\u{2069}": ""
      case "\0"..."\u{1F}", "\u{7F}"..."\u{9F}", "\u{FFFE}", "\u{FFFF}": "\u{FFFD}"
      default: nil
      }
    }
  }

  /// ``printable``, on one line.
  package var printableLine: String { printable.replacingScalars { $0 == "\n" ? " " : nil } }

  /// Safe as HTML text and as a quoted attribute.
  package var htmlEscaped: String {
    printable.replacingScalars { scalar in
      switch scalar {
      case "&": "&amp;"
      case "<": "&lt;"
      case ">": "&gt;"
      case "\"": "&quot;"
      case "'": "&#39;"
      default: nil
      }
    }
  }

}
