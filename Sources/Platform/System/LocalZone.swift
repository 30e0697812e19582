internal import CGLib
import CloudKitModel

/// A time zone's rules, from the system's database.
package final class LocalZone: @unchecked Sendable {
  private let zone: OpaquePointer

  /// The user's, as it is set now.
  package init() { zone = g_time_zone_new_local() }

  /// - Parameter identifier: Such as `Europe/London`.
  package init?(identifier: String) {
    guard let found = g_time_zone_new_identifier(identifier) else { return nil }
    zone = found
  }

  deinit { g_time_zone_unref(zone) }

  /// What a clock on the wall shows at `time`, as seconds since its own 1970.
  package func wallSeconds(at time: Timestamp) -> Int64 {
    let seconds = gint64(time.milliseconds / 1000)
    return Int64(seconds)
      + Int64(
        g_time_zone_get_offset(
          zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, seconds)))
  }

  /// When a clock on the wall shows this. For a time that is skipped, the moment after the skip.
  package func time(atWallSeconds seconds: Int64) -> Timestamp {
    var adjusted = gint64(seconds)
    let interval = g_time_zone_adjust_time(zone, G_TIME_TYPE_DAYLIGHT, &adjusted)
    return Timestamp(
      milliseconds: (Int64(adjusted) - Int64(g_time_zone_get_offset(zone, interval))) * 1000)
  }
}

extension Timestamp {
  /// In the user's time zone, by a `strftime` pattern.
  package func local(_ pattern: String = "%-d %b %Y, %H:%M") -> String {
    guard let moment = g_date_time_new_from_unix_local(gint64(milliseconds / 1000)) else {
      return iso8601
    }
    defer { g_date_time_unref(moment) }
    return takeString(g_date_time_format(moment, pattern)) ?? iso8601
  }
}
