import FoundationEssentials

/// A moment as CloudKit counts it: whole milliseconds since 1970.
public struct Timestamp: Sendable, Hashable, Comparable, JSONRepresentable {
  /// From `Date.distantPast` to the year 9999. Within them no arithmetic overflows and every calendar works.
  private static let range: ClosedRange<Int64> = -62_135_769_600_000...253_402_300_799_999

  private static let style = Date.ISO8601FormatStyle()

  public let milliseconds: Int64

  /// Clamps `milliseconds` to the years 1 to 9999.
  public init(milliseconds: Int64) {
    self.milliseconds = min(max(milliseconds, Self.range.lowerBound), Self.range.upperBound)
  }

  public init?(json: JSON) {
    guard let value = json.integer, Self.range.contains(value) else { return nil }
    milliseconds = value
  }

  /// Reads `2030-01-02T03:04:05Z`, with or without a fraction or an offset, or a date alone (UTC).
  public init?(iso8601 text: String) {
    guard let date = DateText(text), date.offset != nil || !date.hasTime else { return nil }
    self.init(json: .integer(date.wallMilliseconds - (date.offset ?? 0) * 1000))
  }

  public var json: JSON { .integer(milliseconds) }

  public var date: Date { Date(timeIntervalSince1970: Double(milliseconds) / 1000) }

  /// In UTC and whole seconds, such as `2030-01-02T03:04:05Z`.
  public var iso8601: String { Self.style.format(date) }

  /// The same with its milliseconds, if it has any.
  package var exactISO8601: String {
    let fraction = milliseconds - wholeSecond.milliseconds
    guard fraction != 0 else { return iso8601 }
    return wholeSecond.iso8601.dropLast() + "." + String(1000 + fraction).dropFirst() + "Z"
  }

  package var wholeSecond: Timestamp {
    Timestamp(milliseconds: milliseconds - (milliseconds % 1000 + 1000) % 1000)
  }

  public static func < (left: Self, right: Self) -> Bool { left.milliseconds < right.milliseconds }

  public static func + (moment: Self, span: Duration) -> Self {
    Self(milliseconds: moment.milliseconds + span.milliseconds)
  }

  public static func - (moment: Self, span: Duration) -> Self { moment + (.zero - span) }

  public static func - (later: Self, earlier: Self) -> Duration {
    .milliseconds(later.milliseconds - earlier.milliseconds)
  }
}

extension Duration {
  /// Whole milliseconds, saturating far beyond any calendar.
  package var milliseconds: Int64 {
    let bound: Int64 = 1 << 40
    return min(max(components.seconds, -bound), bound) * 1000
      + components.attoseconds / 1_000_000_000_000_000
  }
}
