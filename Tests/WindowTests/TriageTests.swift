import CloudKitModel
import Harness
import Platform
import Testing

struct TriageTests {
  @Test func sixtyItemsAreTriagedByKeyboardAlone() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save((1...60).map { "note \($0)" })
      try await s.waitForUnread(60)
      let window = try await s.openWindow()
      try await s.see("Unread, 60 unread", "notes, 60 unread", "test, connected", "Items")
      try await s.keys("j", "j", "j")
      try await s.waitForUnread(57)
      try await s.keys("k", "u")
      try await s.waitForUnread(58)
      try await s.keys("j", "j", "shift+Down", "shift+Down")
      try await s.see("3 Items Selected")
      try await s.keys("r")
      try await s.waitForUnread(55)
      try await s.keys("ctrl+shift+r")
      try await s.see("Nothing Is Unread", "Marked 55 items as read")
      try await s.waitForUnread(0)
      try await s.keys("ctrl+z")
      try await s.see("Unread, 55 unread")
      try await s.keys("ctrl+w")
      #expect(try await window.finish() == 0)
    }
  }

  @Test func theEndOfTheSessionClosesTheWindowCleanly() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      #expect(try await s.openWindow().stop() == 0)
    }
  }

  @Test func aSearchFindsWordsAndHasNoSyntax() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(["Crash on launch", "Café menu", "Lovely app"])
      try await s.waitForUnread(3)
      try await s.openWindow()
      try await s.see("Unread: Lovely app")
      try await s.keys("ctrl+f", "c", "a", "f", "e")
      try await until("the one result") { try await s.unreadTitles() == ["Café menu"] }
      for text in ["\"", "*"] {
        try await s.fill("Search", with: text)
        try await s.see("No Results")
        try await s.fill("Search", with: "launch")
        try await s.see("Unread: Crash on launch")
      }
    }
  }

  @Test func theListFollowsTheAgentThroughARestartAndKeepsItsSelection() async throws {
    try await onDesktop { s in
      let agent = try await s.setUp(notes)
      try await s.openWindow()
      try await s.see("Nothing Is Unread")
      try await s.save(["first"])
      try await s.see("Unread: first")
      try await s.keys("j")
      try await s.waitForUnread(0)
      try await agent.stop()
      try await s.see("ckbell is not running")
      try await s.save(["second"])
      try await s.startAgent()
      let shown = try await s.see("Unread: second")
      #expect(shown.contains { $0["name"].string == "first" && $0["selected"].isTrue })
      try await until("the foreground") { try await s.status()["appState"].string == "foreground" }
    }
  }

  @Test func aClickOpensTheOneWindowWhoseFocusHoldsBannersBack() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(.note("a", ["place": .string("York")]))
      try await s.banner("a")
      try await s.clickBanner()
      try await s.see("York")
      try await until("the foreground") { try await s.status()["appState"].string == "foreground" }
      try await s.save(["quiet"])
      try await s.see("Unread: quiet")
      try await s.execute(["xdotool", "getactivewindow", "windowminimize"])
      try await until("the background") { try await s.status()["appState"].string == "background" }
      #expect(try await s.titlesUpToMarker() == ["a"])
      try await s.execute([s.windowBinary])
      try await s.waitForFocus(on: "ckbell")
      #expect(try await s.controls().filter { $0["role"].string == "frame" }.count == 1)
      #expect(s.viewed.isEmpty)
      try await s.keys("ctrl+q")
      try await s.waitForOwner(of: Sandbox.windowName, toExist: false)
    }
  }

  @Test func anAccountThatIsOutOfServiceNeverLooksLikeAQuietDay() async throws {
    try await onDesktop { s in
      let server = try await s.serve()
      try await s.setUp(notes)
      try await s.openWindow()
      try await s.see("Nothing Is Unread")
      try await server.stop()
      try await s.see("test is out of reach", "Try Again")
      try await s.serve()
      try await s.ckbell("logout")
      let shown = try await s.see("test is signed out", "Sign In")
      #expect(!shown[each: "name"].contains("Nothing Is Unread"))
    }
  }
}
