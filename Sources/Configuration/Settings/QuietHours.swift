import CloudKitModel
import Platform

/// The times of the week at which banners and sounds are postponed, by the clock on the wall.
package struct QuietHours: Sendable, Hashable {
  package static let none: QuietHours = QuietHours()

  private static let minutesInADay = 24 * 60
  private static let minutesInAWeek = 7 * minutesInADay
  private static let dayNames = [
    "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday",
  ]
  private static let example =
    "Write a span such as 22:00-07:00, or Mon-Fri 22:00-07:00, Sat-Sun 23:00-09:00, or none."

  /// In minutes from Monday's midnight. One may run on into the next week.
  private var spans: [Range<Int>] = []

  private init() {}

  /// Reads spans that are separated by commas. A day is that of a span's start.
  package init(parsing text: String) throws(ValueError) {
    guard text.lowercased() != "none" else { return }
    var days: [Int] = []
    for part in text.replacingScalars({ "–—".unicodeScalars.contains($0) ? "-" : nil }).split(
      separator: ",")
    {
      let names = part.prefix { !$0.isNumber }
      if !names.trimmed.isEmpty { days += try Self.days(names.trimmed) }
      // In "Sat, Sun 23:00-09:00" the first day waits for the span after the comma.
      guard let times = part.dropFirst(names.count).trimmed.nonEmpty else { continue }
      guard let (from, to) = times.halves(around: "-") else {
        throw ValueError("'\(times)' has no end. \(Self.example)")
      }
      let start = try Self.minute(from)
      let end = try Self.minute(to)
      guard start != end else {
        throw ValueError("'\(times)' ends when it starts. For a whole day, write 00:00-24:00.")
      }
      let length = end > start ? end - start : end + Self.minutesInADay - start
      spans += (days.nonEmpty ?? Array(0..<7)).map { $0 * Self.minutesInADay + start }.map {
        $0..<$0 + length
      }
      days = []
    }
    guard days.isEmpty, !spans.isEmpty else {
      throw ValueError("'\(text)' names no times for its last day. \(Self.example)")
    }
  }

  /// How long it stays quiet from `time` on; `nil` when it is not quiet then. If it is always quiet,
  /// the answer is a week.
  package func remaining(at time: Timestamp, in zone: LocalZone) -> Duration? {
    guard isQuiet(at: time, in: zone) else { return nil }
    // Going by minutes needs no arithmetic on days that have 23 or 25 hours.
    let start = Timestamp(milliseconds: time.milliseconds / 60_000 * 60_000)
    let minutes = (1..<Self.minutesInAWeek).first {
      !isQuiet(at: start + .seconds($0 * 60), in: zone)
    }
    return start + .seconds((minutes ?? Self.minutesInAWeek) * 60) - time
  }

  private func isQuiet(at time: Timestamp, in zone: LocalZone) -> Bool {
    guard !spans.isEmpty else { return false }
    // 1970 began on a Thursday.
    let minute = Int(
      (zone.wallSeconds(at: time) / 60 + 3 * Int64(Self.minutesInADay)) % Int64(Self.minutesInAWeek)
    )
    return spans.contains { $0.contains(minute) || $0.contains(minute + Self.minutesInAWeek) }
  }

  private static func days(_ text: String) throws(ValueError) -> [Int] {
    let (from, to) = text.halves(around: "-") ?? (text, text)
    let first = try day(from)
    let last = try day(to)
    return (first...(last < first ? last + 7 : last)).map { $0 % 7 }
  }

  private static func day(_ text: String) throws(ValueError) -> Int {
    let name = text.trimmed.lowercased()
    guard name.count >= 2, let index = dayNames.firstIndex(where: { $0.hasPrefix(name) }) else {
      throw ValueError("'\(text.trimmed)' is not a day. \(example)")
    }
    return index
  }

  private static func minute(_ text: String) throws(ValueError) -> Int {
    guard let minute = minuteOfDay(text) else {
      throw ValueError("'\(text.trimmed)' is not a time of day. \(example)")
    }
    return minute
  }
}

/// Reads `7`, `7:30` or `07:30`, up to `24:00`.
package func minuteOfDay(_ text: String) -> Int? {
  let (hourText, minuteText) = text.trimmed.halves(around: ":") ?? (text.trimmed, "00")
  guard let hour = UInt8(hourText), let minute = UInt8(minuteText), minuteText.count == 2,
    minute < 60
  else { return nil }
  let total = Int(hour) * 60 + Int(minute)
  return total <= 24 * 60 ? total : nil
}
