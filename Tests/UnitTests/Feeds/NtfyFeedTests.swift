import CloudKitModel
import Harness
import Inbox
import Platform
import Testing

struct NtfyFeedTests {
  static let alerts = FakeNtfy.account + "[subscription alerts]\ntopic = alerts\n"

  @Test func aMessageStampedInTheFutureHidesNoLaterOne() async throws {
    try await World.run { world in
      try await world.start(Self.alerts)
      world.ntfy.publish("future", ["time": .integer(world.ntfy.seconds + 400 * 86_400)])
      await world.clock.advance(by: .seconds(5))
      world.ntfy.publish("live")
      await world.clock.advance(by: .seconds(5))
      await world.kill()
      world.ntfy.publish("missed")
      try await world.start()
      #expect(try world.items().map(\.body) == ["future", "live", "missed"])
    }
  }

  @Test func noRequestNamesOverAHundredTopics() async throws {
    try await World.run { world in
      try await world.start(
        FakeNtfy.account + (0..<160).map { "[subscription s\($0)]\ntopic = t\($0)\n" }.joined())
      await world.clock.advance(by: .seconds(5))
      for index in 0..<160 { world.ntfy.publish("hello", to: "t\(index)") }
      await world.clock.advance(by: .seconds(1))
      #expect(world.ntfy.topicCounts.max() == 100)
      #expect(try world.items().count == 160)
    }
  }
}

struct NtfySimulationTests {
  @Test func seededSchedulesOfKillsCutsAndClockStepsDeliverEachMessageOnce() async throws {
    for seed in scheduleSeeds {
      try await World.run(seed: seed) { world in
        var random = SeededGenerator(seed: seed)
        var sent = [String]()
        var clockErrors: [Duration] = [.seconds(random.pick([3600, 200_000])), .zero]
        world.ntfy.publish("before the baseline")
        try await world.start(NtfyFeedTests.alerts)
        for step in 0..<16 {
          switch random.pick([0, 0, 0, 1, 1, 2, 3, 4, 5]) {
          case 0:
            sent.append("message \(step)")
            world.ntfy.publish("message \(step)")
          case 1: await world.clock.advance(by: .seconds(random.pick([0.01, 3, 50])))
          case 2: if world.feed == nil { try await world.start() } else { await world.crash() }
          case 3: world.ntfy.cutStreams()
          case 4: world.ntfy.isReachable = random.pick([true, true, false])
          default: if !clockErrors.isEmpty { world.ntfy.clockError = clockErrors.removeFirst() }
          }
          if random.pick([true, false]) { await MainLoop.settled() }
        }
        world.ntfy.isReachable = true
        if world.feed == nil { try await world.start() }
        await world.clock.advance(by: .seconds(400))
        let bodies = try world.items().map(\.body)
        #expect(bodies.sorted() == sent.sorted(), "seed \(seed)")
      }
    }
  }
}
