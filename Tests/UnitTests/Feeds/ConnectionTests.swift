import CloudKitClient
import CloudKitModel
import Feeds
import Harness
import Platform
import Testing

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
}
