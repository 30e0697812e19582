import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// Working with items: from the command line, and over D-Bus.
struct InboxTests {
  static let agent = BusObject("org.ckbell.Agent")

  @Test func aClientStaysInStepThroughSignalsAlone() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      var heard: [String] = []
      let signals = try s.bus().subscribe(interface: Self.agent.interface) { signal in
        switch signal.member {
        case "ItemsChanged": heard.append(signal[1].string ?? "")
        case "CountsChanged":
          if case .int64(let count) = signal[0] { heard.append("count \(count)") }
        case "MutesChanged": heard.append("\(signal[0].elements.count) mutes")
        case "AccountChanged": heard.append(signal[0]["state"]?.string ?? "")
        default: heard.append(signal.member)
        }
      }
      defer { signals.cancel() }
      @MainLoop func expect(_ words: String..., after change: @MainLoop () async throws -> Void)
        async throws
      {
        heard = []
        try await change()
        try await until("\(words)") { words.allSatisfy(heard.contains) }
      }
      try await s.status()
      try await expect("Item", "count 1") { try await s.save(["a"]) }
      try await expect("Item", "superseded") { try await s.save(["a"]) }
      let id = try await s.history()[each: "id"][1]
      try await expect("read", "count 0") { try await s.ckbell("read", String(id.prefix(14))) }
      try await expect("unread", "count 1") { try await s.ckbell("unread", id) }
      try await expect("1 mutes", "0 mutes") {
        try await s.ckbell("mute", "1s", "--subscription", "NOTES")
      }
      try await expect("ItemsReset", "signed-out") { try await s.ckbell("logout") }
    }
  }

  @Test func listPagesNewestFirstWithFiltersAndRecordGivesOneItemsRecord() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "[subscription other]\nzone = Zone\nrecord-type = Other")
      try await s.save(["red one", "blue", "red two", "red three"])
      try await s.save(Record(name: "red", type: "Other"))
      try await s.history(count: 5)
      let bus = try s.bus()
      let filter = Variant.dictionary(["subscription": .string("notes"), "search": .string("RED")])
      let first = try await bus.call(Self.agent, "List", [filter, .string(""), .uint32(2)])
      let second = try await bus.call(Self.agent, "List", [filter, first[1], .uint32(2)])
      #expect(
        (first[0].elements + second[0].elements).map { $0["title"]?.string } == [
          "red three", "red two", "red one",
        ])
      let record = try await bus.call(Self.agent, "Record", [first[0].elements[0]["id"] ?? .other])[
        0]
      #expect(
        try JSON(parsing: record["record"]?.string ?? "")["recordName"].string == "red three"
          && record["stale"]?.bool == false)
      #expect(try await s.status()["unread"].integer == 5)
      await #expect(throws: BusError.self) {
        try await bus.call(
          Self.agent, "List", [.dictionary(["colour": .bool(true)]), .string(""), .uint32(0)])
      }
      await #expect(throws: BusError.self) { try await bus.call(Self.agent, "Nonsense") }

      #expect(
        try await s.ckbell(
          "history", "--subscription", "notes", "--search", "red", "--since", "1h", "--limit", "2",
          "--json"
        ).objects[each: "title"] == ["red two", "red three"])
      try await s.ckbell("read", "--subscription", "notes")
      #expect(try await s.ckbell("history", "--json").objects[each: "subscription"] == ["other"])
    }
  }

  @Test func aMistypedMuteSaysWhatWasMeant() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try s.configure(notes)
      #expect(
        try await s.tryCkbell("mute", "--subscription", "ntoes").errors.contains(
          "Did you mean notes?"))
      #expect(try await s.tryCkbell("mute", "--until", "2001-01-01").status == 2)
      s.environment["TZ"] = "Asia/Tokyo"
      #expect(try await s.ckbell("mute", "--until", "07:30").output.contains(", 07:30."))
    }
  }

  @Test func aWatchWhoseReaderIsBlockedLosesNothing() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let reader = try s.start([
        "sh", "-c", "\"$0\" watch --json | { until [ -e \"$1\" ]; do sleep 0.05; done; cat; }",
        s.binary, s.root + "/go",
      ])
      try await until("the foreground") { try await s.status()["appState"].string == "foreground" }
      let names = (0..<1000).map { "n\($0)" }
      try await s.save(names)
      try await s.history(count: 1000)
      try s.write("", to: "go")
      try await until("every item") { try reader.objects.count >= 1000 }
      #expect(try reader.objects[each: "title"].sorted() == names.sorted())
    }
  }

  @Test func aClickAnswersAlthoughTheAssetHostIsSilent() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try s.serveHere { request, _ in
        if request.method == "GET", request.url.segments.first == "assets" { await Wakeup().wait() }
        return nil
      }
      try await s.setUp(notes + "handler = \(s.recorder())")
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=a", "f:asset=\(repository)/LICENSE",
        "g:asset=\(repository)/Makefile")
      try await s.banner("a")
      try await s.clickBanner()
      #expect(try await s.banner("Opening “a”").body.contains("file 1 of 2"))
      #expect(try await s.history()[each: "read"] == ["false"])
      try await until("the handler", within: .seconds(10)) { try !s.calls.isEmpty }
      try await s.banner("A file of “a” is missing")
    }
  }

  @Test func aColdLaunchDoesNotWaitForABrowser() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let agent = try await s.setUp(notes + "handler-url = http://127.0.0.1/{@name}")
      let browser = try s.script(
        "browser", "touch \(s.root)/blocked; while [ -d \(s.root) ]; do sleep 0.1; done")
      try s.makeDefaultBrowser("Exec=\(browser) %u")
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      try await agent.stop()
      try await s.ckbell("open", id)
      try await until("the browser") { Files.exists(s.root + "/blocked") }
      try await s.waitForState("connected")
      try await s.ckbell("quit")
      #expect(try await s.tryCkbell("status").status == 1)
    }
  }
}
