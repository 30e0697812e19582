import CloudKitModel
import Harness
import Platform
import Testing

/// These leave screenshots under `.build/screenshots`.
struct AppearanceTests {
  private let feedback = """
    [subscription feedback]
    zone = Zone
    record-type = Feedback
    predicate = status == 'open'
    [subscription houses]
    zone = Zone
    record-type = House
    title = A new house in {city}
    body = {address}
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

  @MainLoop private func fill(_ s: Sandbox) async throws {
    try await s.setUp(agent: "secrets = file\nin-background = none", feedback)
    try await s.ckbell(
      "record", "save", "House", "--zone", "Zone", "city=York", "address=12 Orchard Lane",
      "bedrooms=3",
      "photo:asset=\(repository)/Sources/Commands/Demo/house.png")
    try await s.history(count: 1)
    let reports = [
      ("Found our home!", "Thank you for the alerts."),
      ("Search forgets my filters", "Each time that I come back to the map."),
      ("Photos load slowly", "It takes a minute on my old phone."),
      ("Crash on launch", "It closes when I tap the icon, since the last update."),
    ]
    for (number, (subject, message)) in reports.enumerated() {
      let fields = [
        "subject": subject, "message": message, "status": "open", "email": "tester@example.org",
      ].mapValues(FieldValue.string)
      try await s.save(Record(name: "FB-\(number)", type: "Feedback", fields: fields))
      try await s.history(count: number + 2)
    }
  }

  @Test(arguments: ["light", "dark"])
  func threePanesFoldIntoTwoAndThenOneInReadingOrder(scheme: String) async throws {
    try await onDesktop { s in
      @MainLoop func keep(_ name: String, panes: String...) async throws {
        let marks = ["Places", "Items", "Record Menu"]
        try await until("the panes \(panes)") {
          try await s.controls()[each: "name"].filter(marks.contains).distinct == panes
        }
        #expect(try await s.controls().unnamedControls == [], "\(name)")
        try await s.keepWindowScreenshot("window-\(scheme)-\(name)")
      }
      s.environment["ADW_DEBUG_COLOR_SCHEME"] = "prefer-" + scheme
      try await fill(s)
      try await s.openWindow()
      try await s.resizeWindow(to: 1210)
      try await s.see("Items")
      try await s.keys("j")
      try await s.see("Edit message", "Resolve")
      try await keep("1200", panes: "Places", "Items", "Record Menu")
      try await s.click("feedback, 3 unread")
      try await s.keys("ctrl+l")
      try await s.see("Records 4")
      try await s.keys("j")
      try await s.see("Edit message", "Resolve")
      try await keep("1200-records", panes: "Places", "Items", "Record Menu")
      try await s.resizeWindow(to: 810)
      try await keep("800", panes: "Items", "Record Menu")
      try await s.makeWindowNarrow()
      try await keep("360-list", panes: "Items")
      try await s.keys("Return")
      try await keep("360-record", panes: "Record Menu")
      try await s.keys("alt+Left", "alt+Left")
      try await keep("360-sidebar", panes: "Places")
    }
  }
}
