import CloudKitClient
import CloudKitModel
import Harness
import LocalServer
import Platform

/// What the work costs beside what changed: requests at a real network's latency, bytes and CPU.
extension Bench {
  private static let roundTrip = 0.2

  func latency() async throws -> [Figure] {
    var lookups = 0
    var firstPush = 0.0
    let cloud = try s.serveHere { request, cloud in
      if request.url.path.hasSuffix("records/lookup") { lookups += 1 }
      guard request.url.path == "/aps" else { return nil }
      let response = await cloud.respond(to: request)
      if firstPush == 0 { firstPush = now }
      return response
    }
    let others = (1..<40).map {
      "[subscription s\($0)]\ndatabase = public\nrecord-type = Note\npredicate = n > -\($0)\n"
    }
    try await s.setUp(agent: "secrets = file\nburst = 0", publicNotes + others.joined())
    try cloud.inject("latency=200ms")
    func time(of count: Int, bytes: Int) async throws -> Double {
      await pause(.seconds(25))
      lookups = 0
      firstPush = 0
      return try await timeOfBanner(count) {
        try await save(0..<count, bytes: bytes, in: .default, of: .public)
      } - firstPush
    }
    let one = try await time(of: 1, bytes: 0)
    let burst = try await time(of: 30, bytes: 0)
    let shared = try await time(of: 1, bytes: 10)
    await pause(.seconds(10))
    let sharedLookups = lookups
    let drawing = try await timeOfBareBanners(30)
    try await s.execute(["dunstctl", "set-paused", "true"])
    let undrawn = try await time(of: 30, bytes: 0)
    return [
      Figure(
        name: "One change at 200 ms, push to `Notify`; seen by 40 subscriptions, and its lookups",
        ours: "\(one.time); \(shared.time), \(sharedLookups)",
        target: "one round trip; 1",
        isMet: max(one, shared) < Self.roundTrip * 1.5 && sharedLookups == 1),
      Figure(
        name: "A burst of 30 at 200 ms; dunst's own time for 30 banners",
        ours: "\(burst.time); \(drawing.time)",
        target: "3 times one change, beside dunst's time", isMet: burst - drawing <= one * 3),
      Figure(
        name: "The same while dunst is paused, and draws nothing", ours: undrawn.time,
        target: "3 times one change", isMet: undrawn <= one * 3),
    ]
  }

  /// How long dunst takes over banners like the agent's, from a client that does nothing else.
  private func timeOfBareBanners(_ count: Int) async throws -> Double {
    let bus = try s.bus()
    let daemon = BusObject("org.freedesktop.Notifications")
    let icon = repository + "/packaging/org.ckbell.Agent.svg"
    try await dunst("NotificationCloseAll")
    await pause(.seconds(1))
    let start = now
    return try await timeOfBanner(count) {
      for index in 0..<count {
        try await bus.call(
          daemon, "Notify",
          [
            .string("ckbell"), .uint32(0), .string(icon), .string("note \(index)"), .string(""),
            .strings(["default", "Open"]), .dictionary([:]), .int32(-1),
          ])
      }
    } - start
  }

  func starts() async throws -> [Figure] {
    let cloud = try s.serveHere()
    func start(_ sections: String) async throws -> Double {
      try Files.remove(s.state)
      try s.configure(sections)
      try await s.signIn()
      try cloud.inject("latency=200ms")
      let (agent, time) = try await timeStart()
      try await agent.stop()
      try cloud.inject("none")
      return time
    }
    var zones: [Double] = []
    var queries: [Double] = []
    for range in [0..<20, 20..<200] {
      for index in range {
        try await s.app().database(.private).createZone(ZoneID(name: "Z\(index)"))
        try await save(0..<2, in: ZoneID(name: "Z\(index)"))
      }
      zones.append(try await start("[subscription all]\nkind = database"))
      let sections = (0..<range.upperBound).map {
        "[subscription s\($0)]\ndatabase = public\nrecord-type = Note\npredicate = n == \($0)\n"
      }
      queries.append(try await start(sections.joined()))
    }
    func figure(_ what: String, few: Double, many: Double) -> Figure {
      Figure(
        name: "A start at 200 ms with 20 and with 200 \(what)", ours: "\(few.time); \(many.time)",
        target: "5 s, and 3 times as long", isMet: many < min(5, few * 3))
    }
    return [
      figure("zones", few: zones[0], many: zones[1]),
      figure("subscriptions on one type", few: queries[0], many: queries[1]),
    ]
  }

  func listing() async throws -> [Figure] {
    var downloaded = 0
    let cloud = try s.serveHere { request, cloud in
      let response = await cloud.respond(to: request)
      if request.url.path != "/aps" { downloaded += response.body.count }
      return response
    }
    try cloud.inject("only-indexes=___recordID")
    try s.configure(publicNotes)
    try await s.signIn()
    var runs: [(time: Double, share: Double, memory: Double)] = []
    for range in [0..<10_000, 10_000..<100_000] {
      try await save(range, bytes: 2048, in: .default, of: .public)
      try Files.remove(s.state + "/inbox.sqlite")
      try await timeStart().agent.stop()
      downloaded = 0
      let (agent, time) = try await timeStart()
      runs.append(
        (time, Double(downloaded) / Double(range.upperBound * 2048), try agent.peakMemory))
      try await agent.stop()
    }
    return [
      Figure(
        name: "Listing 10,000 unchanged records of 2 KB: time, share of their size",
        ours: "\(runs[0].time.time), \(runs[0].share.text(places: 2))",
        target: "0.25", isMet: runs[0].share <= 0.25),
      Figure(
        name: "Listing 100,000: time, peak memory",
        ours: "\(runs[1].time.time), \(runs[1].memory.mebibytes)",
        target: "12 times as long, 60 MiB",
        isMet: runs[1].time <= runs[0].time * 12 && runs[1].memory < 60),
    ]
  }

  func store() async throws -> [Figure] {
    try await s.setUp("").stop()
    try await save(0..<10_000, bytes: 2048)
    var sizes: [Double] = []
    var wait: Double = 0
    for count in [1, 20] {
      try Files.remove(s.state + "/inbox.sqlite")
      try s.configure(
        (0..<count).map {
          "[subscription s\($0)]\nzone = Zone\nrecord-type = Note\npredicate = n > -\($0)\n"
        }.joined())
      wait = max(wait, try await longestWaitForStatus { try await timeStart().agent.stop() })
      sizes.append(storeSize)
    }
    return [
      Figure(
        name: "Store of 10,000 records of 2 KB, with 1 and with 20 subscriptions",
        ours: "\(sizes[0].mebibytes); \(sizes[1].mebibytes)",
        target: "60 MiB, and 1.5 times", isMet: sizes[1] < 60 && sizes[1] <= sizes[0] * 1.5),
      Figure(
        name: "Longest wait for `status` during those scans", ours: wait.time, target: "100 ms",
        isMet: wait <= 0.1),
    ]
  }

  /// Starts from stores of format 1, so that it measures their migration too.
  func manyItems() async throws -> [Figure] {
    try await s.serve()
    try await s.app().database(.private).createZone(.test)
    try s.configure(agent: "secrets = file\nburst = 0", notes)
    try await s.signIn()
    var costs: [Double] = []
    var migration = (time: 0.0, memory: 0.0)
    for count in [25_000, 250_000 - 200] {
      try await writeFormatOneStore(items: count)
      let (agent, time) = try await timeStart()
      migration = (time, try agent.peakMemory)
      await pause(.seconds(5))
      let before = try agent.processorTime
      _ = try await median(of: 101) { index in
        try await timeOfBanner { try await save(index..<index + 1) }
      }
      try costs.append((agent.processorTime - before) / 101)
      if count == 25_000 { try await agent.stop() }
    }
    try await s.ckbell("read")
    let before = storeSize
    let wait = try await longestWaitForStatus {
      try s.configure(agent: "secrets = file\nkeep = 1s", notes)
      try await until("the space to come back", within: .seconds(300)) { storeSize < before * 0.6 }
      await pause(.seconds(5))
    }
    return [
      Figure(
        name: "Migrating 250,000 items from format 1: time, peak memory",
        ours: "\(migration.time.time), \(migration.memory.mebibytes)", target: "60 MiB",
        isMet: migration.memory < 60),
      Figure(
        name: "CPU for a change, with 25,000 and with 250,000 unread items",
        ours: "\(costs[0].time); \(costs[1].time)", target: "1.5 times",
        isMet: costs[1] <= costs[0] * 1.5),
      Figure(
        name: "Pruning them: longest wait for `status`; the store before and after",
        ours: "\(wait.time); \(before.mebibytes), \(storeSize.mebibytes)",
        target: "100 ms", isMet: wait <= 0.1),
    ]
  }

  func photos() async throws -> [Figure] {
    let agent = try await s.setUp(notes)
    let header = try Files.read(repository + "/Sources/Commands/Demo/house.png")
    let fields = try (0..<30).map { index in
      try Files.write(
        header + [UInt8](repeating: UInt8(index), count: 5 << 20), to: "\(s.root)/\(index).png")
      return "photo\(index):asset=\(s.root)/\(index).png"
    }
    try await s.execute(
      [s.binary, "record", "save", "Note", "--zone", "Zone"] + fields, within: .seconds(300))
    let wait = try await longestWaitForStatus { try await s.openItem() }
    let memory = try agent.peakMemory
    return [
      Figure(
        name: "A click on 30 photos of 5 MiB: longest wait for `status`, peak memory",
        ours: "\(wait.time), \(memory.mebibytes)", target: "100 ms, 100 MiB",
        isMet: wait <= 0.1 && memory < 100)
    ]
  }

  func topics() async throws -> [Figure] {
    try await s.serveNtfy()
    try s.configureNtfy((0..<40).map { "[subscription t\($0)]\ntopic = t\($0)\n" }.joined())
    var longest = 0.0
    for _ in 0...5 {
      let (agent, time) = try await timeStart()
      longest = max(longest, time)
      // Long enough for the second look.
      await pause(.seconds(2.5))
      try await agent.stop()
    }
    return [
      Figure(
        name: "40 topics under ntfy's default limits, slowest of six starts in a row",
        ours: longest.time, target: "10 s", isMet: longest <= 10)
    ]
  }

  /// In MiB.
  private var storeSize: Double {
    Double(
      ["", "-wal"].reduce(0) { $0 + (Files.status(of: s.state + "/inbox.sqlite" + $1)?.size ?? 0) })
      / Double(1 << 20)
  }

  /// Its cursor is the zone's end, so that the server need not have the records.
  func writeFormatOneStore(items count: Int) async throws {
    let token = try await s.app().database(.private).syncToken(of: .test)
    for suffix in ["", "-wal", "-shm"] { try Files.remove(s.state + "/inbox.sqlite" + suffix) }
    let database = try Database(path: s.state + "/inbox.sqlite")
    try database.execute(
      script: text(at: repository + "/Tests/Fixtures/inbox-1.sql") + formatOneItems(count: count))
    try database.run(
      "UPDATE profiles SET identity = \("\(try s.address().origin) \(Sandbox.container) development")"
    )
    try database.execute(script: "DELETE FROM notes; DELETE FROM banners")
    try database.run("UPDATE cursors SET value = json_set(value, '$.token', \(token))")
  }
}
