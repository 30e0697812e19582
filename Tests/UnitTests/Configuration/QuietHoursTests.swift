import CloudKitModel
import Configuration
import Platform
import Testing

struct QuietHoursTests {
  /// 4 January 2030 is a Friday. London's clocks change on 31 March and 27 October.
  @Test(arguments: [
    ("22:00-07:00", "2030-01-04T23:00:00Z", 8.0), ("22:00-07:00", "2030-01-05T06:30:00Z", 0.5),
    ("22:00-07:00", "2030-01-05T07:00:00Z", nil),
    ("22-7", "2030-07-01T21:00:00Z", 9), ("22:00–07:00", "2030-03-30T22:00:00Z", 8),
    ("22:00-07:00", "2030-10-26T21:00:00Z", 10),
    ("Mon-Fri 22:00-07:00, Sat-Sun 23:00-09:00", "2030-01-05T06:00:00Z", 1),
    ("Mon-Fri 22:00-07:00, Sat-Sun 23:00-09:00", "2030-01-05T22:30:00Z", nil),
    ("Mon-Fri 22:00-07:00, Sat-Sun 23:00-09:00", "2030-01-07T08:00:00Z", 1),
    ("sat, sunday 00:00-24:00", "2030-01-05T12:00:00Z", 36),
    ("Fri-Mon 12:00-13:00", "2030-01-07T12:00:00Z", 1), ("none", "2030-01-04T23:00:00Z", nil),
  ])
  func theyLastByTheClockOnTheWall(text: String, time: String, hours: Double?) throws {
    let zone = try #require(LocalZone(identifier: "Europe/London"))
    let moment = try #require(Timestamp(iso8601: time))
    #expect(
      try QuietHours(parsing: text).remaining(at: moment, in: zone)
        == hours.map { .seconds($0 * 3600) })
  }

  @Test(arguments: [
    ("25:00-7", "'25:00' is not a time"), ("Moon 22:00-07:00", "'Moon' is not a day"),
    ("22:00", "has no end"), ("Mon", "names no times"),
  ])
  func aMistakeNamesItsLineAndGivesAnExample(text: String, cause: String) {
    let message = complaint { try settings("[agent]\nquiet-hours = \(text)\n" + account) }
    #expect(
      message.contains("config.ini:2:") && message.contains(cause)
        && message.contains("Mon-Fri 22:00-07:00"))
  }

  @Test(arguments: [
    ("1h30m", 5400.0), ("1 hour 30 min", 5400), ("90s", 90), ("1h30", nil), ("h", nil),
  ])
  func aDurationMayHaveSeveralUnits(text: String, seconds: Double?) {
    #expect(Duration(parsing: text) == seconds.map { .seconds($0) })
  }
}
