import FoundationEssentials

/// A date in ISO 8601 as people type it: with `T` or a space, and with or without a time and an offset.
package struct DateText: Sendable {
  /// What a clock on the wall shows, in milliseconds since its own 1970.
  package let wallMilliseconds: Int64
  /// In seconds east of UTC.
  package let offset: Int64?
  package let hasTime: Bool

  package init?(_ text: String) {
    var rest = text[...].utf8
    guard let day = Self.day(String(decoding: rest.prefix(10), as: UTF8.self)) else { return nil }
    rest = rest.dropFirst(10)
    hasTime = !rest.isEmpty
    var time: Int64 = 0
    if hasTime {
      guard rest.take(oneOf: "Tt ") != nil, let read = Self.timeOfDay(from: &rest) else {
        return nil
      }
      time = read
    }
    wallMilliseconds = day + time
    if rest.isEmpty {
      offset = nil
    } else {
      guard let read = Self.offset(from: &rest), rest.isEmpty else { return nil }
      offset = read
    }
  }

  private static func day(_ text: String) -> Int64? {
    let style = Date.ISO8601FormatStyle()
    // The parser would roll the 31st of February over into March.
    guard text.utf8.count == 10, let date = try? style.parse(text + "T00:00:00Z"),
      style.format(date).hasPrefix(text)
    else { return nil }
    return Int64(date.timeIntervalSince1970) * 1000
  }

  private static func timeOfDay(from rest: inout Substring.UTF8View) -> Int64? {
    guard let hour = rest.number(digits: 1...2, below: 24), rest.take(oneOf: ":") != nil,
      let minute = rest.number(digits: 2...2, below: 60)
    else { return nil }
    let start = (hour * 60 + minute) * 60_000
    guard rest.take(oneOf: ":") != nil else { return start }
    guard let second = rest.number(digits: 2...2, below: 60) else { return nil }
    guard rest.take(oneOf: ".") != nil else { return start + second * 1000 }
    guard let fraction = Double("0." + rest.takeDigits(atMost: 9)) else { return nil }
    return start + second * 1000 + Int64((fraction * 1000).rounded())
  }

  private static func offset(from rest: inout Substring.UTF8View) -> Int64? {
    rest.take(oneOf: " ")
    if rest.take(oneOf: "Zz") != nil { return 0 }
    guard let sign = rest.take(oneOf: "+-"), let hours = rest.number(digits: 2...2, below: 24)
    else { return nil }
    rest.take(oneOf: ":")
    guard let minutes = rest.isEmpty ? 0 : rest.number(digits: 2...2, below: 60) else { return nil }
    return (hours * 60 + minutes) * (sign == UInt8(ascii: "-") ? -60 : 60)
  }
}

extension Substring.UTF8View {
  @discardableResult
  fileprivate mutating func take(oneOf bytes: String) -> UInt8? {
    guard let first, bytes.utf8.contains(first) else { return nil }
    self = dropFirst()
    return first
  }

  fileprivate mutating func takeDigits(atMost count: Int) -> String {
    let digits = prefix(count).prefix { (UInt8(ascii: "0")...UInt8(ascii: "9")).contains($0) }
    self = dropFirst(digits.count)
    return String(decoding: digits, as: UTF8.self)
  }

  fileprivate mutating func number(digits: ClosedRange<Int>, below limit: Int64) -> Int64? {
    let text = takeDigits(atMost: digits.upperBound)
    guard digits.contains(text.count), let value = Int64(text), value < limit else { return nil }
    return value
  }
}
