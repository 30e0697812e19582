import CloudKitModel
import Configuration
import Harness
import Inbox
import Platform
import Testing

/// A list of three pages is loaded while its records are edited between the pages, and the index lags.
struct ListSimulationTests {
  @Test func aListThatIsCalledWholeHasEachMatchingRecordOnce() async throws {
    for seed in scheduleSeeds.prefix(scheduleSeeds.count / 20 + 1) {
      try await World.run(seed: seed) { world in
        var random = SeededGenerator(seed: seed)
        let section = publicNotes + "fires-on = create\npredicate = status == 'open'"
        var open = Set((0..<450).map { "n\($0)" })
        var alwaysOpen = open
        try await world.savePublic(open.sorted(), ["status": .string("open")])
        await world.clock.advance(by: .seconds(60))
        for fault in [
          "lag-queries=4s",
          random.pick(["only-indexes=", "only-indexes=___recordID", "only-indexes=status"]),
        ] {
          try world.cloud.inject(fault)
        }
        try await world.start(section)
        world.network = { _ in
          await world.clock.sleep(for: .seconds(1))
          return nil
        }
        let list = try settings(account + section).subscriptions[0]
        try world.askForRecords(of: list)
        for _ in 0..<30 {
          let name = "n\(Int.random(in: 0..<470, using: &random))"
          let isOpen = random.pick([true, true, false])
          try await world.savePublic([name], ["status": .string(isOpen ? "open" : "fixed")])
          if isOpen { open.insert(name) } else { open.remove(name) }
          alwaysOpen.formIntersection(open)
          await world.clock.advance(by: .milliseconds(random.pick([100, 400, 900])))
          guard random.pick([true, false, false]),
            case (let entries, .complete) = try world.records(of: list)
          else { continue }
          #expect(alwaysOpen.subtracting(entries.map(\.record.name)) == [], "seed \(seed)")
        }
        await world.check()
        let (entries, extent) = try world.records(of: list)
        #expect(extent == .complete && entries.count == open.count, "seed \(seed)")
        #expect(open.symmetricDifference(entries.map(\.record.name)) == [], "seed \(seed)")
      }
    }
  }
}
