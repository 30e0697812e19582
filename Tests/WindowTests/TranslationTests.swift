import CloudKitModel
import Harness
import Platform
import Testing

/// These leave screenshots under `.build/screenshots`.
struct TranslatedWindowTests {
  @Test(arguments: [
    ("de_DE", 370), ("ja_JP", 1060), ("ja_JP", 370), ("he_IL", 1060), ("he_IL", 370),
  ])
  func noWordStaysEnglishAndNoDialogOutgrowsTheWindow(locale: String, width: Int) async throws {
    try await onDesktop { s in
      try await s.speak(locale)
      try await s.setUp(
        notes + "[action reply]\nsubscriptions = notes\nlabel = ↩\nask = ?\nset = reply={@input}\n")
      try await s.save(.note("a", ["stars": .int64(3)]))
      try await s.history(count: 1)
      try await s.openWindow()
      try await s.resizeWindow(to: width)
      // These are also the names of the program and of a key.
      let english = try await s.translatedWords().subtracting(["ckbell", "Delete"])
      @MainLoop func check(_ name: String, showing words: String) async throws {
        let translation = try await s.translation(of: words)
        let names = try await s.see(translation)[each: "name"]
        #expect(names.filter(english.contains) == [], "\(name)")
        #expect(try await s.widthOfActiveWindow() <= width, "\(name)")
        try await s.keepWindowScreenshot("window-\(locale)-\(width)-\(name)")
      }
      try await check("list", showing: "Items")
      try await s.keys("j", "Return")
      try await check("record", showing: "Details")
      for (key, name, words) in [
        ("ctrl+question", "shortcuts", "Next Item"), ("ctrl+n", "form", "Record Type"),
        ("ctrl+comma", "preferences", "Accounts"),
      ] {
        try await s.keys(key)
        try await check(name, showing: words)
        try await s.keys("Escape")
        try await s.waitForFocus(on: "ckbell")
      }
    }
  }
}
