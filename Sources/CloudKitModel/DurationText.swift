extension Duration {
  private static let units: [(symbol: String, name: String, milliseconds: Int64)] = [
    ("w", "week", 604_800_000), ("d", "day", 86_400_000), ("h", "hour", 3_600_000),
    ("m", "minute", 60_000), ("s", "second", 1000), ("ms", "millisecond", 1),
  ]

  /// Reads `1s`, `5m`, `1.5h`, `1h30m`, `30 days` and the like. A number needs its unit, except for `0`.
  package init?(parsing text: String) {
    var parts: [Duration] = []
    var rest = text[...]
    repeat {
      let word = rest.drop { $0.isNumber || $0 == "." }.prefix { !$0.isNumber }
      guard
        let part = Duration(
          part: String(rest[..<word.endIndex]), isAlone: word.isEmpty && parts.isEmpty)
      else { return nil }
      parts.append(part)
      rest = rest[word.endIndex...]
    } while !rest.isEmpty && parts.count < Self.units.count
    guard rest.isEmpty else { return nil }
    self = parts.reduce(.zero, +)
  }

  private init?(part text: String, isAlone: Bool) {
    let number = text.prefix { $0.isASCII && $0.isNumber || $0 == "." }
    let word = text.dropFirst(number.count).trimmed.lowercased()
    let unit = Self.units.first { unit in
      [unit.name, String(unit.name.prefix(3))].flatMap { [$0, $0 + "s"] }.contains(word)
        || unit.symbol == word
    }
    guard let count = Double(number), count < 1e6, unit != nil || isAlone && text == "0" else {
      return nil
    }
    self = .milliseconds(Int64((count * Double(unit?.milliseconds ?? 0)).rounded()))
  }

  /// In the largest unit that divides it, such as `5m`.
  package var text: String {
    let unit = Self.units.dropFirst().first { milliseconds.isMultiple(of: $0.milliseconds) }
    guard let unit, milliseconds != 0 else { return "0s" }
    return "\(milliseconds / unit.milliseconds)\(unit.symbol)"
  }
}
