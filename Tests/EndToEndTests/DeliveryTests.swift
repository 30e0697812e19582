import CloudKitClient
import CloudKitModel
import Glibc
import Harness
import LocalServer
import Platform
import Testing

struct DeliveryTests {
  @Test func aThousandRecordsArriveOnceThroughKillsRestartsAndDroppedPushes() async throws {
    try await Sandbox.run(on: "none") { s in
      var server = try await s.serve("--fault", "drop-pushes=0.2")
      var agent = try await s.setUp(account: "check-interval = 2s", notes)
      var random = SeededGenerator(seed: 1)
      let names = (0..<1000).map { "n\($0)" }
      for (round, batch) in names.batches(of: 50).enumerated() {
        let fatal = Int.random(in: 0..<50, using: &random)
        for (index, name) in batch.enumerated() {
          try await s.save([name])
          guard index == fatal else { continue }
          try await agent.stop(SIGKILL)
          try await s.waitForOwner(of: "org.ckbell.Agent", toExist: false)
          // Every other kill finds the agent at work, and the rest find it starting.
          agent = try await s.startAgent(until: round.isMultiple(of: 2) ? "connected" : nil)
        }
        if round % 7 == 3 {
          try await server.stop(SIGKILL)
          server = try await s.serve("--fault", "drop-pushes=0.2")
        }
      }
      try await s.history(count: 1000)
      try await agent.stop()
      try await s.startAgent()
      #expect(try await s.history()[each: "recordName"].sorted() == names.sorted())
    }
  }

  @Test func aMalformedPushIsLoggedAndTheNextIsShown() async throws {
    try await Sandbox.run(on: "dunst") { s in
      var junk = [
        Array(#"{"ck":"#.utf8), Array("[1]".utf8), [0xFF, 0], [UInt8](repeating: 49, count: 70_000),
      ]
      try s.serveHere { request, _ in
        request.url.path == "/aps" ? junk.popLast().map { HTTPResponse(body: $0) } : nil
      }
      let agent = try await s.setUp(notes)
      try await until("the junk to be taken") { junk.isEmpty }
      #expect(try await s.titlesUpToMarker().isEmpty)
      #expect(
        agent.errors.split(separator: "skipped a malformed push").count == 5
          && agent.errors.contains("64 KiB"))
    }
  }

  @Test func aResumeCatchesUpAtOnce() async throws {
    try await Sandbox.run(on: "none") { s in
      let logind = try s.bus("DBUS_SYSTEM_BUS_ADDRESS")
      try #require(await logind.claim("org.freedesktop.login1"))
      try await s.setUp(notes)
      try await s.fault("drop-pushes")
      try await s.save(["a"])
      logind.emit(
        "PrepareForSleep",
        from: BusObject("org.freedesktop.login1", interface: "org.freedesktop.login1.Manager"),
        [.bool(false)])
      #expect(try await s.history(count: 1)[each: "title"] == ["a"])
      withExtendedLifetime(logind) {}
    }
  }

  @Test func offlineItStartsQuietlyAndAHungAccountHoldsUpNoOther() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try s.serveHere { request, _ in
        if request.url.path.contains("/hung/") { await Wakeup().wait() }
        return nil
      }
      let others = [
        ("hung", try s.address().origin), ("away", "http://127.0.0.1:\(try s.freePort())"),
      ].map { name, server in
        "[account \(name)]\nserver = \(server)\ncontainer = \(name)\nenvironment = development\napi-token = t\n"
      }
      try await s.setUp(others.joined() + notes + "account = test")
      try await s.waitForState("offline", account: 2)
      #expect(try await s.titlesUpToMarker().isEmpty)
      #expect(
        try await s.status()["accounts"].elements[each: "state"] == [
          "connected", "starting", "offline",
        ])
    }
  }

  @Test func aDamagedStoreIsSetAsideAndANewerOneIsLeftUntouched() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let store = s.state + "/inbox.sqlite"
      let junk = String(repeating: "not a database ", count: 500)
      try s.write(junk, to: store)
      let agent = try await s.setUp(notes)
      #expect(try await s.titlesUpToMarker() == ["ckbell’s history was damaged"])
      #expect(
        try Files.names(in: s.state).filter { $0.contains("damaged") }.map {
          try text(at: s.state + "/" + $0)
        } == [junk])

      try await agent.stop()
      try Database(path: store).execute(script: "PRAGMA user_version = 999")
      let before = try Files.read(store)
      for command in ["run", "history"] {
        let refusal = try await s.tryCkbell(command)
        #expect(refusal.status == 1 && refusal.errors.contains("format 999"))
      }
      #expect(try Files.read(store) == before)
    }
  }

  @Test func aStoreThatCannotGrowLosesNothingAndSaysSo() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let agent = try await s.setUp(notes)
      try await s.execute(["prlimit", "--pid", "\(agent.id)", "--fsize=4096:unlimited"])
      try await s.save(["a"])
      #expect(try await s.banner("ckbell cannot store changes").body.contains("Nothing is lost"))
      try await s.execute(["prlimit", "--pid", "\(agent.id)", "--fsize=unlimited"])
      try await s.banner("a")
      #expect(try await s.history().count == 1)
    }
  }

  @Test func aStoreThatCannotRecordABannerSaysSo() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let agent = try await s.setUp(notes)
      try s.signalDaemon(SIGSTOP)
      try await s.save(["a"])
      try await s.history(count: 1)
      try await s.execute(["prlimit", "--pid", "\(agent.id)", "--fsize=4096:unlimited"])
      try s.signalDaemon(SIGCONT)
      try await s.banner("ckbell cannot store changes")
      try await s.execute(["prlimit", "--pid", "\(agent.id)", "--fsize=unlimited"])
      #expect(try await s.titlesUpToMarker().count { $0 == "a" } == 1)
    }
  }
}
