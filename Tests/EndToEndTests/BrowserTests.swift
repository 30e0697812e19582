import CloudKitModel
import Harness
import Platform
import Testing

struct BrowserTests {
  @Test func theConsoleCreatesEditsAndDeletesAndShowsThePushes() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      let (browser, console) = (try await Browser(in: s), try s.address().origin)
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
        ("subscriptions", "ckbell.notes"), ("devices", "polling"), ("pushes", #""fo":3"#),
      ] {
        #expect(try await browser.text(of: "#" + table).contains(text))
      }
      try await browser.screenshot("console")
    }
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
        "photo:asset=\(repository)/Sources/Demo/house.png", "deed:asset=\(repository)/LICENSE")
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
