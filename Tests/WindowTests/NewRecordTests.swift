import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct NewRecordTests {
  @MainLoop @discardableResult
  private func beginNote(in s: Sandbox) async throws -> Program {
    try await s.setUp(notes)
    try await s.save(
      .note(
        "a", ["stars": .int64(3), "due": .timestamp(Timestamp(milliseconds: 1_600_000_000_000))]))
    let window = try await s.openWindow()
    try await s.click("notes, 1 unread")
    try await s.keys("ctrl+shift+n")
    try await s.fill("Title", with: "Half a thought")
    return window
  }

  @MainLoop private func continueDraft(in s: Sandbox) async throws {
    try await s.click("Drafts, 1")
    try await s.click("New Note")
    try await s.press("Continue")
    try await s.waitForFocus(on: "New Note")
  }

  @MainLoop private func made(in s: Sandbox) async throws -> [JSON] {
    try await s.ckbell(
      "record", "query", "Note", "title == 'Half a thought'", "--zone", "Zone", "--json"
    ).objects
  }

  @Test func itsWordsOutliveARefusalAKillAndEscape() async throws {
    try await onDesktop { s in
      let window = try await beginNote(in: s)
      try await s.fill("Stars", with: "many")
      try await s.press("Create")
      try await until("the marked row") {
        try await s.controls()[each: "name"].contains {
          $0.hasPrefix("'many' is not") && !$0.contains("stars:string")
        }
      }
      try await window.stop(SIGKILL)
      try await s.openWindow()
      try await continueDraft(in: s)
      try await s.fill("Stars", with: "4")
      try await s.keys("Escape")
      try await s.see("Kept in Drafts")
      try await s.keepWindowScreenshot("new-record-draft")
      try await s.press("Continue")
      try await s.press("Create")
      try await s.see("No Drafts")
      #expect(try await made(in: s).map { $0["fields"]["stars"]["value"].integer } == [4])
    }
  }

  @Test func aDraftThatOutlivesItsCreationMakesNoSecondRecord() async throws {
    try await onDesktop { s in
      let window = try await beginNote(in: s)
      try await s.see("Drafts, 1")
      try await s.execute(["cp", "-R", s.state + "/drafts", s.root])
      try await s.press("Create")
      try await s.see("Created")
      try await window.stop(SIGKILL)
      try await s.execute(["cp", "-R", s.root + "/drafts", s.state])
      try await s.openWindow()
      try await continueDraft(in: s)
      try await s.press("Create")
      try await s.see("No Drafts")
      #expect(try await made(in: s).count == 1)
    }
  }

  @Test func whileItIsSentTheFormTakesNoWordsThatWouldBeLost() async throws {
    try await onDesktop { s in
      try await beginNote(in: s)
      s.serverProgram?.send(SIGSTOP)
      defer { s.serverProgram?.send(SIGCONT) }
      try await s.press("Create")
      try await until("the locked form") {
        try await s.controls().contains {
          $0["role"].string == "scroll pane" && !$0["sensitive"].isTrue
        }
      }
    }
  }

  /// Under the note `a`, which has a comment, or `b`, which has none.
  @MainLoop private func beginComment(under parent: String, in s: Sandbox) async throws {
    try await s.setUp(notes + "[subscription comments]\nzone = Zone\nrecord-type = Comment\n")
    try await s.save(.note("a", ["title": .string("Note a")]))
    try await s.save(.note("b", ["title": .string("Note b")]))
    let link = Reference(recordName: "a", action: .deleteSelf)
    try await s.save(
      Record(name: "c", type: "Comment", fields: ["on": .reference(link), "title": .string("Old")]))
    _ = try await s.history(count: 3)
    try await s.openWindow()
    try await s.click("notes, 2 unread")
    try await s.click("Unread: Note \(parent)")
    try await s.press("New Comment")
    try await s.fill("Title", with: "Another")
  }

  @Test func noneIsMadeUnderARecordThatHasGoneAndItsWordsGoOn() async throws {
    try await onDesktop { s in
      try await beginComment(under: "b", in: s)
      try await s.ckbell("record", "delete", "b", "--zone", "Zone")
      try await s.press("Create")
      try await until("the refusal") {
        try await s.controls()[each: "name"].contains { $0.hasPrefix("“Note b” could not be read") }
      }
      #expect(
        try await s.ckbell("record", "query", "Comment", "--zone", "Zone", "--json").objects.count
          == 1)
      try await s.press("Cancel")
      try await s.waitForFocus(on: "ckbell")
      try await s.click("Drafts, 1")
      try await s.click("New Comment · Note b")
      try await s.press("Continue")
      try await s.waitForFocus(on: "New Comment · Note b")
      try await s.type(" thought")
      try await s.see("Another thought")
    }
  }

  @Test(arguments: ["a", "b"]) func aRelatedRecordRefersAsTheOthersDo(parent: String) async throws {
    try await onDesktop { s in
      try await beginComment(under: parent, in: s)
      try await s.keepWindowScreenshot("new-related-record")
      try await s.press("Create")
      try await s.see(parent == "a" ? "Comment (2)" : "Comment (1)")
      let made = try await s.ckbell(
        "record", "query", "Comment", "title == 'Another'", "--zone", "Zone", "--json"
      ).objects.compactMap { Reference(json: $0["fields"]["on"]["value"]) }
      #expect(made.map(\.recordName) == [parent])
      #expect(made.map(\.action) == [.deleteSelf])
    }
  }

  @Test func todayCanBePicked() async throws {
    try await onDesktop { s in
      try await beginNote(in: s)
      let days = { [SystemClock.wallTime.local("%F")] }
      let before = days()
      try await s.tab(to: "Pick a Day")
      try await s.keys("Return")
      try await s.press("Today")
      try await until("the date") {
        try await s.controls()[each: "text"].contains(where: (before + days()).contains)
      }
    }
  }

  @Test func inGermanItsDraftFitsANarrowWindow() async throws {
    try await onDesktop { s in
      try await beginNote(in: s).stop()
      try await s.speak("de_DE")
      try await s.openWindow()
      try await s.click("Entwürfe, 1")
      try await s.see("Neu: Note")
      try await s.resizeWindow(to: Sandbox.narrowWidth)
      try await s.keys("j", "Return")
      let label = try await s.see("Fortsetzen").last { $0["name"].string == "Fortsetzen" }
      try await s.keepWindowScreenshot("new-record-draft-de")
      let right = try #require(label?["x"].integer) + #require(label?["width"].integer) / 2
      // Those of the window, the page, the card and the button.
      let margins = 5 + 18 + 12 + 10
      #expect(right <= Sandbox.narrowWidth - margins)
    }
  }
}
