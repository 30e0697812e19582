import AgentAPI
import CloudKitClient
import CloudKitModel
import Feeds
import Harness
import Platform
import Testing
import Vocabulary

struct ConnectionTests {
  @Test func pushLostInFlightArrivesThroughCatchUpAfterTheIdleDeadline() async throws {
    try await World.run { world in
      try await world.start(notes)
      try world.cloud.inject("drop-pushes")
      try await world.save(.note("a"))
      await world.clock.advance(by: .seconds(298))
      #expect(try world.events().isEmpty)
      await world.clock.advance(by: .seconds(2))
      #expect(try world.events() == ["created a"])
    }
  }

  @Test func aBurstThatOverflowsTheCouriersQueueArrivesWholeAtOnce() async throws {
    try await World.run { world in
      try await world.start(notes)
      try world.cloud.inject("delay-pushes=1s")
      for batch in (0..<1200).batches(of: 200) {
        _ = try await world.app().database(.private).modify(
          batch.map { RecordOperation(.create, .note("\($0)")) }, in: .test)
      }
      await world.clock.advance(by: .seconds(2))
      #expect(try world.items().count == 1200)
    }
  }

  @Test func withoutPushItPollsAndThenReturnsToPush() async throws {
    try await World.run { world in
      try world.cloud.inject("refuse-tokens")
      try await world.start(notes)
      try await world.save(.note("a"))
      await world.clock.advance(by: .seconds(60))
      #expect(try world.status.state == .polling && world.events() == ["created a"])
      try world.cloud.inject("none")
      await world.check()
      try await world.save(.note("b"))
      #expect(try world.status.state == .connected && world.events().count == 2)
    }
  }

  @Test func anAPITokenAlonePollsThePublicDatabase() async throws {
    try await World.run { world in
      try await world.start(publicNotes, as: nil)
      try await world.save(.note("a"), in: .default, of: .public)
      await world.clock.advance(by: .seconds(60))
      #expect(try world.status.state == .polling && world.events() == ["created a"])
      try await world.start(notes, as: nil)
      #expect(world.status.state == .signedOut)
    }
  }

  @Test func theDeviceTokenIsKeptAcrossRestartsAndRenewedInTimeAndOnRefusal() async throws {
    try await World.run { world in
      try await world.start("check-interval = 1d\nidle-timeout = 1d\n" + notes)
      try await world.start()
      #expect(world.count(of: "tokens/create") == 1)
      await world.clock.advance(by: .seconds(40_000))
      #expect(world.count(of: "tokens/create") == 2)
      try world.cloud.inject("expire-device-tokens")
      await world.clock.advance(by: .seconds(1))
      try await world.save(.note("a"))
      #expect(try world.count(of: "tokens/create") == 3 && world.events() == ["created a"])
    }
  }

  @Test func offlineItBacksOffToACapAndAReconnectRetriesAtOnce() async throws {
    try await World.run { world in
      world.network = { _ in throw HarnessError("no route") }
      try await world.start(notes)
      await world.clock.advance(by: .seconds(3600))
      let gaps = zip(world.requests.dropFirst(), world.requests).map { $0.time - $1.time }
      #expect(world.status.state == .offline && gaps[0] <= .seconds(1))
      #expect(
        gaps.dropFirst(6).allSatisfy { (.seconds(30) ... .seconds(60)).contains($0) }
          && Set(gaps).count == gaps.count)
      world.network = { _ in nil }
      world.feed?.reconnect(wasAway: true)
      await world.clock.advance(by: .zero)
      #expect(world.status.state == .connected)
    }
  }

  @Test func retryAfterIsObeyedEvenAcrossAReconnect() async throws {
    try await World.run { world in
      try world.cloud.inject("throttle=10m")
      try await world.start(notes)
      world.feed?.reconnect(wasAway: true)
      await world.clock.advance(by: .seconds(590))
      #expect(world.requests.count == 1)
      try world.cloud.inject("none")
      await world.clock.advance(by: .seconds(11))
      #expect(world.status.state == .connected)
    }
  }

  @Test(arguments: ["empty-replies", "captive-portal"])
  func instantUselessRepliesMakeNoBusyLoop(fault: String) async throws {
    try await World.run { world in
      try await world.start(notes)
      try world.cloud.inject(fault)
      await world.clock.advance(by: .seconds(600))
      #expect(
        world.count(of: "/aps") < 30 && world.requests.count < 100
          && world.status.state != .connected)
      try world.cloud.inject("none")
      await world.clock.advance(by: .seconds(125))
      #expect(world.status.state == .connected)
    }
  }

  @Test func linesAreWholeHoweverTheReadsFall() {
    let stream = Array("one\n\ntwé\r\n\(String(repeating: "x", count: 30))\nlast".utf8)
    for size in 1...stream.count {
      var splitter = LineSplitter(limit: 10)
      let lines = (stream.batches(of: size) + [[]]).flatMap { splitter.split($0) }
      #expect(
        lines.map { String(decoding: $0, as: UTF8.self) } == ["one", "twé\r", "xxxxxxxxxx", "last"])
    }
  }

  @Test func aCourierThatFailsSlowlyIsBackedOffFromToo() async throws {
    try await World.run { world in
      world.network = { [clock = world.clock] request in
        guard request.url.path == "/aps" else { return nil }
        await clock.sleep(for: .seconds(3))
        throw PlatformError("no route to host")
      }
      try await world.start(notes)
      await world.clock.advance(by: .seconds(600))
      #expect((10..<30).contains(world.count(of: "/aps")))
    }
  }

  @Test func pushesDuringAnOutageDoNotLengthenTheBackOff() async throws {
    try await World.run { world in
      try await world.start(notes)
      world.network = { $0.url.path == "/aps" ? nil : HTTPResponse(status: 503) }
      for index in 0..<10 {
        try await world.save(.note("n\(index)"))
        await world.clock.advance(by: .milliseconds(400))
      }
      world.network = { _ in nil }
      await world.clock.advance(by: .seconds(5))
      #expect(try world.items().count == 10)
    }
  }

  @Test func aSlowLinkGetsSmallerPagesWhichGrowAgain() async throws {
    try await World.run { world in
      try await world.start(notes)
      await world.kill()
      try await world.save(
        (0..<200).map { "n\($0)" }, ["text": .string(String(repeating: "x", count: 2000))])
      for fault in ["bandwidth=10000", "single-use-tokens", "expire-device-tokens"] {
        try world.cloud.inject(fault)
      }
      try await world.start()
      await world.clock.advance(by: .seconds(100))
      #expect(try world.items().count == 200)
      #expect(world.bodies(of: "changes/zone").last?.contains(#""resultsLimit":200"#) == false)
      try world.cloud.inject("none")
      for _ in 0..<2 { await world.check() }
      #expect(world.bodies(of: "changes/zone").last?.contains(#""resultsLimit":200"#) == true)
    }
  }

  @Test(arguments: [notes, publicNotes])
  func aCourierThatDeliversNothingIsFoundOutUntilAPushComes(section: String) async throws {
    try await World.run { world in
      let scope: DatabaseScope = section == notes ? .private : .public
      try await world.start(section)
      try world.cloud.inject("drop-pushes")
      var states: [ServiceState] = []
      for name in ["a", "b"] {
        try await world.save(.note(name), in: scope == .private ? .test : .default, of: scope)
        await world.clock.advance(by: .seconds(300))
        states.append(world.status.state)
      }
      #expect(states == [.connected, .polling])
      #expect(world.status.detail.contains("has delivered no push"))
      try world.cloud.inject("none")
      try await world.save(.note("c"), in: scope == .private ? .test : .default, of: scope)
      #expect(world.status.state == .connected)
    }
  }

  @Test(arguments: ["empty", "object", "404", "408", "close"])
  func eachIdleReplyIsQuiet(reply: String) async throws {
    try await World.run { world in
      for fault in ["idle-after=20s", "idle-reply=" + reply] { try world.cloud.inject(fault) }
      try await world.start(notes)
      var states: Set<ServiceState> = []
      world.onStatus = { states.insert(world.status.state) }
      await world.clock.advance(by: .seconds(200))
      try await world.save(.note("a"))
      #expect(states == [.connected])
      #expect(world.count(of: "tokens/create") == 1)
    }
  }

  @Test func aNetworkChangeDropsOnlyAStrandedConnection() async throws {
    try await World.run { world in
      try await world.start(notes)
      let before = world.requests.count
      world.feed?.networkChanged()
      await world.clock.advance(by: .seconds(1))
      #expect(world.requests.count == before)
      world.transport?.isStranded = true
      world.feed?.networkChanged()
      await world.clock.advance(by: .seconds(1))
      #expect(world.count(of: "/aps") == 2)
    }
  }

  @Test func aCallThatIgnoresItsCancellationIsNotWaitedFor() async throws {
    try await World.run { world in
      var release: CheckedContinuation<Void, Never>?
      var failure: (any Error)?
      spawn {
        do {
          try await world.clock.withDeadline(.seconds(3)) {
            await withCheckedContinuation { release = $0 }
          }
        } catch { failure = error }
      }
      await world.clock.advance(by: .seconds(3))
      #expect(failure is DeadlineError)
      release?.resume()
    }
  }
}
