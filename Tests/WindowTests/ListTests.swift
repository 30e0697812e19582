import CloudKitModel
import Harness
import Platform
import Testing

struct ListTests {
  @Test func aSlowClickInTheSidebarCounts() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(["a"])
      try await s.openWindow()
      try await s.click("notes, 1 unread", holding: 0.8)
      try await s.see("Changes")
      try await until("its highlight") {
        try await s.controls().contains {
          $0["name"].string == "notes, 1 unread" && $0["selected"].isTrue
        }
      }
    }
  }

  @Test func rowsStayWhereTheyWereScrolledToWhenItemsArrive() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save((1...60).map { "note \($0)" })
      try await s.waitForUnread(60)
      try await s.openWindow()
      try await s.see("Unread, 60 unread")
      let titles = try await eventually("the rows") { try await s.unreadTitles().nonEmpty }
      let top = "Unread: " + titles[0]
      let unscrolled = try #require(await s.verticalPosition(of: top))
      try await s.execute([
        "xdotool", "getactivewindow", "mousemove", "--window", "%1", "380", "400",
      ])
      try await s.execute(["xdotool", "click", "--repeat", "6", "5"])
      let watched = "Unread: " + titles[10]
      try await until("the list to scroll") { try await s.verticalPosition(of: top) != unscrolled }
      let before = try #require(await s.verticalPosition(of: watched))
      try await s.save(["new 1", "new 2", "new 3"])
      try await s.see("Unread: new 1", "Unread: new 2", "Unread: new 3")
      #expect(try await s.verticalPosition(of: watched) == before)
    }
  }

  @Test func aSearchInAScrolledListStartsAtItsFirstResult() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save((1...600).map { "note \($0)" })
      try await s.save(["note last"])
      try await s.waitForUnread(601)
      try await s.openWindow()
      try await s.see("Unread: note last")
      let top = try #require(await s.verticalPosition(of: "Unread: note last"))
      let lists = try s.start(["dbus-monitor", "--profile", "member=List"])
      try await s.keys("Down")
      try await until("several pages") {
        try await s.keys("ctrl+End")
        return lists.output.ranges(of: "\tList\n").count >= 4
      }
      try await s.keys("ctrl+f", "n")
      try await until("the first result at the top") {
        try await s.verticalPosition(of: "note last") == top
      }
    }
  }

  @Test func aListAtItsTopShowsTheItemThatArrives() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save((1...30).map { "note \($0)" })
      try await s.waitForUnread(30)
      try await s.openWindow()
      let first = try await eventually("the rows") { try await s.unreadTitles().first }
      let top = try #require(await s.verticalPosition(of: "Unread: " + first))
      try await s.save(["new"])
      try await until("the new row at the top") {
        try await s.verticalPosition(of: "Unread: new") == top
      }
    }
  }

  @Test func olderItemsStayBelowRowsThatWereAllMarkedRead() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save((1...30).map { "note \($0)" })
      let oldestFirst = try await s.history(count: 30)[each: "title"]
      try await s.openWindow()
      try await s.see("Unread: " + oldestFirst[29])
      try await s.keys("j")
      try await s.execute(["xdotool", "key", "--repeat", "19", "--delay", "60", "shift+Down"])
      try await s.see("20 Items Selected")
      try await s.keys("r")
      try await s.waitForUnread(10)
      try await s.save(["new"])
      try await s.press("1 New")
      let names = try await s.see("Unread: new")[each: "name"]
      #expect(names.drop { $0 != "Unread: new" }.dropFirst().first == oldestFirst[29])
    }
  }

  @Test func withoutAnAgentOneListNeverShowsTheRowsOfAnother() async throws {
    try await onDesktop { s in
      let agent = try await s.setUp(notes)
      try await s.save(["a"])
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j", "ctrl+2")
      try await s.waitForUnread(0)
      try await s.see("a")
      try await agent.stop()
      try await s.see("ckbell is not running")
      try await s.keys("ctrl+1")
      try await until("the read item to go", within: .seconds(20)) {
        try await !s.controls()[each: "name"].contains("a")
      }
    }
  }

  @Test func theToastsButtonUndoesMarkAllAsRead() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(["a", "b"])
      try await s.openWindow()
      try await s.see("Unread: a", "Unread: b")
      try await s.press("Mark All as Read")
      try await s.see("Nothing Is Unread")
      try await s.press("Undo")
      try await s.see("Unread: a", "Unread: b")
    }
  }

  @Test func aSelectedRowHoldsStillWhileAHundredChangesWaitAbove() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(["a"])
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.see("a")
      let before = try await s.verticalPosition(of: "a")
      try await s.save((1...100).map { "note \($0)" })
      try await s.see("100 New")
      #expect(try await s.verticalPosition(of: "a") == before)
      try await s.keepWindowScreenshot("window-waiting")
      try await s.press("100 New")
      try await until("the new rows") { try await s.unreadTitles().count > 5 }
    }
  }

  @Test func deleteForgetsAnItemOnceTheWindowCloses() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      for name in ["a", "b"] { try await s.save([name]) }
      let window = try await s.openWindow()
      try await s.see("Unread: a", "Unread: b")
      try await s.keys("j", "Delete")
      try await s.see("Forgot 1 item", "Undo")
      #expect(try await s.history().count == 2)
      try await s.keys("ctrl+q")
      #expect(try await window.finish() == 0)
      #expect(try await s.history()[each: "title"] == ["a"])
    }
  }

  @Test func undoingMarkAllInASummarysListKeepsItsRows() async throws {
    try await onDesktop { s in
      try await s.setUp(notes).stop()
      try await s.save((1...13).map { "note \($0)" })
      try await s.startAgent()
      try await s.banner("13 changes")
      try await s.clickBanner()
      try await s.see("Summary", "Unread: note 13")
      try await s.keys("ctrl+shift+r")
      try await s.see("Undo")
      try await s.keys("ctrl+z")
      try await s.see("Unread, 13 unread")
      try await s.keys("ctrl+f", "n")
      try await s.keys("Escape")
      try await until("the 13 rows") { try await s.unreadTitles().count == 13 }
    }
  }

  @Test func aRowThatTwoSubscriptionsShareHasTheActionsOfBoth() async throws {
    try await onDesktop { s in
      let twin = notes.replacing("[subscription notes]", with: "[subscription twin]")
      let actions = ["notes", "twin"].map {
        "[action \($0)]\nsubscriptions = \($0)\nlabel = For \($0)\nset = by=\($0)\n"
      }
      try await s.setUp(notes + twin + actions.joined())
      try await s.save(["a"])
      try await s.history(count: 2)
      try await s.openWindow()
      try await s.see("Unread, 1 unread", "Unread: a")
      #expect(try await s.unreadTitles() == ["a"])
      try await s.keys("j")
      for name in ["notes", "twin"] {
        try await s.press("For \(name)")
        try await s.see("For \(name): done", name)
        #expect(try await s.stored("a")?["by"] == .string(name))
      }
    }
  }
}
