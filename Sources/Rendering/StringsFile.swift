import CloudKitModel

/// Apple's `.strings` format: `"key" = "value";`, with comments as in C.
package struct StringsFile {
  private var rest: Substring.UnicodeScalarView
  private var line = 1

  package static func parse(_ text: String) throws(ValueError) -> [String: String] {
    var parser = StringsFile(rest: text[...].unicodeScalars)
    var table: [String: String] = [:]
    while try parser.skipToToken() {
      let key = try parser.string()
      let value = try parser.take("=") ? parser.string() : key
      guard try parser.take(";") else {
        throw parser.mistake(#"expected a semicolon. Write "key" = "value";"#)
      }
      // On Apple's systems too, the last value of a repeated key wins.
      table[key] = value
    }
    return table
  }

  private mutating func next() -> Unicode.Scalar? {
    if rest.first == "\n" { line += 1 }
    return rest.popFirst()
  }

  /// Returns whether anything is left.
  private mutating func skipToToken() throws(ValueError) -> Bool {
    while let first = rest.first {
      if rest.starts(with: "//".unicodeScalars) {
        rest = rest.drop { $0 != "\n" }
      } else if rest.starts(with: "/*".unicodeScalars) {
        let unclosed = mistake("this comment is never closed. Add */")
        rest = rest.dropFirst(2)
        while !rest.starts(with: "*/".unicodeScalars) {
          guard next() != nil else { throw unclosed }
        }
        rest = rest.dropFirst(2)
      } else if first.properties.isWhitespace {
        _ = next()
      } else {
        return true
      }
    }
    return false
  }

  private mutating func take(_ mark: Unicode.Scalar) throws(ValueError) -> Bool {
    try skipToToken() && rest.first == mark && next() == mark
  }

  private mutating func string() throws(ValueError) -> String {
    guard try take("\"") else {
      let word = rest.prefix {
        $0.properties.isAlphabetic || "0123456789_.-".unicodeScalars.contains($0)
      }
      guard !word.isEmpty else { throw mistake("expected text in straight double quotes") }
      rest = rest[word.endIndex...]
      return String(word)
    }
    let unclosed = mistake("this quote is never closed")
    var units: [UInt16] = []
    while let scalar = next() {
      if scalar == "\"" { return String(decoding: units, as: UTF16.self) }
      guard scalar == "\\", let escaped = next() else {
        units += scalar.utf16
        continue
      }
      if escaped == "u" || escaped == "U", let unit = UInt16(String(rest.prefix(4)), radix: 16) {
        units.append(unit)
        rest = rest.dropFirst(4)
      } else {
        units += (["n": "\n", "t": "\t", "r": "\r"][escaped] ?? escaped).utf16
      }
    }
    throw unclosed
  }

  private func mistake(_ problem: String) -> ValueError { ValueError("line \(line): \(problem)") }
}
