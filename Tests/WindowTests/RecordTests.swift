import CloudKitModel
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
      try await s.press("Reply")
      try await s.fill("Your reply", with: "Thanks, <b>fixed</b>")
      try await s.press("Reply")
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
      try await s.see("Your reply", "Cancel")
      #expect(try await s.status()["unread"].integer == 1)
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
      let shown = try await s.see("What Changed", "1 → 2", "author: tester")
      let controls = ["push button", "toggle button", "check box", "text", "entry", "combo box"]
      // GTK calls a control that has no name by its class.
      let names = shown.filter { controls.contains($0["role"].string ?? "") }[each: "name"]
      #expect(names.filter { $0.isEmpty || $0.hasPrefix("Gtk") || $0.hasPrefix("Adw") } == [])
      try await s.press("author: tester")
      try await s.see("York")
      try await s.keys("alt+Left")
      try await s.see("1 → 2")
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
      try await s.press("Reply")
      try await s.fill("Your reply", with: "Thanks")
      try await s.press("Reply")
      try await s.see("reply", "Thanks")
    }
  }

  @Test func badInputLeavesTheWindowResponsiveAndItsTextLiteral() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      let markup = "<b>bold</b> &amp; <a href='x'>"
      let picture = try Files.read(repository + "/Sources/Demo/house.png")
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
}
