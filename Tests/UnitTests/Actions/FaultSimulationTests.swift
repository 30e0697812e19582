import Harness
import Platform
import Testing

struct FaultSimulationTests {
  @Test func seededFaultsOfAnyRequestAreNeverTakenForAnswers() async throws {
    for seed in scheduleSeeds {
      try await Desk.run(seed: seed) { desk in
        let broken = try await FaultSimulation(desk, seed: seed).run()
        #expect(broken == [], "seed \(seed)")
      }
    }
  }
}
