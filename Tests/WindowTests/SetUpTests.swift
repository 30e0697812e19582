import CloudKitModel
import Harness
import Platform
import Testing

struct WindowSetUpTests {
  @Test func aTickedGenreRingsAndAnUntickedOneDoesNot() async throws {
    try await onDesktop { s in
      func whistle(_ name: String, _ genre: String) async throws {
        try await s.save(Record(name: name, type: "Whistle", fields: ["genre": .string(genre)]))
      }
      try await s.setUp("# A comment of mine.\n")
      for genre in ["Blues", "Jazz", "Metal"] { try await whistle(genre, genre) }
      try await s.openWindow()
      try await s.see("No Subscriptions")
      try await s.keys("ctrl+n")
      try await s.waitForFocus(on: "Notify Me About")
      try await s.fill("Record Type", with: "Whistle")
      try await s.fill("Banner Title", with: "A {genre} whistle")
      try await s.see("A Metal whistle")
      try await s.click("Only Where")
      try await s.see("Genre")
      try await s.keys("Down", "Return")
      for genre in ["Jazz", "Blues"] { try await s.click(genre) }
      try await s.see("genre IN {'Blues', 'Jazz'}")
      try await until("the preview to follow") {
        try await s.controls()[each: "name"].filter { $0.hasSuffix(" whistle") }.sorted() == [
          "A Blues whistle", "A Jazz whistle",
        ]
      }
      try await s.keepWindowScreenshot("window-subscription")
      try await s.press("Save")
      try await s.waitForFocus(on: "ckbell")
      try await s.see("whistle")
      try await s.execute(["xdotool", "getactivewindow", "windowminimize"])
      try await until("the background") { try await s.status()["appState"].string == "background" }
      try await whistle("new metal", "Metal")
      try await whistle("new jazz", "Jazz")
      try await s.banner("A Jazz whistle")
      #expect(s.banners.map(\.title) == ["A Jazz whistle"])
      #expect(try text(at: s.configurationPath).contains("# A comment of mine."))
    }
  }

  @Test func theFirstRunAddsAnAccountAndSignsInWithNoTerminal() async throws {
    try await onDesktop { s in
      try await s.serve()
      _ = try await s.tryCkbell("open")
      try await s.see("Welcome to ckbell", "Try the Demo")
      try await s.keepWindowScreenshot("window-welcome")
      try await s.press("Add Account…")
      try await s.fill("Server", with: try s.address().origin)
      try await s.fill("Container", with: Sandbox.container)
      try await s.fill("API Token", with: Sandbox.apiToken)
      try await s.keepWindowScreenshot("window-account")
      try await s.press("Add")
      try await s.signInOnThePage()
      try await s.see("test, connected", "No Subscriptions")
      #expect(try text(at: s.configurationPath).contains("api-token = \(Sandbox.apiToken)"))
      try await s.ckbell("quit")
    }
  }

  @Test func aSignInEndsWithItsWindow() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.ckbell("logout")
      let window = try await s.openWindow()
      try await s.press("Sign In")
      let page = try await eventually("the page") { s.viewed.first }
      try await s.execute(["curl", "-fs", page])
      try await s.keys("ctrl+q")
      #expect(try await window.finish() == 0)
      try await until("the page to go") { try await s.attempt(["curl", "-fs", page]).status != 0 }
    }
  }
}
