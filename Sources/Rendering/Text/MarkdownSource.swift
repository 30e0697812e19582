import CloudKitModel

/// Hides from md4c the signs that it would take for markup, and that a sender does not mean so: a single
/// tilde, an underscore in an address, and the colon of `[INFO]: started`.
enum MarkdownSource {
  /// From the end of the last private-use plane, where no font has signs.
  private static let substitutes: [Unicode.Scalar: Unicode.Scalar] = [
    "~": "\u{10FFFB}", "_": "\u{10FFFC}", ":": "\u{10FFFD}",
  ]

  static func hidingPlainSigns(in markdown: String) -> String {
    var scalars = Array(markdown.withoutNUL.unicodeScalars)
    let underscores = LinkScanner(scalars: scalars).links().flatMap { link in
      // Those at its end may close an emphasis.
      link.range.reversed().drop { scalars[$0] == "_" }.filter {
        scalars[$0] == "_" && scalars[max($0 - 1, 0)] != "\\"
      }
    }
    for index in singleTildes(in: scalars) + underscores + colonsOfFalseDefinitions(in: scalars) {
      scalars[index] = substitutes[scalars[index]] ?? scalars[index]
    }
    return String(String.UnicodeScalarView(scalars))
  }

  static func restoringSigns(in text: String) -> String {
    text.replacingScalars { scalar in
      scalar.isASCII ? nil : substitutes.first { $0.value == scalar }.map { String($0.key) }
    }
  }

  private static func singleTildes(in scalars: [Unicode.Scalar]) -> [Int] {
    scalars.indices.filter { index in
      scalars[index] == "~"
        && (index == 0 || scalars[index - 1] != "~" && scalars[index - 1] != "\\")
        && scalars[(index + 1)...].first != "~"
    }
  }

  /// `[label]: target` defines a link and is not shown. It counts as that only if it is used, and leads somewhere.
  private static func colonsOfFalseDefinitions(in scalars: [Unicode.Scalar]) -> [Int] {
    var definitions: [(colon: Int, label: String)] = []
    var used: Set<String> = []
    var opening: Int?
    for (index, scalar) in scalars.enumerated() {
      if scalar == "[" { opening = index }
      guard scalar == "]", let start = opening else { continue }
      opening = nil
      let label = String(String.UnicodeScalarView(scalars[start..<index])).lowercased()
      if scalars[(index + 1)...].first == ":" {
        definitions.append((index + 1, label))
      } else {
        used.insert(label)
      }
    }
    return definitions.filter { colon, label in
      let target = scalars[(colon + 1)...].prefix(24).drop {
        $0.properties.isWhitespace || $0 == "<"
      }
      return !used.contains(label)
        || !["http:", "https:", "mailto:"].contains { target.starts(with: $0.unicodeScalars) }
    }.map(\.colon)
  }
}
