import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// Renaming, forgetting and damage, with the built binary.
struct StoredThingTests {
  private static let mark = "qzxjvkwy"

  /// The files that hold the mark, or a run of the search index's trigrams of it.
  @MainLoop private func filesWithMark(_ s: Sandbox) async throws -> [String] {
    let patterns = [Self.mark, "qzx.{0,40}xjv"].flatMap { ["-e", $0] }
    let found = try await s.attempt(
      ["env", "LC_ALL=C", "grep", "-rlaE", "--exclude=program-*", "--exclude-dir=server"] + patterns
        + [s.root])
    return found.output.split(separator: "\n").map(String.init)
  }

  @Test(arguments: ["forget", "keep", "remove"])
  func noScrapOutlivesItsOwner(ending: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.spy?.stop()
      let keys = notes + "image = photo\non-change = false\n"
      let agent = try await s.setUp(ending == "keep" ? notes : keys)
      let file = try s.write("in a file: \(Self.mark)", to: "program-file.txt")
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "--name", "a", "title=The \(Self.mark)",
        "photo:asset=\(file)")
      let id = try await s.history(count: 1)[each: "id"][0]
      try await s.ckbell("open", id)
      try await s.ckbell("list", "notes")
      #expect(
        try await s.ckbell("history", "--all", "--search", Self.mark, "--json").objects.count == 1)
      #expect(try await !filesWithMark(s).isEmpty)
      if ending == "remove" {
        try s.write(Self.mark, to: s.state + "/drafts/\(fingerprint("test"))/0.action.0")
        try s.write(Self.mark, to: s.state + "/inbox.sqlite.damaged-1")
        try await s.ckbell("remove", "test", "--yes")
      } else {
        // While the record lives, its subscription keeps one copy.
        try await s.delete("a")
        try await s.history(count: 2)
        if ending == "forget" { try await s.ckbell("forget", "--subscription", "notes") }
        try await s.ckbell("read")
        try s.configure(notes + "keep = 1s")
        try await until("the pruning") {
          try await s.ckbell("refresh")
          return try await s.history().isEmpty
        }
      }
      try await agent.stop()
      try s.configure(notes)
      let next = try await s.startAgent(until: ending == "remove" ? "signed-out" : "connected")
      try await next.stop()
      #expect(try await filesWithMark(s) == [])
    }
  }

  @Test(arguments: [true, false])
  func queuedRunsItemsAndDraftsFollowARename(agentRuns: Bool) async throws {
    try await Sandbox.run(on: "none") { s in
      let command = try s.script("gate", "[ -e \(s.root)/open ] && echo >>\(s.root)/ran")
      let agent = try await s.setUp(notes + "on-change = \(command)")
      try await s.save((1...5).map { "n\($0)" })
      try await s.history(count: 5)
      try s.write("Half a reply", to: s.state + "/drafts/\(fingerprint("test"))/0.action.0")
      if !agentRuns { try await agent.stop() }
      let renamed = try text(at: s.configurationPath).replacing(
        "[subscription notes]", with: "[subscription memos]"
      )
      .replacing("[account test]", with: "[account mine]")
      try s.write(renamed, to: s.configurationPath)
      if !agentRuns {
        #expect(try await s.history().count == 5)
        try await s.ckbell("record", "get", "n1", "--zone", "Zone")
        try await s.startAgent()
      }
      try await until("the new name") {
        try await s.history()[each: "subscription"] == Array(repeating: "memos", count: 5)
      }
      try await s.waitForState("connected")
      try s.write("", to: "open")
      try await until("the five runs") {
        try await s.ckbell("retry")
        return textSoFar(at: s.root + "/ran").count == 5
      }
      #expect(try text(at: s.state + "/drafts/\(fingerprint("mine"))/0.action.0") == "Half a reply")
    }
  }

  @Test func twoSectionsThatSwapTheirNamesKeepTheirItems() async throws {
    try await Sandbox.run(on: "none") { s in
      func sections(_ names: String...) -> String {
        zip(names, ["Note", "Task"]).map {
          "[subscription \($0)]\nzone = Zone\nrecord-type = \($1)\n"
        }.joined()
      }
      try await s.setUp(sections("first", "second"))
      try await s.save(["a"])
      try await s.save(Record(name: "b", type: "Task", fields: ["title": .string("b")]))
      #expect(try await s.history(count: 2)[each: "subscription"] == ["first", "second"])
      try s.configure(sections("second", "first"))
      try await until("the swap") {
        try await s.history()[each: "subscription"] == ["second", "first"]
      }
      try await s.save(["c"])
      let items = try await s.history(count: 3)
      #expect(items[each: "recordName"] == ["a", "b", "c"])
      #expect(items[each: "subscription"] == ["second", "first", "second"])
    }
  }

  /// - Parameter leftover: The file that a repair has left, if it is killed while it builds the new store or just after.
  @Test(arguments: [".repairing", ".repaired"])
  func afterAKilledRepairAnEditedSubscriptionGoesOn(leftover: String) async throws {
    try await Sandbox.run(on: "none") { s in
      let agent = try await s.setUp(notes)
      try await s.save(["a"])
      try await s.history(count: 1)
      try await agent.stop()
      let path = s.state + "/inbox.sqlite"
      let index = try Database(path: path).first(
        "SELECT rootpage FROM sqlite_schema WHERE name = 'items_open'"
      ) { Int($0.integer()) }
      var bytes = try Files.read(path)
      let size = Int(bytes[16]) << 8
      try Files.write(
        leftover == ".repaired" ? bytes : Array(bytes.prefix(size)), to: path + leftover)
      let start = (try #require(index) - 1) * size
      bytes.replaceSubrange(start..<start + size, with: [UInt8](repeating: 0x5A, count: size))
      try Files.write(bytes, to: path)
      try s.configure(notes + "predicate = title != 'c'")
      try await s.save(["b", "c", "d"])
      try await s.startAgent()
      #expect(try await s.history(count: 3)[each: "title"].sorted() == ["a", "b", "d"])
      #expect(!Files.exists(path + leftover))
    }
  }

  @Test(arguments: [["unsubscribe", "notes"], ["forget", "--subscription", "notes"]])
  func endingQueuedRunsSaysHowMany(command: [String]) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "on-change = false")
      try await s.save(["a", "b"])
      try await s.history(count: 2)
      let run = try await s.execute([s.binary] + command)
      #expect((run.output + run.errors).contains("2 queued"))
    }
  }

  @Test func whicheverPageIsSpoiltTheAgentStartsAndKeepsWhatCanBeRead() async throws {
    try await Sandbox.run(on: "none") { s in
      let first = try await s.setUp(notes)
      try await s.save(["a", "b", "c"])
      try await s.history(count: 3)
      try await s.ckbell("history", "--search", "note")
      try await first.stop()
      let path = s.state + "/inbox.sqlite"
      let pageOfItems = try Database(path: path).first(
        "SELECT rootpage FROM sqlite_schema WHERE name = 'items'"
      ) { Int($0.integer()) }
      let sound = try Files.read(path)
      let size = Int(sound[16]) << 8
      for page in 1...sound.count / size {
        var spoilt = sound
        spoilt.replaceSubrange(
          (page - 1) * size..<page * size, with: [UInt8](repeating: 0x5A, count: size))
        for suffix in ["-wal", "-shm"] { try Files.remove(path + suffix) }
        try Files.write(spoilt, to: path)
        let agent = try await s.startAgent()
        let titles = try await s.history()[each: "title"].sorted()
        // The first pages say where the tables are.
        let isSchema =
          [UInt8](sound[(page - 1) * size..<page * size]).firstRange(of: Array("CREATE ".utf8))
          != nil || page == 1
        #expect(
          titles == ["a", "b", "c"] || titles == [] && (page == pageOfItems || isSchema),
          "page \(page)")
        try await agent.stop()
      }
    }
  }

  @Test func theJournalGetsNeitherAValueNorARecordsName() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let agent = try await s.setUp(
        notes + "[action count]\nsubscriptions = notes\nset = n:int={title}")
      try await s.save(.note("name-" + Self.mark, title: "title-" + Self.mark))
      let id = try await s.history(count: 1)[each: "id"][0]
      let key = "do-" + "count".utf8.hexadecimal
      try await s.bus().call(
        BusObject("org.ckbell.Agent", interface: "org.freedesktop.Application"), "ActivateAction",
        [.string(key), .array(type: "v", [.boxed(.string(id))]), .dictionary([:])])
      try await until("the refusal") { s.banners.count == 2 }
      try await s.ckbell("edit", id, "title=New")
      try await agent.stop()
      #expect(!agent.errors.contains(Self.mark))
    }
  }

  @Test func aStartOnAFullDiskGivesANoticeAndGoesOnOnceThereIsRoom() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes).stop()
      try await s.save(["a"])
      let start = """
        cp -R "$0" "$0.kept" && mount -t tmpfs -o size=4m tmpfs "$0" && cp -R "$0.kept/." "$0" || exit
        cat /dev/zero >"$0/filler"
        exec "$1" run
        """
      let user = getuid() == 0 ? [] : ["--map-current-user", "--keep-caps"]
      let agent = try s.start(
        ["unshare"] + user + ["--mount", "sh", "-c", start, s.state, s.binary])
      try await s.banner("ckbell cannot store changes")
      try Files.remove("/proc/\(agent.id)/root\(s.state)/filler")
      try await until("the change", within: .seconds(35)) { s.banners.contains { $0.title == "a" } }
    }
  }

  @Test(arguments: [[], ["--topic", "bk-7Gk29xQp4mZr"]])
  func theReportMasksATopicAlsoAsAName(options: [String]) async throws {
    try await Sandbox.run(on: "none") { s in
      try s.write(
        "[agent]\nsecrets = file\n[account n]\ntype = ntfy\nserver = http://127.0.0.1:1\n",
        to: s.configurationPath)
      try await s.execute([s.binary, "subscribe", "bk-7Gk29xQp4mZr"] + options)
      try await s.startAgent(until: "offline")
      let report = try await s.tryCkbell("doctor", "--report").output
      #expect(report.contains("[subscription") && !report.contains("7Gk29"))
    }
  }
}
