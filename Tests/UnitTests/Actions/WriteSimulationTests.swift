import Harness
import Platform
import Testing

struct WriteSimulationTests {
  static func violations(seed: UInt64, sabotage: WriteSimulation.Sabotage? = nil) async throws
    -> [String]
  {
    try await onLoop {
      var found: [String] = []
      try await Desk.run(seed: seed) {
        found = try await WriteSimulation($0, seed: seed, sabotage: sabotage).run()
      }
      return found
    }
  }

  @Test func seededSchedulesOfWritesAreReportedTrulyAndHideNothing() async throws {
    for seed in scheduleSeeds {
      let found = try await Self.violations(seed: seed)
      #expect(found.isEmpty, "seed \(seed)")
    }
  }

  @Test(arguments: [
    (WriteSimulation.Sabotage.clickHidesVersion, "hidden"), (.addressShowsRecord, "blind"),
    (.lostDeletionLingers, "deletion lost"),
  ])
  func theSimulationFailsWhenAFaultIsPutBack(sabotage: WriteSimulation.Sabotage, guarantee: String)
    async throws
  {
    var failing: UInt64?
    for seed: UInt64 in 0..<200 where failing == nil {
      if try await Self.violations(seed: seed, sabotage: sabotage).contains(where: {
        $0.hasPrefix(guarantee)
      }) {
        failing = seed
      }
    }
    let seed = try #require(failing)
    #expect(try await Self.violations(seed: seed).isEmpty)
  }
}
