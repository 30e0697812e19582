import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct RecordPaneTests {
  private let actions = """
    [action reply]
    subscriptions = notes
    label = Reply
    ask = Your reply
    set = reply={@input}
    [action remove]
    subscriptions = notes
    label = Remove
    delete = true
    """

  @Test func aReplyIsWrittenAndADeletionIsConfirmedFirst() async throws {
    try await onDesktop { s in
      try await s.setUp(notes + actions)
      try await s.save(["a"])
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.fill("Your reply", with: "Thanks, <b>fixed</b>")
      try await s.press("Send")
      try await s.see("Reply: done", "Thanks, <b>fixed</b>")
      let saved = try await s.ckbell("record", "get", "a", "--zone", "Zone", "--json").objects
      #expect(saved.first?["fields"]["reply"]["value"].string == "Thanks, <b>fixed</b>")
      try await s.press("Remove")
      try await s.see("Delete This Record?")
      #expect(try await s.tryCkbell("record", "get", "a", "--zone", "Zone").status == 0)
      try await s.press("Remove")
      try await s.see("Remove: done")
      #expect(try await s.tryCkbell("record", "get", "a", "--zone", "Zone").status == 1)
    }
  }

  @Test func undoInTheReplyBoxTakesBackWhatWasJustSent() async throws {
    try await onDesktop { s in
      try await s.setUp(notes + actions)
      try await s.save(["a"])
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.see("Your reply")
      try await s.keys("1")
      try await s.type("Too soon")
      try await s.keys("ctrl+Return")
      try await s.see("Reply: done")
      try await s.keys("ctrl+z")
      try await s.see("Drafts, 1", "Too soon", "Undone, and a draft again: “a”")
      #expect(try await s.stored("a")?["reply"] == nil)
    }
  }

  @Test func anEditorOpensAsHighAsItsLines() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(
        .note("a", ["tags": .list(.string, ["x", "y"].map(FieldValue.string))]))
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.press("Edit tags")
      try await until("both lines") {
        let editor = try await s.controls().first {
          $0["text"].string == "x\ny" && $0["role"].string == "text"
        }
        return editor?["height"].integer ?? 0 >= 30
      }
      try await s.keepWindowScreenshot("window-list-editor")
    }
  }

  @Test func aDateIsPickedAndKeepsItsTimeOfDay() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(.note("a", ["due": .timestamp(Timestamp(milliseconds: 1_600_000_020_000))]))
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.press("Edit due")
      try await s.waitForKeyboard(on: "due")
      try await s.keys("Tab", "Return")
      try await s.see("17")
      try await s.keepWindowScreenshot("window-date")
      try await s.keys("Right", "space", "Escape")
      try await s.press("Save")
      try await s.see("Saved")
      guard case .timestamp(let due) = try await s.stored("a")?["due"] else {
        throw HarnessError("no date")
      }
      // It opens on 13 September 2020, and the keys start at that page's first cell, 30 August.
      #expect(due.milliseconds == 1_600_000_020_000 - 14 * 86_400_000)
    }
  }

  @Test func aBannersButtonThatAsksBringsTheQuestionUp() async throws {
    try await onDesktop { s in
      try await s.setUp(notes + actions)
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      let key = "do-" + "reply".utf8.hexadecimal
      #expect(try await s.banner("a").message.text.contains(key))
      try await s.bus().call(
        BusObject("org.ckbell.Agent", interface: "org.freedesktop.Application"), "ActivateAction",
        [.string(key), .array(type: "v", [.boxed(.string(id))]), .dictionary([:])])
      try await s.waitForKeyboard(on: "Your reply")
      #expect(try await s.stored("a")?["reply"] == nil)
    }
  }

  @Test func aReferenceLeadsOnAndBackAndAnEditShowsWhatChanged() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(
        Record(
          name: "u", type: "User", fields: ["name": .string("tester"), "city": .string("York")]))
      let author = FieldValue.reference(Reference(recordName: "u", zone: .test))
      for stars in 1...2 {
        try await s.save(.note("a", ["author": author, "stars": .int64(Int64(stars))]))
        try await s.history(count: stars)
      }
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      let shown = try await s.see("What Changed", "From “1” to “2”", "author: tester")
      #expect(shown.unnamedControls == [])
      try await s.press("author: tester")
      try await s.see("York")
      try await s.keys("alt+Left")
      try await s.see("From “1” to “2”")
    }
  }

  @Test func aReferenceThatLeadsNowhereLeavesTheRecordUpToDate() async throws {
    try await onDesktop { s in
      try await s.setUp(notes + actions)
      try await s.save(Record(name: "u", type: "User", fields: ["name": .string("tester")]))
      try await s.save(.note("a", ["author": .reference(Reference(recordName: "u", zone: .test))]))
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.see("author: tester")
      try await s.delete("u")
      try await s.press("author: tester")
      try await s.see("The record is gone: it has been deleted.")
      try await s.fill("Your reply", with: "Thanks")
      try await s.press("Send")
      try await s.see("Reply: done", "Thanks")
    }
  }

  @Test func badInputLeavesTheWindowResponsiveAndItsTextLiteral() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      let markup = "<b>bold</b> &amp; <a href='x'>"
      let picture = try Files.read(repository + "/Sources/Commands/Demo/house.png")
      try Files.write(Array(picture.prefix(40)), to: s.root + "/corrupt.png")
      try await s.execute([
        "/usr/bin/python3", repository + "/Tests/Fixtures/huge-png.py", s.root + "/huge.png",
      ])
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=\(markup)", "note=<i>\(markup)",
        "corrupt:asset=\(s.root)/corrupt.png", "huge:asset=\(s.root)/huge.png",
        "phone:asset=\(repository)/Tests/Fixtures/house.heic")
      try await s.history(count: 1)
      try await s.save(.note("long", ["text": .string(String(repeating: "x", count: 1_000_000))]))
      try await s.openWindow()
      try await s.see("Unread: long", "Unread: " + markup)
      try await s.keys("j")
      try await s.see("Copy the Whole Text")
      try await s.keys("j")
      try await s.see(
        markup, "<i>" + markup, "Picture: phone",
        "At 30000 × 30000 pixels, this picture is too large to show.",
        "This picture is damaged, or no decoder for it is installed.")
    }
  }

  @Test func aRecordWithNoFieldsAndACycleOfReferencesAreShown() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      for (name, other) in [("hen", "egg"), ("egg", "hen")] {
        try await s.save(
          .note(name, ["cause": .reference(Reference(recordName: other, zone: .test))]))
      }
      try await s.save(Record(name: "bare", type: "Note"))
      try await s.history(count: 3)
      try await s.openWindow()
      try await s.see("Unread: hen")
      try await s.keys("j")
      try await s.see("Edit cause", "Details")
      try await s.keys("j")
      for next in ["hen", "egg", "hen"] { try await s.press("cause: " + next) }
      try await s.see("cause: egg", "Note (1)")
    }
  }

  @Test func aDraftOutlivesAKillOfTheAgentAndTheWindow() async throws {
    try await onDesktop { s in
      let agent = try await s.setUp(notes + actions)
      try await s.save(["a"])
      let window = try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.fill("Your reply", with: "Half a thought")
      try await s.see("Drafts, 1")
      for program in [agent, window] { try await program.stop(SIGKILL) }
      try await s.startAgent()
      try await s.openWindow()
      try await s.click("Drafts, 1")
      try await s.see("a")
      try await s.keys("j")
      try await s.press("Send")
      try await s.see("Reply: done")
      #expect(try await s.stored("a")?["reply"] == .string("Half a thought"))
    }
  }

  @Test func anActionOnManyShowsItsProgressAndStopsAfterItsBatch() async throws {
    try await onDesktop { s in
      let release = Wakeup()
      let released = spawn { await release.wait() }
      try s.serveHere { request, _ in
        let isOfAction = String(decoding: request.body, as: UTF8.self).contains("done")
        if isOfAction { await released.value }
        return nil
      }
      try await s.setUp(
        notes + "[action resolve]\nsubscriptions = notes\nlabel = Resolve\nset = state=done\n")
      try await s.save((0..<120).map { "n\($0)" })
      try await s.history(count: 120)
      try await s.openWindow()
      try await s.see("Unread: n119")
      try await s.keys("ctrl+a")
      try await s.see("120 Items Selected")

      try await s.press("Resolve")
      try await s.press("Stop")
      #expect(try await s.controls().contains { $0["role"].string == "progress bar" })

      release.ring()
      try await s.see("Resolve: stopped after 50 of 120", "70 Items Selected")
    }
  }

  @Test func aRefusedReplyWaitsWithItsOwnRecordThroughARestart() async throws {
    try await onDesktop { s in
      try await s.setUp(notes + actions)
      for name in ["a", "b"] { try await s.save([name]) }
      let window = try await s.openWindow()
      try await s.see("Unread: a", "Unread: b")
      try await s.keys("j")
      try await s.fill("Your reply", with: "for b")
      try await s.delete("b")
      try await s.press("Send")
      try await s.see("Try Again", "Reply failed for “b”", "for b")
      try await s.keepWindowScreenshot("window-refused")
      try await s.keys("Escape", "j")
      try await until("an empty box") { try await !s.controls()[each: "text"].contains("for b") }
      try await s.fill("Your reply", with: "for a")
      try await s.keys("ctrl+2", "ctrl+q")
      #expect(try await window.finish() == 0)
      try await s.openWindow()
      try await s.click("a")
      try await s.see("for a")
    }
  }

  @Test func aFieldIsEditedInPlaceAndTheEditUndone() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(.note("a", ["stars": .int64(3)]))
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.press("Edit stars")
      try await s.waitForKeyboard(on: "stars")
      try await s.type("many\n")
      try await s.see("This field holds a whole number, such as 12.")
      try await s.keepWindowScreenshot("window-editing")
      try await s.keys("ctrl+a", "4", "Return")
      try await s.see("Saved")
      #expect(try await s.stored("a")?["stars"] == .int64(4))
      try await s.press("Undo")
      try await s.see("Undone, and a draft again: “a”", "Drafts, 1")
      #expect(try await s.stored("a")?["stars"] == .int64(3))
    }
  }

  @Test func aRowNamesItsListAndIsMovedToAnother() async throws {
    try await onDesktop { s in
      try await s.setUp("[subscription todos]\nzone = Zone\nrecord-type = todos\n")
      func row(_ key: Int64, in table: String, _ title: String) -> Record {
        Record(
          name: "\(key):\(table)", type: table,
          fields: ["id": .int64(key), "title": .string(title), SQLiteData.recordStamp: .int64(1)])
      }
      try await s.save(row(1, in: "lists", "Kitchen"))
      try await s.save(row(2, in: "lists", "Garden"))
      var todo = row(5, in: "todos", "Rake")
      todo.fields["listID"] = .int64(1)
      todo.parent = Reference(recordName: "1:lists", action: Reference.Action.none)
      try await s.save(todo)
      try await s.openWindow()
      try await s.see("Unread: Rake")
      try await s.keys("j")
      try await s.see("listID: Kitchen")
      try await s.press("Edit listID")
      try await s.waitForKeyboard(on: "listID")
      try await s.keys("ctrl+a", "2", "Return")
      try await s.see("Saved", "listID: Garden")
      try await s.keepWindowScreenshot("window-link")
      #expect(try await s.stored("5:todos")?.parent?.recordName == "2:lists")
      try await s.press("Undo")
      let controls = try await s.see("Drafts, 1", "listID: Kitchen")
      #expect(!controls[each: "name"].contains { $0.contains("has changed since") })
    }
  }

  @Test func aLargeFileWaitsForAClickAndALogShowsItsEnd() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try s.write(
        String(repeating: "an early line\n", count: 400_000)
          + String(repeating: "late\n", count: 2000),
        to: s.root + "/app.log")
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=a", "log:asset=\(s.root)/app.log")
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.press("Download log")
      let shown = try await s.see("This is only the file’s end.", "Open log")
      #expect(shown[each: "text"].contains { $0.contains("late\nlate") })
    }
  }

  @Test func aRecordListsThoseThatReferToIt() async throws {
    try await onDesktop { s in
      try await s.setUp("[subscription all]\nzone = Zone\nkind = zone\n")
      let parent = FieldValue.reference(Reference(recordName: "a", zone: .test))
      try await s.save(
        Record(
          name: "c", type: "Comment",
          fields: ["text": .string("Me too"), "note": parent, "city": .string("York")]))
      try await s.save(["a"])
      try await s.history(count: 2)
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.see("Comment (1)")
      try await s.press("Me too")
      try await s.see("York")
    }
  }

  @Test func aSoundPlaysInPlaceAndLoadsNoMediaLibraryBefore() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      let script =
        "import sys,wave; w=wave.open(sys.argv[1],'w'); w.setparams((1,2,8000,0,'NONE','')); w.writeframes(bytes(160000)); w.close()"
      try await s.execute(["/usr/bin/python3", "-c", script, s.root + "/whistle.wav"])
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=a", "audio:asset=\(s.root)/whistle.wav")
      // GStreamer leaks by design.
      s.environment["LSAN_OPTIONS"] = "detect_leaks=0"
      let window = try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.see("Play audio")
      let libraries = "/proc/\(window.id)/maps"
      #expect(try text(at: libraries).contains("libgstreamer") == false)
      #expect(try text(at: libraries).contains("libGL") == false, "nor is a GPU's driver loaded")
      try await s.press("Play audio")
      try await until("the media module") { try text(at: libraries).contains("libgstreamer") }
      try await until("the controls") { try await s.controls()[each: "role"].contains("slider") }
      try await s.keepWindowScreenshot("window-audio")
    }
  }
}
