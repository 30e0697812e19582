import CloudKitModel
import Harness
import Platform
import Testing

/// What a client on the bus is told of the agent's state.
struct ClientViewTests {
  static let agent = BusObject("org.ckbell.Agent")

  @Test(arguments: ["Record", "Edit"])
  func aSignInThatLapsesUnderAHeldPollShowsAtAClientsNextRequest(method: String) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      try await s.fault("expire-sign-in")
      #expect(try await s.status()["accounts"][0]["state"].string == "connected")
      if method == "Edit" {
        #expect(try await s.tryCkbell("edit", id, "title=b").errors.contains("ckbell login"))
      } else {
        try await s.bus().call(Self.agent, method, [.string(id)])
      }
      #expect(try await s.status()["accounts"][0]["state"].string == "signed-out")
      try await s.signIn()
      try await s.waitForState("connected")
    }
  }

  @Test func aChangeThatTwoSubscriptionsSeeCountsOnce() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(ForgetTests.both)
      var counts: [Variant] = []
      let listener = try s.bus().subscribe(interface: Self.agent.interface, member: "CountsChanged")
      { counts = $0.arguments }
      defer { listener.cancel() }
      try await s.save(["a", "b"])
      try await s.save(Record(name: "c", type: "Other"))
      try await s.history(count: 5)
      let status = try await s.status()
      #expect(status["unread"].integer == 3)
      #expect(status["accounts"][0]["subscriptions"].elements[each: "unread"] == ["2", "3"])
      try await until("the badge") { s.spy?.badge == 3 }
      try await until("the signal") { counts.first?.json.integer == 3 }
    }
  }

  @Test func anActionThatIsAddedToTheFileIsSignalledAndOffered() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      try await s.save(["a"])
      let id = try await s.history(count: 1)[each: "id"][0]
      let bus = try s.bus()
      var isSignalled = false
      let listener = bus.subscribe(interface: Self.agent.interface, member: "ConfigurationChanged")
      { _ in isSignalled = true }
      defer { listener.cancel() }
      #expect(try await bus.call(Self.agent, "Actions", [.string(id)])[0].elements.isEmpty)
      try s.configure(notes + "[action done]\nsubscriptions = notes\nset = status=done")
      try await until("the signal") { isSignalled }
      #expect(try await bus.call(Self.agent, "Actions", [.string(id)])[0].elements.count == 1)
    }
  }
}
