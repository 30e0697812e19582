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
}
