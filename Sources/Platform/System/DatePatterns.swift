internal import CGLib
import CloudKitModel
import Glibc

/// `strftime` patterns in a locale's order and by its clock. The C library's own have seconds, and
/// numbers in place of months.
package struct DatePatterns: Sendable {
  package let day: String
  package let dayWithYear: String
  package let time: String
  /// What stands between the day and the time.
  package let separator: String

  /// - Parameters:
  ///   - date: The locale's pattern for a date.
  ///   - twelveHourTime: Its pattern for a time with AM or PM, if that clock is to be used.
  package init(date: String, twelveHourTime: String?) {
    func position(of letters: String) -> Int {
      Array(date).firstIndex(where: letters.contains) ?? .max
    }
    let isYearFirst = position(of: "YyF") < position(of: "deD")
    let hasUnits = isYearFirst && !date.allSatisfy(\.isASCII)
    if hasUnits {
      // Such as 2026年12月27日.
      dayWithYear = date.replacing("%m", with: "%-m").replacing("%d", with: "%-d")
      day =
        dayWithYear.firstRange(of: "%-m").map { [dayWithYear] in
          String(dayWithYear[$0.lowerBound...])
        } ?? dayWithYear
    } else if isYearFirst {
      day = "%b %-d"
      dayWithYear = date
    } else if position(of: "mbBD") < position(of: "de") {
      day = "%b %-d"
      dayWithYear = "%b %-d, %Y"
    } else {
      // Where full stops part a date, the day is an ordinal, as in 30. Dez. 2026.
      day = date.contains(".") ? "%-d. %b" : "%-d %b"
      dayWithYear = day + " %Y"
    }
    separator = hasUnits ? " " : ", "
    time =
      twelveHourTime.map { $0.lowercased().hasPrefix("%p") ? "%p %-I:%M" : "%-I:%M %p" } ?? "%H:%M"
  }

  static var current: DatePatterns {
    func pattern(_ item: Int) -> String {
      nl_langinfo(nl_item(item)).map { String(cString: $0) } ?? ""
    }
    let locale = setlocale(LC_TIME, nil).map { String(cString: $0) } ?? "C"
    // The C locale stands for no country, so it does not impose America's order.
    let isNeutral = locale == "C" || locale == "POSIX" || locale.hasPrefix("C.")
    let localeHasTwelveHours = ["%r", "%I", "%l"].contains { pattern(T_FMT).contains($0) }
    let hasTwelveHours =
      (GnomeClock.shared?.hasTwelveHours ?? localeHasTwelveHours) && !pattern(AM_STR).isEmpty
    return DatePatterns(
      date: isNeutral ? "%d/%m/%Y" : pattern(D_FMT),
      twelveHourTime: hasTwelveHours ? pattern(T_FMT_AMPM) : nil)
  }
}

/// GNOME's choice of clock, which overrides the locale's.
private struct GnomeClock: @unchecked Sendable {
  private static let schema = "org.gnome.desktop.interface"
  /// Made when a time is first worded. Other desktops have the schema too, but nothing sets it there.
  static let shared: GnomeClock? = GnomeClock()

  private let settings: UnsafeMutablePointer<GSettings>

  private init?() {
    guard Host.variable("XDG_CURRENT_DESKTOP")?.contains("GNOME") == true,
      let source = g_settings_schema_source_get_default(),
      let schema = g_settings_schema_source_lookup(source, Self.schema, 1)
    else { return nil }
    defer { g_settings_schema_unref(schema) }
    guard g_settings_schema_has_key(schema, "clock-format") != 0 else { return nil }
    settings = g_settings_new_full(schema, nil, nil)
  }

  var hasTwelveHours: Bool { takeString(g_settings_get_string(settings, "clock-format")) == "12h" }
}

extension Timestamp {
  /// For the desktop, in the locale's order and by its clock.
  package var dateAndTime: String {
    let patterns = DatePatterns.current
    return local(patterns.dayWithYear + patterns.separator + patterns.time)
  }

  package var timeOfDay: String { local(DatePatterns.current.time) }

  package func day(withYear: Bool) -> String {
    local(withYear ? DatePatterns.current.dayWithYear : DatePatterns.current.day)
  }
}
