import CloudKitClient
import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct ClickTests {
  @Test func aClickHandsTheNewestFieldsAndThePhotoToTheHandler() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(
        notes + "fires-on = create\nimage = photo\nhandler = \(s.recorder()) -- {@file} {price}")
      let photo = repository + "/Sources/Commands/Demo/house.png"
      let save = [s.binary, "record", "save", "Note", "--zone", "Zone", "--name", "house"]
      try await s.execute(save + ["title=A house", "price=100", "photo:asset=" + photo])
      #expect(try await s.banner("A house").message.text.contains("image-path"))
      try await s.execute(save + ["price=90"])
      try await s.clickBanner()

      let call = try await s.call()
      #expect(call.field("price").integer == 90)
      #expect(try Files.read(call.field("photo")["path"].string ?? "") == Files.read(photo))
      #expect(call.arguments == ["--", call.environment["CKBELL_RECORD_FILE"], "90"])
      #expect(call.environment["GLIBC_TUNABLES"] == nil)
      let names = ["RECORD_NAME", "RECORD_TYPE", "SUBSCRIPTION", "REASON", "APP_STATE", "STALE"]
      #expect(
        names.map { call.environment["CKBELL_" + $0] } == [
          "house", "Note", "notes", "created", "background", "0",
        ])
      #expect(call.descriptors == ["0", "1", "2", "3"], "the fourth is the listing's own")
      #expect(!call.environment.values.contains { $0.contains(Sandbox.apiToken) })
      #expect(try await s.history()[each: "closed"] == ["read"] && s.calls.count == 1)
    }
  }

  @Test func strangersTextStaysTextEverywhere() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let text = "<b>&$(touch \(s.root)/ran) \"'../\u{1B}[2J"
      try await s.setUp(
        notes + "body = {title}\n"
          + "[subscription run]\nkind = zone\nzone = Zone\nhandler = \(s.recorder()) {title} {@name}"
      )
      try await s.save(.note("../../escape", title: text))
      let items = try await s.history(count: 2)
      let banner = try await eventually("the banner") {
        s.banners.last { $0.title.hasPrefix("<b>&$(") }
      }
      #expect(banner.body.hasPrefix("&lt;b&gt;&amp;$(") && !banner.message.text.contains("\u{1B}"))

      for item in items { try await s.ckbell("open", item["id"].string ?? "") }
      let call = try await s.call()
      let page = try await s.viewedPage()
      #expect(call.arguments == [text, "../../escape"])
      #expect(
        Files.parent(of: call.environment["CKBELL_RECORD_FILE"] ?? "") == s.home
          + "/.cache/ckbell/records")
      #expect(
        page.contains("&lt;b&gt;&amp;$(") && !page.contains("<b>") && !Files.exists(s.root + "/ran")
      )
      #expect(try await !s.ckbell("history", "--all").output.contains("\u{1B}"))
    }
  }

  @Test func aHandlerURLGetsEncodedValues() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "handler-url = http://127.0.0.1/{@name}?q={title}")
      try await s.save(.note("a/b", title: "x&y=1"))
      try await s.openItem()
      #expect(
        try await eventually("the URL") { s.viewed.first } == "http://127.0.0.1/a%2Fb?q=x%26y%3D1")
    }
  }

  @Test func offlineAClickOpensTheLastCopyMarkedStale() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let server = try await s.serve()
      try await s.setUp(notes + "handler = \(s.recorder())")
      try await s.save(["a"])
      try await s.banner("a")
      try await server.stop()
      try await s.clickBanner()
      let call = try await s.call()
      #expect(call.environment["CKBELL_STALE"] == "1" && call.field("title").string == "a")
    }
  }

  @Test(arguments: [
    ("false", "exited with status 1"), ("no-such-program", "no-such-program"), ("true", "gone"),
  ])
  func aClickThatCannotOpenSaysSo(handler: String, reason: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes + "fires-on = create\nhandler = " + handler)
      try await s.save(["a"])
      try await s.banner("a")
      if reason == "gone" { try await s.delete("a") }
      try await s.clickBanner()
      #expect(try await s.banner("Could not open “a”").body.contains(reason))
      // A deletion that the click has met takes its item back.
      let closed = reason == "gone" ? "withdrawn" : ""
      try await until("the item's state") { try await s.history()[each: "closed"] == [closed] }
    }
  }

  @Test func aHandlerOutlivesTheAgent() async throws {
    try await Sandbox.run(on: "none") { s in
      let handler = try s.script(
        "slow",
        "while [ -d \(s.root) -a ! -e \(s.root)/go ]; do sleep 0.05; done; exec \(s.recorder())")
      let agent = try await s.setUp(notes + "handler = " + handler)
      try await s.save(["a"])
      try await s.openItem()
      #expect(try await agent.stop() == 0)
      try s.write("", to: "go")
      #expect(try await s.call().field("title").string == "a")
    }
  }

  @Test func coreDataRecordsReadNaturallyOnThePage() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      let database = try s.app().database(.private)
      try await database.createZone(CoreData.zone)
      try await s.setUp("[subscription tasks]\nrecord-type = Task\ntitle = {name}")
      let long = try await database.upload(
        Array("The long notes".utf8), field: "CD_notes_ckAsset", recordType: "CD_Task",
        in: CoreData.zone)
      let fields: [String: FieldValue] = [
        "CD_entityName": .string("Task"), "CD_name": .string("Mow"), "CD_notes": .string(""),
        "CD_notes_ckAsset": .asset(long),
        "CD_due": .timestamp(Timestamp(milliseconds: 0)),
      ]
      try await s.save(Record(name: "t", type: "CD_Task", fields: fields), in: CoreData.zone)
      try await s.banner("Mow")
      try await s.clickBanner()
      let page = try await s.viewedPage()
      #expect(
        page.contains(">The long notes<") && page.contains("1 Jan 1970") && !page.contains("CD_")
          && !page.contains("entityName"))
    }
  }

  @Test func theDemoPlaysItsStoriesAndLeavesTheUsersSettingsAlone() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let demo = try await s.execute([
        repository + "/scripts/click-through-demo", s.binary, s.root + "/demo",
      ])
      #expect(
        s.banners.map(\.title) == [
          "A new house in York", "A new Jazz whistle", "New from Katsushika Hokusai",
        ])
      #expect(
        demo.output.split(separator: "Opened file://").count == 3
          && demo.output.contains("isFavourite = 1") && demo.output.contains("theme = dark"))
      #expect(!Files.exists(s.state) && !Files.exists(s.configurationPath))
      let log = try text(at: s.root + "/demo/log.txt")
      #expect(log.contains(/(?s) push .* records\/lookup 200 .* decision [^\n]*banner/))
    }
  }

  @Test func aClickOnABannerThatOutlivedItsItemSaysSo() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      await #expect(throws: BusError.self) {
        try await s.bus().call(
          BusObject("org.ckbell.Agent", interface: "org.freedesktop.Application"), "ActivateAction",
          [.string("open"), .array(type: "v", [.boxed(.string("00ff"))]), .dictionary([:])])
      }
      #expect(try await s.banner("Could not open the notification").body.contains("no longer"))
    }
  }
}
