import CloudKitModel
import Configuration
import Harness
import Platform
import Testing
import Vocabulary

@testable import Inbox

/// Renaming and editing subscriptions, and what the store keeps.
struct OwnerTests {
  @Test func everyTableHasAnOwner() async throws {
    try await World.run { world in
      let tables = try world.inbox.store.database.rows(
        "SELECT name FROM pragma_table_list WHERE schema = 'main' AND type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'"
      ) { $0.text() }
      #expect(Set(tables).symmetricDifference(Belonging.allCases.flatMap(\.tables)) == [])
    }
  }

  @Test(arguments: [true, false])
  func changesCountFromTheMomentOfSubscribing(isOffline: Bool) async throws {
    try await World.run { world in
      world.followsSections = true
      try await world.save(["old"])
      await world.clock.advance(by: .seconds(60))
      if isOffline { world.network = { _ in throw HarnessError("no route") } }
      try await world.start(notes, as: isOffline ? "owner" : nil)
      await world.clock.advance(by: .seconds(60))
      try await world.save(["a", "b"])
      await world.clock.advance(by: .seconds(600))
      world.network = { _ in nil }
      try await world.start()
      #expect(try world.events().sorted() == ["created a", "created b"])
    }
  }

  @Test(arguments: ["initial = deliver\non-change = true\n", ""])
  func anEditedPredicateDeliversNothingAgain(initial: String) async throws {
    try await World.run { world in
      world.followsSections = true
      try await world.start(notes + initial + "predicate = n > 5")
      for (name, level) in [("high", 9), ("low", 3)] {
        try await world.save([name], ["n": .int64(Int64(level))])
      }
      await world.clock.advance(by: .seconds(60))
      try await world.edit(notes + initial + "predicate = n > 1")
      await world.check()
      #expect(try world.items().filter { $0.address?.name == "high" }.count == 1)
      #expect(
        try world.items().filter { $0.address?.name == "low" }.count == (initial.isEmpty ? 0 : 1))
    }
  }

  @Test func aForgottenMessageLeavesNoTextAndItsDeletionDoesNotBringItBack() async throws {
    try await World.run { world in
      try await world.start(FakeNtfy.account + "[subscription alerts]\ntopic = alerts")
      world.ntfy.publish("Confidential", ["sequence_id": .string("door")])
      await world.clock.advance(by: .seconds(1))
      try world.inbox.pruning.forget(world.items())
      #expect(try world.rowCount(of: "copies") == 0)
      world.ntfy.publish("", ["event": .string("message_delete"), "sequence_id": .string("door")])
      await world.clock.advance(by: .seconds(1))
      #expect(try !world.items().contains { ($0.title + $0.body).contains("Confidential") })
    }
  }

  @Test(arguments: [10, 60])
  func aScheduledMessageThatComesAfterItsStampIsNoStepOfTheClock(delay: Int64) async throws {
    try await World.run { world in
      try await world.start(FakeNtfy.account + "[subscription alerts]\ntopic = alerts")
      await world.clock.advance(by: .seconds(100))
      world.ntfy.publish("now")
      await world.clock.advance(by: .seconds(2))
      let requests = world.ntfy.topicCounts.count
      world.ntfy.publish("scheduled", ["time": .integer(world.ntfy.seconds - delay)])
      await world.clock.advance(by: .seconds(30))
      #expect(try world.items().map(\.body) == ["now", "scheduled"])
      #expect(world.ntfy.topicCounts.count == requests)
    }
  }

  @Test func aListThatIsNotLookedAtForAWeekEnds() async throws {
    try await World.run { world in
      let section = publicNotes + "fires-on = create"
      try await world.savePublic(["a", "b"])
      await world.clock.advance(by: .seconds(60))
      try await world.start(section)
      try world.askForRecords(of: settings(account + section).subscriptions[0])
      await world.clock.advance(by: .seconds(5))
      #expect(try world.rowCount(of: "copies") == 2)
      await world.kill()
      await world.clock.advance(by: .seconds(8 * 86_400))
      try await world.start()
      _ = try await world.inbox.pruning.prune(keeping: .seconds(86_400), commanded: [])
      #expect(try world.rowCount(of: "copies") == 0)
    }
  }

  @Test func aFullHistoryGivesUpReadItemsFirst() async throws {
    try await World.run { world in
      try await world.start(notes)
      try await world.save(["unread"])
      try await world.save((0..<20).map { "n\($0)" })
      try await world.inbox.history.markRead(ItemFilter(includesRead: false))
      let first = try world.items()[0].id
      try world.inbox.history.markUnread([world.items()[0]])
      var pruning = world.inbox.pruning
      pruning.capacity = 5
      #expect(try await pruning.prune(keeping: .seconds(86_400), commanded: []) == 0)
      #expect(try world.items().count <= 5 && world.items()[0].id == first)
    }
  }
}

/// Every predicate that a schedule goes through takes each change, so each must become just one item.
struct OwnerSimulationTests {
  private static let sources = [
    "zone = Zone\nrecord-type = Note", "database = public\nrecord-type = Note",
    "record-type = Note", "topic = alerts",
  ]

  @Test func renamesAndEditsAmongKillsAndOutagesLoseNothingAndRepeatNothing() async throws {
    for seed in scheduleSeeds {
      try await World.run(seed: seed) { world in
        var random = SeededGenerator(seed: seed)
        let source = random.pick(Self.sources)
        let isTopic = source.hasPrefix("topic")
        var name = "s"
        var owner = "test"
        var least = 1
        var sent: [String] = []
        var section: String {
          (isTopic ? FakeNtfy.account : account).replacing(
            "[account test]", with: "[account \(owner)]")
            + "[subscription \(name)]\n\(source)\npredicate = priority >= \(least)\n"
        }
        world.followsSections = true
        try await world.start(section)
        for step in 0..<20 {
          switch random.pick([0, 0, 0, 1, 1, 2, 3, 4, 5, 6]) {
          case 0:
            sent.append("m\(step)")
            if isTopic {
              world.ntfy.publish("m\(step)", ["priority": .integer(5)])
            } else if source.contains("public") {
              try await world.savePublic(["m\(step)"], ["priority": .int64(5)])
            } else {
              try await world.save(["m\(step)"], ["priority": .int64(5)])
            }
          case 1, 2:
            if random.pick([true, false]) {
              least = random.pick([1, 2, 3, 4])
            } else {
              name = "s\(step)"
            }
            if world.feed != nil { try await world.edit(section) }
          case 3:
            if world.feed == nil { try await world.start(section) } else { await world.kill() }
          case 6:
            owner = "a\(step)"
            try await world.start(section)
          case 4:
            let isDown = random.pick([true, false])
            world.ntfy.isReachable = !isDown
            world.network = { _ in if isDown { throw HarnessError("no route") } else { nil } }
          default: await world.clock.advance(by: .seconds(random.pick([0.01, 3, 50])))
          }
        }
        world.ntfy.isReachable = true
        world.network = { _ in nil }
        if world.feed == nil { try await world.start(section) }
        await world.check()
        let items = try world.items()
        #expect(
          items.map { isTopic ? $0.body : $0.address?.name ?? "" }.sorted() == sent.sorted(),
          "seed \(seed)")
        #expect(items.allSatisfy { $0.subscription == name && $0.account == owner }, "seed \(seed)")
      }
    }
  }
}
