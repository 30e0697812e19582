import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

struct BrowserTests {
  @Test func theConsoleCreatesEditsAndDeletesAndShowsThePushes() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      let browser = try await Browser(in: s)
      let console = try s.address().origin
      try await browser.visit(console)
      let zone =
        try await browser.evaluate("[...document.links].find(link => link.text == 'Zone').href")
        .string ?? ""
      try await browser.visit(zone)
      try await browser.click("#new")
      try await browser.type("Note", into: "[name=type]")
      try await browser.type(#"{"title": "<i>Typed"}"#, into: "textarea")
      try await browser.click("[name=save]")
      #expect(try await browser.text(of: "#records").contains("<i>Typed"))
      try await s.banner("<i>Typed")
      try await browser.click("#records a")
      try await browser.type(#"{"title": "Edited",}"#, into: "textarea")
      try await browser.click("[name=save]")
      #expect(try await browser.text(of: "[role=alert]").contains("trailing comma"))
      try await browser.screenshot("console-editor")
      try await browser.type(#"{"title": "Edited"}"#, into: "textarea")
      try await browser.click("[name=save]")
      try await s.banner("Edited")
      try await browser.click("#records a")
      try await browser.click("[name=delete]")
      #expect(try await s.history(count: 3)[each: "reason"] == ["created", "updated", "deleted"])

      try await browser.visit(console)
      for (table, text) in [
        ("subscriptions", "ckbell.notes"), ("devices", "polling"), ("pushes", "deleted in Zone"),
      ] {
        #expect(try await browser.text(of: "#" + table).contains(text))
      }
      try await browser.click("#pushes summary")
      #expect(try await browser.text(of: "#pushes").contains(#""fo":3"#))
      try await browser.screenshot("console")

      try await browser.type("DELETED", into: "[name=search]")
      try await browser.click(".filter button")
      try await until("the filter") { try await browser.text(of: "#zones") == "None matches." }
      #expect(
        try await browser.evaluate("document.querySelectorAll('#pushes summary').length").integer
          == 1)
    }
  }

  @Test func theConsoleFiltersRecordsBeyondItsFirstPage() async throws {
    try await Sandbox.run { s in
      let browser = try await openZone(in: s) {
        try await s.save(Record(name: "first", type: "House", fields: ["city": .string("Zürich")]))
        try await s.save((1...150).map { "note \($0)" })
      }
      @MainLoop func waitForRecords(_ count: Int) async throws {
        try await until("\(count) records") {
          try await browser.evaluate("document.querySelectorAll('#records a').length").integer
            == Int64(count)
        }
      }
      try await browser.type("zurich", into: "[name=search]")
      try await browser.click(".filter button")
      try await waitForRecords(1)
      #expect(try await browser.text(of: "#records dd") == "Zürich")

      try await browser.type("", into: "[name=search]")
      try await browser.click("option[value=Note]")
      try await browser.click(".filter button")
      try await waitForRecords(100)
      try await browser.click("#older")
      try await waitForRecords(50)
    }
  }

  @Test func theConsoleBreaksNoWordAndShowsTextAsText() async throws {
    try await Sandbox.run { s in
      let browser = try await openZone(in: s) {
        let fields: [String: FieldValue] = [
          "description": .string(
            String(repeating: "An unconventional <b>farmhouse</b>. ", count: 4)),
          "neighbourhood": .string("Clementhorpe"), "price": .int64(385_000),
          "listed": .timestamp(Timestamp(milliseconds: 1_893_456_000_000)),
        ]
        try await s.save(
          Record(name: "6F9619FF8B86D011B42D00C04FC964FF", type: "PropertyListing", fields: fields))
        try await s.save(["Shopping"])
      }
      try await browser.screenshot("console-records")
      #expect(try await browser.text(of: "#records").contains("<b>farmhouse</b>"))
      #expect(try await browser.evaluate(Self.brokenWords).elements == [])
    }
  }

  /// A script that lists the words of a page that are drawn on more than one line.
  private static let brokenWords = #"""
    [...document.querySelectorAll('main :not(style)')].flatMap(element => [...element.childNodes])
      .filter(node => node.nodeType == Node.TEXT_NODE)
      .flatMap(node => [...node.data.matchAll(/\w+/g)].filter(word => {
        const range = new Range();
        range.setStart(node, word.index);
        range.setEnd(node, word.index + word[0].length);
        return range.getClientRects().length > 1;
      }).map(word => word[0]))
    """#

  /// Shows the console's page of `Zone`, once `fill` has saved its records.
  @MainLoop
  private func openZone(in s: Sandbox, fill: @MainLoop () async throws -> Void) async throws
    -> Browser
  {
    try await s.serve()
    try await s.app().database(.private).createZone(.test)
    try await fill()
    let browser = try await Browser(in: s)
    try await browser.visit(try s.address().origin)
    let link = try await browser.evaluate(
      "[...document.links].find(link => link.text == 'Zone').href")
    try await browser.visit(link.string ?? "")
    return browser
  }

  @Test func aPageOnAnotherOriginCannotDriveTheServer() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      let faults = try s.address().origin + "/local/faults"
      let page =
        #"<form method="post" action="\#(faults)"><button name="hang-api" value="true">Go</button></form>"#
      let other = try HTTPServer(port: 0) { _ in
        HTTPResponse(headers: ["content-type": "text/html"], body: Array(page.utf8))
      }
      defer { other.stop() }
      let browser = try await Browser(in: s)
      try await browser.visit(other.address.origin)
      try await browser.click("button")
      #expect(try await browser.text(of: "pre").contains("other web origins"))
      #expect(try await s.execute(["curl", "-s", faults]).objects[each: "hang-api"] == ["false"])
    }
  }

  @Test func theRecordPageShowsItsPhotoInLightAndDark() async throws {
    try await Sandbox.run(on: "dunst") { s in
      s.environment["TZ"] = "Asia/Tokyo"
      try await s.setUp(notes)
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=A house in York",
        "listed:date=2030-01-02T03:04:05Z",
        "photo:asset=\(repository)/Sources/Commands/Demo/house.png",
        "deed:asset=\(repository)/LICENSE")
      try await s.openItem()
      let browser = try await Browser(in: s)
      try await browser.visit(Files.url(of: s.viewedPath()))
      #expect(try await browser.text(of: "time") == "2 Jan 2030, 12:04")
      #expect(
        try await browser.evaluate(
          "document.images[0].naturalWidth > 0 && document.links[0].href.endsWith('.txt')"
        ).isTrue)
      var backgrounds: Set<JSON> = []
      for scheme in ["light", "dark"] {
        try await browser.prefer(scheme: scheme)
        try await browser.screenshot("page-" + scheme)
        backgrounds.insert(
          try await browser.evaluate("getComputedStyle(document.body).backgroundColor"))
      }
      #expect(backgrounds.count == 2)
    }
  }
}
