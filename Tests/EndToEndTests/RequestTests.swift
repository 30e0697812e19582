import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// Clients that misbehave or leave.
struct RequestTests {
  @Test func aRequestOfTheWrongShapeGetsANamedErrorAndTheAgentGoesOn() async throws {
    try await ActionTests.run { s, id, _ in
      let calls: [(String, [Variant])] = [
        ("Record", [.uint32(1)]), ("Refresh", []),
        ("Log", [.dictionary(["wait": .string("yes")])]),
        ("Log", [.dictionary(["after": .string("x")])]),
        ("List", [.dictionary(["all": .uint32(1)]), .string(""), .uint32(1)]),
        ("Inspect", [.string(id), .array(type: "s", []), .string("deep")]),
        ("Perform", [.string(id), .string("reply"), .dictionary(["input": .uint32(1)])]),
        ("MuteUntil", [.string(""), .string("soon")]),
      ]
      for (method, arguments) in calls {
        let error = await #expect(throws: BusError.self) {
          try await s.bus().call(BusObject("org.ckbell.Agent"), method, arguments)
        }
        #expect(error?.name == "org.freedesktop.DBus.Error.InvalidArgs", "\(method)")
      }
      try await #expect(s.titlesUpToMarker() == ["a"])
    }
  }

  @Test func aDownloadEndsWithTheClientThatAskedForIt() async throws {
    try await Sandbox.run(on: "none") { s in
      var isDownloading = false
      try s.serveHere { request, cloud in
        guard request.method == "GET", request.url.segments.first == "assets" else { return nil }
        isDownloading = true
        var response = await cloud.respond(to: request)
        response.delivery = .paced(bytesPerSecond: 1000)
        return response
      }
      try await s.setUp(notes)
      let file = try s.write(String(repeating: "x", count: 500_000), to: "large.txt")
      try await s.ckbell("record", "save", "Note", "--zone", "Zone", "file:asset=" + file)
      let client = try await s.start([
        "gdbus", "call", "--session", "--dest", "org.ckbell.Agent", "--object-path",
        "/org/ckbell/Agent", "--method", "org.ckbell.Agent.Record",
        "'\(s.history(count: 1)[each: "id"][0])'",
      ])
      try await until("the download") { isDownloading }
      try await client.stop(SIGKILL)
      try await until("its end") { try await s.events()[each: "call"].contains("download") }
    }
  }

  @Test func watchGoesOnWhenTheStoreIsSetAside() async throws {
    try await Sandbox.run(on: "none") { s in
      let agent = try await s.setUp(notes)
      let store = s.state + "/inbox.sqlite"
      try await s.save(["a", "b", "c"])
      try await s.history(count: 3)
      let watch = try await s.startWatching()
      try Database(path: store).execute(
        script: """
          PRAGMA writable_schema = ON; UPDATE sqlite_schema SET rootpage = 999999 WHERE name = 'cursors'; PRAGMA schema_version = 9999
          """)
      _ = try await s.tryCkbell("refresh")
      try await until("the store to be set aside") {
        agent.errors.contains("the store was damaged")
      }
      try await s.waitForState("connected")
      try await s.save(["after"])
      try await until("the item") { try watch.objects[each: "title"] == ["after"] }
    }
  }
}
