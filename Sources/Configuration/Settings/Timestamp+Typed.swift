import CloudKitModel
import Platform

extension Timestamp {
  /// Reads a local `07:00`, `2030-01-02` or `2030-01-02 07:00`, or ISO 8601 with an offset. A time
  /// of day alone is its next occurrence, or with `isPast` its last.
  package init?(typed text: String, now: Timestamp, isPast: Bool) {
    let zone = LocalZone()
    if text.contains(":"), let minute = minuteOfDay(text) {
      let day: Int64 = 86_400
      let today = zone.wallSeconds(at: now) / day * day + Int64(minute) * 60
      let candidates = [today - day, today, today + day].map(zone.time(atWallSeconds:))
      let found = isPast ? candidates.last { $0 <= now } : candidates.first { $0 > now }
      guard let found else { return nil }
      self = found
    } else if let date = Timestamp(iso8601: String(text.prefix(10))), text.count >= 10,
      let minute = text.count == 10 ? 0 : minuteOfDay(String(text.dropFirst(11)))
    {
      self = zone.time(atWallSeconds: date.milliseconds / 1000 + Int64(minute) * 60)
    } else {
      self.init(iso8601: text)
    }
  }
}
