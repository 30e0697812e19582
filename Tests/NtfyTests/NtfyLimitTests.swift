import CloudKitModel
import Harness
import Platform
import Testing

/// Against the real `ntfy serve` with its default rate limits, and with access control.
struct NtfyLimitTests {
  static func topics(_ count: Int) -> String {
    (0..<count).map { "[subscription t\($0)]\ntopic = t\($0)\n" }.joined()
  }

  @Test func fortyTopicsConnectAgainAndAgainAndLeaveTheAllowanceToPublishers() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.topics(40))
      for _ in 0..<5 { try await s.startAgent().stop() }
      try await s.startAgent()
      for index in 0..<40 { try await s.publish("t\(index)", "m\(index)") }
      #expect(
        try await s.history(count: 40)[each: "body"].sorted() == (0..<40).map { "m\($0)" }.sorted())
    }
  }

  @Test func withTheAllowanceSpentItConnectsOnTheNextRequestThatIsGranted() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.topics(12))
      try await until("the allowance to be spent") { (try? await s.publish("other", "x")) == nil }
      try await s.startAgent(until: nil)
      try await until("the connection", within: .seconds(15)) {
        try await s.status()["accounts"][0]["state"].string == "connected"
      }
    }
  }

  @Test func aForbiddenTopicIsNamedCostsOnlyItselfAndIsTriedAgain() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serveNtfy(isPrivate: true)
      try await s.administerNtfy("access", "everyone", "t*", "read-write")
      try await s.administerNtfy("access", "everyone", "t27", "write-only")
      try s.configureNtfy(account: "poll-interval = 2s", Self.topics(40))
      try await s.startAgent()
      let states = try await s.status()["accounts"][0]["subscriptions"].elements
      #expect(states.filter { $0["state"].string != "connected" }[each: "name"] == ["t27"])
      #expect(try await s.findings("account")[each: "detail"].map { $0.prefix(4) } == ["t27:"])
      try await s.publish("t26", "allowed")
      try await s.history(count: 1)
      try await s.administerNtfy("access", "everyone", "t27", "read-write")
      try await until("the topic") {
        try await s.status()["accounts"][0]["subscriptions"][27]["state"].string == "connected"
      }
      try await s.publish("t27", "allowed now")
      #expect(try await s.history(count: 2)[each: "body"] == ["allowed", "allowed now"])
    }
  }

  @Test func missedMessagesOfSeveralTopicsKeepTheirOrderAndTimes() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.topics(3))
      try await s.startAgent().stop()
      var times: [String] = []
      for topic in ["t2", "t0", "t1"] {
        let sent = Timestamp(
          milliseconds: (try await s.publish(topic, topic)["time"].integer ?? 0) * 1000)
        times.append(sent.iso8601)
        try await until("the next second") { SystemClock().now - sent > .seconds(1) }
      }
      try await s.startAgent()
      let items = try await s.history(count: 3)
      #expect(items[each: "body"] == ["t2", "t0", "t1"] && items[each: "changedAt"] == times)
    }
  }

  @Test func anotherUserNeverSeesTheFirstOnesHistory() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy(isPrivate: true)
      for user in ["first", "second"] {
        try await s.administerNtfy("user", "add", "--role=admin", user)
      }
      try await s.administerNtfy("access", "everyone", "t0", "write-only")
      try s.configureNtfy(Self.topics(1))
      try await s.startAgent(until: "signed-out")
      for (user, expected) in [
        ("first", ["first"]), ("second", ["second"]), ("first", ["first", "second", "first"]),
      ] {
        try await s.ckbell("login", "--user", user, input: "password")
        try await s.waitForState("connected")
        try await s.publish("t0", user)
        #expect(try await s.history(count: expected.count)[each: "body"] == expected)
        try await s.ckbell("logout")
        #expect(try await s.history().isEmpty)
      }
    }
  }

  @Test func anAttachmentIsFetchedOnArrivalAndOpensAfterItHasExpired() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serveNtfy()
      try s.configureNtfy(Self.topics(1) + "handler = \(s.recorder())")
      try await s.startAgent()
      try await s.publish("t0", "the file", headers: ["filename": "a.txt"])
      try await until("the download") {
        Files.names(in: s.home + "/.cache/ckbell/records").contains { $0.hasSuffix(".txt") }
      }
      try Files.remove(s.root + "/ntfy-files")
      try await s.openItem()
      #expect(
        try text(at: try await s.call().field("attachment")["path"].string ?? "") == "the file")
    }
  }

  /// The ntfy that installs here does neither, so these replies are written out.
  @Test func anErrorLineMovesNoCursorAndACutReplayRaisesANotice() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let now = SystemClock().now.milliseconds / 1000
      var starts: [String?] = []
      let server = try HTTPServer(port: 0) { request in
        guard request.url.parameters["poll"] == nil else { return HTTPResponse(status: 503) }
        starts.append(request.url.parameters["since"])
        let open = #"{"event":"open","time":\#(now + Int64(starts.count) * 1000)}"#
        let rest =
          starts.count == 1
          ? #"{"event":"keepalive","time":\#(now + 1001)}"#
          : #"{"event":"message","id":"a","topic":"t0","message":"late","time":\#(now + 1900)}"#
            + "\n" + #"{"error":"internal"}"#
        return HTTPResponse(
          headers: starts.count == 1 ? [:] : ["x-messages-truncated": "1"],
          body: Array("\(open)\n\(rest)\n".utf8))
      }
      defer { server.stop() }
      s.server = server.address
      try s.configureNtfy(Self.topics(1))
      try await s.startAgent(until: nil)
      try await until("three attempts") { starts.count >= 3 }
      #expect(starts[1] == starts[2])
      #expect(try await s.history()[each: "body"] == ["late"])
      try await s.banner("Some messages of test are missing")
    }
  }
}
