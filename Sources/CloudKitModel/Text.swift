import FoundationEssentials

extension Sequence<UInt8> {
  package var hexadecimal: String {
    map { ($0 < 16 ? "0" : "") + String($0, radix: 16) }.joined()
  }

  package var base64: String { Data(self).base64EncodedString() }
}

extension [UInt8] {
  package init?(base64 text: String) {
    guard let data = Data(base64Encoded: text) else { return nil }
    self.init(data)
  }

  /// Bytes from the system's secure generator.
  package static func random(count: Int) -> [UInt8] {
    stride(from: 0, to: count, by: 8).flatMap { start in
      let word = UInt64.random(in: 0 ... .max)
      return (0..<Swift.min(8, count - start)).map { UInt8(truncatingIfNeeded: word >> ($0 * 8)) }
    }
  }
}

extension Collection {
  package var nonEmpty: Self? { isEmpty ? nil : self }

  /// Consecutive runs of at most `size` elements.
  package func batches(of size: Int) -> [[Element]] {
    let all = Array(self)
    return stride(from: 0, to: all.count, by: size).map { Array(all[$0...].prefix(size)) }
  }
}

extension Sequence {
  /// The elements that share a key, in order of first appearance.
  package func grouped<Key: Hashable>(by key: (Element) throws -> Key) rethrows
    -> [(key: Key, members: [Element])]
  {
    var positions: [Key: Int] = [:]
    var groups: [(key: Key, members: [Element])] = []
    for element in self {
      let key = try key(element)
      if let position = positions[key] {
        groups[position].members.append(element)
      } else {
        positions[key] = groups.count
        groups.append((key, [element]))
      }
    }
    return groups
  }
}

extension StringProtocol {
  /// Without white space at either end.
  package var trimmed: String {
    guard let first = firstIndex(where: { !$0.isWhitespace }),
      let last = lastIndex(where: { !$0.isWhitespace })
    else { return "" }
    return String(self[first...last])
  }

  /// The text on either side of the first `separator`.
  package func halves(around separator: Character) -> (before: String, after: String)? {
    firstIndex(of: separator).map { (String(self[..<$0]), String(self[index(after: $0)...])) }
  }

  /// What follows `prefix`, if the text starts with it.
  package func after(prefix: String) -> String? {
    hasPrefix(prefix) ? String(dropFirst(prefix.count)) : nil
  }

  /// Replaces scalars one by one. Escaping must work on scalars: a combining mark makes `<` part
  /// of another `Character`, but not of another byte.
  package func replacingScalars(_ replacement: (Unicode.Scalar) -> String?) -> String {
    var result = ""
    for scalar in unicodeScalars {
      if let text = replacement(scalar) {
        result += text
      } else {
        result.unicodeScalars.append(scalar)
      }
    }
    return result
  }

  /// At most `limit` scalars, ending in an ellipsis when something was cut.
  package func shortened(to limit: Int) -> String {
    if unicodeScalars.dropFirst(limit).isEmpty { return String(self) }
    return String(String.UnicodeScalarView(unicodeScalars.prefix(limit - 1))) + "…"
  }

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

  /// With everything percent-encoded but the characters that no part of a URL reserves.
  package var percentEncoded: String {
    replacingScalars { scalar in
      switch scalar {
      case "a"..."z", "A"..."Z", "0"..."9", "-", ".", "_", "~": nil
      default: scalar.utf8.map { "%" + [$0].hexadecimal.uppercased() }.joined()
      }
    }
  }
}
