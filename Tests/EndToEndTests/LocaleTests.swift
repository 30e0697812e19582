import Harness
import Platform
import Testing

struct LocaleTests {
  @Test(arguments: [
    ("en_US", "KDE", "Dec 27, 2026, 3:26 PM"), ("en_US", "ubuntu:GNOME", "Dec 27, 2026, 15:26"),
    ("ja_JP", "KDE", "2026年12月27日 15:26"),
  ])
  func aDateFollowsTheLocaleAndGnomesClock(locale: String, desktop: String, date: String)
    async throws
  {
    try await Sandbox.run { s in
      try await s.execute(["localedef", "-i", locale, "-f", "UTF-8", "\(s.root)/\(locale).UTF-8"])
      try await s.serve()
      try s.configure()
      try await s.signIn()
      try await s.ckbell("record", "save", "Note", "--name", "a", "due:date=2026-12-27T15:26:00Z")
      // The setting's default is 24 hours.
      let variables = [
        "LOCPATH=\(s.root)", "LC_ALL=\(locale).UTF-8", "TZ=UTC", "XDG_CURRENT_DESKTOP=\(desktop)",
        "GSETTINGS_BACKEND=memory",
      ]
      let shown = try await s.execute(["env"] + variables + [s.binary, "record", "get", "a"])
      #expect(shown.output.contains(date))
    }
  }
}
