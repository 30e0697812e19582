import FoundationEssentials

/// A moment as CloudKit counts it: whole milliseconds since 1970.
public struct Timestamp: Sendable, Hashable, Comparable, JSONRepresentable {
  /// Years 1 to 9999. Within them no arithmetic overflows and every calendar works.
  private static let range: ClosedRange<Int64> = -62_135_596_800_000...253_402_300_799_999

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
    let full = text.count == 10 ? text + "T00:00:00Z" : text
    let style = Date.ISO8601FormatStyle(includingFractionalSeconds: text.contains("."))
    guard full.count <= 40, full.allSatisfy(\.isASCII), let date = try? style.parse(full),
      let value = Int64(exactly: (date.timeIntervalSince1970 * 1000).rounded()),
      // The parser would roll the 31st of February over into March.
      let day = try? Date.ISO8601FormatStyle().parse(full.prefix(10) + "T00:00:00Z"),
      Date.ISO8601FormatStyle().format(day).hasPrefix(full.prefix(10))
    else { return nil }
    self.init(json: .integer(value))
  }

  public var json: JSON { .integer(milliseconds) }

  public var date: Date { Date(timeIntervalSince1970: Double(milliseconds) / 1000) }

  /// In UTC and whole seconds, such as `2030-01-02T03:04:05Z`.
  public var iso8601: String { Date.ISO8601FormatStyle().format(date) }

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
