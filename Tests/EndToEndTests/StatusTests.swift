import CloudKitModel
import Harness
import Testing

struct StatusTests {
  @Test func whenAllIsWellOnlyTheDetailsNameTheRoutes() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp("[subscription notes]\ndatabase = public\nrecord-type = Note\n")
      let route = try await eventually("a route") {
        let subscription = try await s.status()["accounts"][0]["subscriptions"][0]
        return subscription["state"].string == "connected"
          ? subscription["detail"].string?.nonEmpty : nil
      }
      #expect(try await !s.ckbell("status").output.contains(route))
      #expect(try await s.ckbell("status", "--details").output.contains(route))
    }
  }

  @Test func anAccountsTroubleIsSaidOnce() async throws {
    try await Sandbox.run(on: "none") { s in
      let account = "[account home]\ntype = ntfy\nserver = http://127.0.0.1:9\n"
      let topics = ["a", "b"].map { "[subscription \($0)]\ntopic = \($0)\n" }.joined()
      try s.write(account + topics, to: s.configurationPath)
      try await s.startAgent(until: "offline")
      let output = try await s.ckbell("status").output
      #expect(output.ranges(of: "offline").count == 3)
      #expect(output.ranges(of: "Could not connect").count == 1)
    }
  }
}
