import CloudKitModel
import Platform

extension Timestamp {
  /// Reads a date, which is local unless it has an offset, or a local `07:00`. That is its next
  /// occurrence, or with `isPast` its last.
  package init?(typed text: String, now: Timestamp, isPast: Bool) {
    let zone = LocalZone()
    if text.contains(":"), let minute = minuteOfDay(text) {
      let day: Int64 = 86_400
      let today = zone.wallSeconds(at: now) / day * day + Int64(minute) * 60
      let candidates = [today - day, today, today + day].map(zone.time(atWallSeconds:))
      let found = isPast ? candidates.last { $0 <= now } : candidates.first { $0 > now }
      guard let found else { return nil }
      self = found
    } else {
      guard let date = DateText(text) else { return nil }
      self = date.moments(in: zone).first ?? zone.time(atWallSeconds: date.wallMilliseconds / 1000)
    }
  }
}

extension DateText {
  /// None in the hour that the clocks skip, and two in the hour that they repeat.
  func moments(in zone: LocalZone) -> [Timestamp] {
    let wall = Timestamp(milliseconds: wallMilliseconds)
    if let offset { return [wall - .seconds(offset)] }
    guard hasTime else { return [zone.time(atWallSeconds: wallMilliseconds / 1000)] }
    let day = Duration.seconds(86_400)
    return [wall - day, wall + day].map(zone.offset(at:)).distinct.compactMap { offset in
      let moment = wall - .seconds(offset)
      return zone.offset(at: moment) == offset ? moment : nil
    }
  }
}

extension LocalZone {
  /// In seconds east of UTC.
  fileprivate func offset(at time: Timestamp) -> Int64 {
    wallSeconds(at: time) - time.milliseconds / 1000
  }

  /// In ISO 8601, with this zone's offset.
  func text(of time: Timestamp) -> String {
    let offset = offset(at: time)
    guard offset != 0, offset % 60 == 0 else { return time.exactISO8601 }
    let digits = [abs(offset) / 3600, abs(offset) / 60 % 60].map { String(100 + $0).dropFirst() }
    return (time + .seconds(offset)).exactISO8601.dropLast() + (offset < 0 ? "-" : "+")
      + digits.joined(separator: ":")
  }
}

extension String {
  /// This predicate with an offset in each `DATE(…)`, so that it means the same in any time zone.
  package func withDateOffsets() throws -> String {
    let zone = LocalZone()
    return try RecordPredicate.replacingDates(in: self) { text in
      // The parser has the words for what is nothing like a date.
      guard DateText(String(text.prefix(10))) != nil, DateText(text)?.offset == nil else {
        return nil
      }
      return zone.text(of: try ValueReader.date(text, of: "DATE", in: zone))
    }
  }
}
