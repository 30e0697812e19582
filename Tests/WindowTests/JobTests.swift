import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

/// Whole jobs, from an empty home and with no file edited. These leave screenshots under `.build/screenshots`.
struct JobTests {
  private static let subjects = [
    ("Crash on launch", "It closes when I tap the icon, since the last update."),
    ("Sync is slow", "It takes a minute on my old phone."),
    ("Search forgets my filters", "Each time that I come back to the map."),
  ]

  @MainLoop private func saveReports(_ count: Int, in s: Sandbox) async throws {
    let records = (0..<count).map { (number: Int) -> Record in
      let (subject, message) = Self.subjects[number % 3]
      let status = number % 5 == 0 || count < 100 ? "open" : "fixed"
      let version = number % 3 == 0 ? "2.9" : "2.10"
      var fields = [
        "subject": "\(subject) \(number)", "message": message, "status": status,
        "appVersion": version,
      ].mapValues(FieldValue.string)
      fields["stars"] = .int64(Int64(number % 4 + 1))
      return Record(name: "R\(number)", type: "Report", fields: fields)
    }
    for batch in records.batches(of: 200) {
      _ = try await s.app().database(.public).modify(
        batch.map { RecordOperation(.create, $0) }, in: .default)
    }
  }

  @MainLoop private func addAccount(in s: Sandbox) async throws {
    try await s.openWindow()
    try await s.press("Add Account…")
    for (name, text) in [
      ("Server", try s.address().origin), ("Container", Sandbox.container),
      ("API Token", Sandbox.apiToken),
    ] {
      try await s.fill(name, with: text)
    }
    try await s.press("Add")
    try await s.signInOnThePage()
    try await s.see("test, connected")
    try await s.waitForFocus(on: "ckbell")
  }

  @MainLoop private func pick(_ entry: String, by keys: String..., in row: String, of s: Sandbox)
    async throws
  {
    try await s.click(row)
    try await s.see(entry)
    for key in keys + ["Return"] { try await s.keys(key) }
  }

  @MainLoop private func secondLines(in s: Sandbox) async throws -> [String] {
    try await s.controls()[each: "description"].filter { !$0.isEmpty }
  }

  @MainLoop private func keep(_ name: String, in s: Sandbox) async throws {
    try await s.resizeWindow(to: 1210)
    try await s.see("Places")
    try await s.keepWindowScreenshot(name + "-1200")
    try await s.makeWindowNarrow()
    try await s.keepWindowScreenshot(name + "-360")
    try await s.resizeWindow(to: 1210)
    try await s.see("Places")
  }

  @Test func threeHundredReportsAreQuestionedByKeyboardAlone() async throws {
    try await onDesktop { s in
      try await s.serve("--fault", "only-indexes=___recordID")
      try await saveReports(300, in: s)
      try await s.setUp("")
      // GTK's file chooser leaks in functions that have no names to suppress.
      s.environment["LSAN_OPTIONS"] = "detect_leaks=0"
      try await s.openWindow()
      @MainLoop func browse(_ type: String) async throws {
        try await s.keys("ctrl+b")
        try await s.waitForFocus(on: "Browse")
        try await s.type(type)
        try await s.keys("shift+Tab", "Return")
        try await s.see("Public")
        try await s.keys("Up", "Return", "ctrl+Return")
        try await s.waitForFocus(on: "ckbell")
      }
      try await s.see("Browse…")
      try await browse("Report")
      try await s.see("Search forgets my filters 299")
      try await s.keys("ctrl+shift+f")
      try await s.waitForFocus(on: "Filter")
      try await s.type("status == 'open' AND appVersion == '2.9'")
      try await s.see("Only Where", "Remove App Version is 2.9")
      try await s.keepWindowScreenshot("job-filter")
      try await s.keys("Return")
      try await s.see("20 of 300")
      try await s.waitForFocus(on: "ckbell")
      try await s.choose("Stars", fromMenu: "ctrl+shift+s")
      try await until("the worst first") {
        try await secondLines(in: s).first?.hasPrefix(
          "Stars 1 · Status open · App Version 2.9 · It closes") == true
      }
      try await s.keys("j")
      try await s.see("Edit message")
      try await keep("job-question", in: s)

      try await s.keys("ctrl+e")
      try await s.waitForFocus(on: "Save File")
      try await s.keys("ctrl+a")
      try await s.type(s.root + "/open.csv\n")
      try await s.see("Saved open.csv")
      #expect(try text(at: s.root + "/open.csv").split(whereSeparator: \.isNewline).count == 21)

      try await s.keys("ctrl+shift+m")
      try await s.waitForFocus(on: "Notify Me About")
      try await s.keys("ctrl+Return")
      try await s.see("Records 20")
      try await until("the same order") {
        try await secondLines(in: s).first?.hasPrefix("Stars 1 · ") == true
      }
      try await until("the saved subscription") {
        try await s.ckbell("subscriptions", "--json").objects[each: "state"] == ["saved"]
      }
      let window = try await s.execute(["xdotool", "getactivewindow"]).output.trimmed
      try await s.execute(["xdotool", "windowminimize", window])
      try await until("the background") { try await s.status()["appState"].string == "background" }
      for (subject, version) in [("Another", "2.10"), ("A match", "2.9")] {
        let fields = ["subject": subject, "status": "open", "appVersion": version].mapValues(
          FieldValue.string)
        try await s.save(
          Record(name: subject, type: "Report", fields: fields), in: .default, of: .public)
      }
      try await until("the banner") { !s.banners.isEmpty }
      #expect(s.banners.map { $0.title + $0.body }.map { $0.contains("A match") } == [true])

      let picture = repository + "/Sources/Commands/Demo/house.png"
      try await s.ckbell(
        "record", "save", "Announcement", "--database", "public", "title=First",
        "image:asset=\(picture)")
      try await s.execute(["xdotool", "windowactivate", "--sync", window])
      try await browse("Announcement")
      try await s.see("First")
      try await s.keys("ctrl+shift+n")
      try await s.waitForFocus(on: "New Announcement")
      try await s.type("Version 3 is out\t\(picture)")
      try await s.keepWindowScreenshot("job-new-record")
      try await s.keys("Return")
      try await s.see("Version 3 is out")
      try await s.waitForFocus(on: "ckbell")
      try await s.keys("j")
      try await s.see("Picture: image")
    }
  }

  @Test func feedbackIsAnswered() async throws {
    try await onDesktop { s in
      try await s.serve()
      try await saveReports(60, in: s)
      @MainLoop func reports() async throws -> [JSON] {
        try await s.ckbell("record", "query", "Report", "--database", "public", "--json").objects
          .map { $0["fields"] }
      }
      try await addAccount(in: s)
      try await s.keys("ctrl+n")
      try await s.waitForFocus(on: "Notify Me About")
      try await pick("Public", by: "Up", in: "Database", of: s)
      try await s.fill("Record Type", with: "Report")
      try await s.fill("Predicate", with: "status == 'open'")
      try await s.press("Save")
      try await s.see("Records 60")
      for isReply in [true, false] {
        try await s.waitForFocus(on: "ckbell")
        try await s.tab(to: "List Menu")
        try await s.choose("Add Action…", fromMenu: "Return")
        try await s.waitForFocus(on: "Action")
        if isReply {
          try await s.fill("Field for the Reply", with: "reply")
        } else {
          try await pick("Set Fields", by: "Down", in: "What It Does", of: s)
          try await s.fill("Button Text", with: "Resolve")
          try await s.fill("Fields, Such as status=done", with: "status=fixed")
        }
        try await s.press("Save")
      }
      try await s.waitForFocus(on: "ckbell")
      for number in 1...3 {
        try await s.keys("j")
        try await s.see("Resolve", "Your reply")
        try await s.fill("Your reply", with: "Thanks \(number)")
        try await s.press("Send")
        try await until("the reply") {
          try await reports().contains { $0["reply"]["value"].string == "Thanks \(number)" }
        }
        try await s.see("Reply: done")
        let places = try await [
          s.verticalPosition(of: "Reply: done"), s.verticalPosition(of: "Your reply"),
        ].compactMap(\.self)
        #expect(
          places.count == 2 && places[0] + 40 < places[1], "the toast is clear of the reply box")
        try await s.keys("Escape")
      }
      try await keep("job-feedback", in: s)
      try await s.keys("ctrl+z", "ctrl+z")
      try await s.click("Drafts, 2")
      try await until("the two drafts") {
        try await secondLines(in: s).map { $0.prefix(15) }.sorted() == [
          "Draft, Thanks 2", "Draft, Thanks 3",
        ]
      }
      #expect(try await reports().compactMap { $0["reply"]["value"].string } == ["Thanks 1"])
      try await s.keys("j")
      try await s.see("Send")
      try await s.keepWindowScreenshot("job-drafts")
      try await s.click("report")
      try await s.see("Records 60")
      try await s.keys("ctrl+a")
      try await s.see("60 Items Selected")
      try await s.press("Resolve")
      try await s.see("Records 0", "Resolve: done")
      #expect(try await reports().allSatisfy { $0["status"]["value"].string == "fixed" })
      try await s.ckbell("quit")
    }
  }

  @Test func aFamilysListIsFollowed() async throws {
    try await onDesktop { s in
      s.environment["ADW_DEBUG_COLOR_SCHEME"] = "prefer-dark"
      try await s.serve()
      let zone = ZoneID(name: "com.apple.coredata.cloudkit.share.5E0C")
      let list = "7C0F4B0E-6E1B-4C55-9D36-1F0C6A2F7E11"
      let theirs = try s.app(as: "ann").database(.private)
      func record(_ entity: String, _ name: String, _ fields: [String: FieldValue])
        -> RecordOperation
      {
        RecordOperation(
          .create,
          Record(
            name: name, type: "CD_" + entity,
            fields: fields.merging(["CD_entityName": .string(entity)]) { $1 }))
      }
      try await theirs.createZone(zone)
      let items = [("Milk", 1), ("Bread", 0), ("Apples", 0)].map { name, isDone in
        record(
          "Item", name.uppercased(),
          ["CD_name": .string(name), "CD_isDone": .int64(Int64(isDone)), "CD_list": .string(list)])
      }
      _ = try await theirs.modify(
        items + [record("List", list, ["CD_name": .string("Groceries")])], in: zone)
      try await s.post(
        "/local/share",
        "container=\(Sandbox.container)&owner=ann&zone=\(zone.name)&with=owner&owner-name=Ann")
      try await addAccount(in: s)
      try await s.keys("ctrl+n")
      try await s.waitForFocus(on: "Notify Me About")
      try await pick("Shared", by: "Down", "Down", in: "Database", of: s)
      try await s.press("Save")
      let rows = try await s.see("Records 4", "Milk")[each: "name"] + secondLines(in: s)
      #expect(rows.contains { $0.hasPrefix("✓ Done") })
      #expect(!rows.contains { $0.contains(list) || $0.contains("zoneshare") })
      try await s.waitForFocus(on: "ckbell")
      try await s.click("Groceries")
      try await s.see("Item (3)")
      try await keep("job-family", in: s)
      try await s.press("New Item")
      try await s.fill("Name", with: "Eggs")
      try await s.press("Create")
      try await s.see("Item (4)")
      try await s.press("Milk")
      try await until("who ticked it") {
        try await s.controls()[each: "name"].contains { $0.hasPrefix("Ann · Item") }
      }
      try await s.keys("alt+Left")
      try await s.press("Bread")
      try await s.see("Edit isDone")
      try await s.click("isDone")
      try await s.see("Saved")
      try await s.keepWindowScreenshot("job-family-item")
      let saved = try await theirs.query(RecordQuery(recordType: "CD_Item"), in: zone).records
      #expect(saved.first { $0.name == "BREAD" }?["CD_isDone"] == .int64(1))
      #expect(try await s.history().isEmpty, "what was done here is no news")
      let eggs = try #require(saved.first { $0["CD_name"] == .string("Eggs") })
      #expect(eggs["CD_list"] == .string(list) && eggs["CD_entityName"] == .string("Item"))
      try await s.ckbell("quit")
    }
  }
}
