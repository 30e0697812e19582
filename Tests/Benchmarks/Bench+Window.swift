import CloudKitModel
import Harness
import Platform

extension Bench {
  /// The window over 250,000 unread items, timed by what reaches the screen.
  func window() async throws -> [Figure] {
    try await s.serve()
    try await s.app().database(.private).createZone(.test)
    try s.configure(agent: "secrets = file\nviewer = window\nin-background = none", notes)
    try await s.signIn()
    try await writeFormatOneStore(items: 250_000)
    _ = try await timeStart()
    try await save(0..<6)
    let ids = try await eventually("the notes", within: .seconds(300)) {
      // This builds the search index too.
      let reply = try await s.bus().call(
        BusObject("org.ckbell.Agent"), "List",
        [.dictionary(["search": .string("note")]), .string(""), .uint32(6)], timeout: .seconds(300))
      let ids = reply[0].json.elements[each: "id"]
      return ids.count == 6 ? ids : nil
    }
    let empty = try await measureEmptyWindow()
    let (window, start, memory) = try await timeStarts(of: [s.windowBinary], "mark")

    var clicks: [Double] = []
    for id in ids.prefix(5) {
      clicks.append(
        try await timeOfDrawing(in: "560 70 300 30") {
          try await s.bus().call(BusObject("org.ckbell.Agent"), "Open", [.string(id), .string("")])
        })
    }
    try await s.execute(["xdotool", "search", "--onlyvisible", "--name", "^ckbell$", "windowfocus"])
    try await s.fault("latency=200ms")
    var selections: [Double] = []
    for _ in 0..<5 {
      try await s.keys("ctrl+2")
      // The fields begin here, below the title that the row gives.
      selections.append(try await timeOfDrawing(in: "580 135 300 60") { try await s.keys("j") })
    }
    try await s.fault("latency=0")
    try await scrollThroughTenThousandRows(by: "List")
    let scrolled = try window.privateDirty
    await pause(.seconds(8))
    let before = try window.processorTime
    await pause(.seconds(5))
    let idle = try window.processorTime - before

    try await s.keys("ctrl+f")
    var searches: [Double] = []
    // Both letters fill a page, and only e finds the notes, so each key changes the first row.
    for letter in ["a", "e", "a", "e", "a"] {
      try await s.keys("ctrl+a")
      searches.append(try await timeOfDrawing(in: "245 125 200 40") { try await s.keys(letter) })
    }
    return [
      Figure(
        name: "Window: start to the first rows; an empty window's start",
        ours: "\(start.time); \(empty.time.time)", target: "1.5 times",
        isMet: start <= empty.time * 1.5),
      Figure(
        name: "Window: private memory, and after 10,000 rows; an empty window's",
        ours: "\(memory.mebibytes), \(scrolled.mebibytes); \(empty.memory.mebibytes)",
        target: "2 times", isMet: max(memory, scrolled) <= empty.memory * 2),
      Figure(
        name: "Window: a key to the search's results", ours: searches.median.time, target: "100 ms",
        isMet: searches.median <= 0.1),
      Figure(
        name: "Window: a click to the record's title", ours: clicks.median.time, target: "100 ms",
        isMet: clicks.median <= 0.1),
      Figure(
        name: "Window: a key to the record's fields, at 200 ms a reply",
        ours: selections.median.time, target: "50 ms", isMet: selections.median <= 0.05),
      Figure(name: "Window: CPU in 5 idle seconds", ours: idle.time, target: "0", isMet: idle == 0),
    ]
  }

  /// The window on the Records of 20,000.
  func windowOnRecords() async throws -> [Figure] {
    try await s.serve()
    try await s.app().database(.private).createZone(.test)
    try await save(0..<20_000)
    try await s.setUp(notes)
    let empty = try await measureEmptyWindow()
    let window = try await openWindowOnRecords()
    let memory = try window.privateDirty
    try await s.keys("j")
    try await scrollThroughTenThousandRows(by: "Records")
    let scrolled = try window.privateDirty
    return [
      Figure(
        name: "Window on 20,000 records: private memory, and after 10,000 rows; an empty window's",
        ours: "\(memory.mebibytes), \(scrolled.mebibytes); \(empty.memory.mebibytes)",
        target: "2 times",
        isMet: max(memory, scrolled) <= empty.memory * 2)
    ]
  }

  /// From the action's key until the server has the last write, with 50 ms for each reply.
  func actionOnThousand() async throws -> [Figure] {
    var requests = 0
    var writes = 0
    try s.serveHere { request, _ in
      guard request.url.segments.last == "modify" else { return nil }
      requests += 1
      writes += (try? JSON(parsing: request.body))?["operations"].elements.count ?? 0
      await pause(.milliseconds(50))
      return nil
    }
    try await s.app().database(.private).createZone(.test)
    try await save(0..<1000)
    try await s.setUp(notes + "[action resolve]\nsubscriptions = notes\nset = state=done\n")
    try await openWindowOnRecords()
    try await s.keys("ctrl+a")
    await pause(.seconds(2))
    requests = 0
    writes = 0
    let start = now
    try await s.keys("1")
    try await until("1,000 writes", within: .seconds(300)) { writes >= 1000 }
    return [
      Figure(
        name: "Window: an action on 1,000 selected records, at 50 ms a write",
        ours: "\((now - start).time), \(requests) requests",
        target: "in batches: 50 requests", isMet: requests <= 50)
    ]
  }

  @discardableResult
  private func openWindowOnRecords() async throws -> Program {
    _ = try await s.execute([s.binary, "list", "notes", "--limit", "1"], within: .seconds(300))
    try s.write(#"{"subscription": "notes", "mode": "records"}"#, to: s.state + "/window.json")
    let window = try s.start([s.windowBinary])
    try await s.execute([
      "xdotool", "search", "--sync", "--onlyvisible", "--name", "^ckbell$", "windowfocus",
    ])
    await pause(.seconds(2))
    return window
  }

  private func scrollThroughTenThousandRows(by method: String) async throws {
    let calls = try s.start(["dbus-monitor", "--profile", "member=" + method])
    try await until("10,000 rows, in pages of 100", within: .seconds(300)) {
      try await s.execute(["xdotool", "key", "ctrl+End"])
      return calls.output.split(separator: "\n").count { $0.hasSuffix("\t" + method) } >= 100
    }
  }

  private func measureEmptyWindow() async throws -> (time: Double, memory: Double) {
    try await s.execute([
      "sh", "-c", #"cc -O2 "$1" -o "$2" $(pkg-config --cflags --libs libadwaita-1) && sync"#, "sh",
      repository + "/Tests/Fixtures/empty-window.c", s.root + "/empty",
    ])
    // Like the inbox, it loads neither GTK's media module nor an OpenGL driver.
    let command = [
      "env", "GSK_RENDERER=cairo", "GDK_DEBUG=gl-disable", "GTK_EXE_PREFIX=/nonexistent",
      s.root + "/empty",
    ]
    let empty = try await timeStarts(of: command, "change")
    try await empty.program.stop()
    return (empty.time, empty.memory)
  }

  /// The median of 15 starts. The last stays running.
  private func timeStarts(of command: [String], _ sign: String) async throws -> (
    program: Program, time: Double, memory: Double
  ) {
    var times: [Double] = []
    var program: Program?
    for _ in 0..<15 {
      try await program?.stop()
      times.append(
        try await timeOfDrawing(in: "220 100 30 100", sign) { program = try s.start(command) })
    }
    await pause(.seconds(1))
    guard let program else { throw HarnessError("nothing was started") }
    return (program, times.median, try program.privateDirty)
  }

  private func timeOfDrawing(
    in area: String, _ sign: String = "change", after body: @MainLoop () async throws -> Void
  ) async throws -> Double {
    await pause(.milliseconds(500))
    let watcher = try s.start(
      ["/usr/bin/python3", repository + "/Tests/Fixtures/watch-pixels.py"]
        + area.split(separator: " ").map(String.init) + [sign])
    try await until("the watcher") { watcher.output.contains("ready") }
    let start = now
    try await body()
    try await watcher.finish()
    guard let end = watcher.output.split(separator: "\n").last.flatMap({ Double($0) }) else {
      throw HarnessError("the watcher failed: \(watcher.errors)")
    }
    return end - start
  }
}
