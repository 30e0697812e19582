import CloudKitModel
import Harness
import Platform
import Testing

/// These use no pointer, and press or fill nothing through the accessibility bus.
struct KeyboardTests {
  private let actions = """
    [action reply]
    subscriptions = feedback
    label = Reply
    ask = Your reply
    set = reply={@input}
    [action resolve]
    subscriptions = feedback
    label = Resolve
    set = status=resolved
    """

  @MainLoop private func subscribe(to predicate: String, in s: Sandbox) async throws {
    try await s.keys("ctrl+n")
    try await s.waitForFocus(on: "Notify Me About")
    try await s.type("Feedback")
    try await s.keys("Tab", "Tab", "Tab", "Tab")
    try await s.type(predicate)
    try await s.keys("Return")
    try await s.waitForFocus(on: "ckbell")
  }

  private func feedback(_ number: Int, _ status: String) -> Record {
    Record(
      name: "FB-\(number)", type: "Feedback",
      fields: ["subject": .string("Report \(number)"), "status": .string(status)])
  }

  @Test func anAccountAndASubscriptionAreSetUpAndThreeRecordsAnswered() async throws {
    try await onDesktop { s in
      try await s.serve()
      for number in 1...3 { try await s.save(feedback(number, "open"), in: .default) }
      try await s.openWindow()
      try await s.see("Welcome to ckbell")
      try await s.tab(to: "Add Account…")
      try await s.keys("Return")
      try await s.waitForFocus(on: "Add Account")
      // libadwaita 1.2 does not report the focus of an entry row, so the Tab stops are counted.
      try await s.type("\(Sandbox.container)\t\t\t\(Sandbox.apiToken)\t\t\(try s.address().origin)")
      try await s.keys("Return")
      try await s.signInOnThePage()
      try await s.see("test, connected")
      try await subscribe(to: "", in: s)
      try await s.see("Records 3")
      try await s.ckbell(
        "action", "add", "reply", "--subscriptions", "feedback", "--label", "Reply", "--ask",
        "Your reply", "--set", "reply={@input}")
      for number in [3, 2, 1] {
        try await s.keys("j")
        try await s.see("Edit subject", "Your reply")
        try await s.waitForKeyboard(on: "Report \(number)", role: "list item")
        try await s.keys("1")
        try await s.type("Thanks for \(number),\njust fixed")
        try await s.keys("ctrl+Return", "Escape")
        try await until("the reply") {
          try await s.stored("FB-\(number)", in: .default)?["reply"]
            == .string("Thanks for \(number),\njust fixed")
        }
      }
      try await s.ckbell("quit")
    }
  }

  @Test func theOpenOnesOfThreeHundredRecordsAreTriaged() async throws {
    try await onDesktop { s in
      let server = try await s.serve()
      for number in 1...300 {
        try await s.save(feedback(number, number % 15 < 2 ? "open" : "resolved"), in: .default)
      }
      try await s.setUp("")
      try await s.openWindow()
      try await s.see("No Subscriptions")
      try await subscribe(to: "status == 'open'", in: s)
      try await s.see("Records 40")
      try s.write(try text(at: s.configurationPath) + "\n" + actions, to: s.configurationPath)
      try await s.keys("Down")
      try await s.see("Edit subject", "Your reply")
      try await s.keys("1")
      try await s.type("On it")
      try await s.keys("ctrl+Return")
      try await s.see("Reply: done")
      #expect(try await s.stored("FB-300", in: .default)?["reply"] == .string("On it"))
      try await s.keys("Escape", "Down", "shift+Down", "shift+Down")
      try await s.see("3 Items Selected", "Resolve")
      try await s.keys("2")
      try await s.see("Records 37", "Resolve: done")
      try await s.save(feedback(7, "open"), in: .default)
      try await s.see("Records 38")

      try await server.stop()
      try await until("the list's age") {
        try await s.controls()[each: "name"].contains { $0.hasPrefix("As of ") }
      }
      try await s.see("Records 38", "Unread: Report 7")
      #expect(try await s.ckbell("list", "feedback", "--json").objects.count == 38)
    }
  }

  @Test func theListIsOneTabStopAndTheFocusReturnsToItsRow() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      for name in ["a", "b", "c"] { try await s.save([name]) }
      try await s.openWindow()
      try await s.see("Unread: a", "Unread: c")
      try await s.click("Unread: c")
      try await s.see("c")
      try await s.keys("Down")
      try await s.waitForKeyboard(on: "b", role: "list item")
      try await s.keys("Tab")
      try await s.waitForKeyboard(on: "Mark as Unread")
      try await s.keys("Escape")
      try await s.waitForKeyboard(on: "b", role: "list item")
      try await s.keys("F6", "F6")
      try await s.waitForKeyboard(on: "Unread, 1 unread")
      try await s.keys("F6", "ctrl+f", "z", "z")
      try await s.see("No Results")
      try await s.keys("Escape")
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.waitForUnread(0)
      try await s.keys("ctrl+2")
      try await s.see("No Item Selected", "c")
      try await s.keys("Down")
      try await s.waitForKeyboard(on: "c", role: "list item")
      try await s.keys("Menu")
      try await s.see("Forget")
      try await s.keys("Escape")
      try await s.waitForKeyboard(on: "c", role: "list item")
      try await s.keys("F10")
      try await s.see("About ckbell")
    }
  }
}
