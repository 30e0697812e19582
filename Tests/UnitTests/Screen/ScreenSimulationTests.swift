import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Platform
import Testing
import Vocabulary

@testable import Agent
@testable import Inbox

/// One seeded schedule of changes, desktops' faults and mutes, and what the user must have seen after it.
@MainLoop
final class ScreenSimulation {
  /// A rule that is switched off.
  enum Sabotage {
    case mutesOnlyPostpone, urgencyComesFirst, burstIsKept
  }

  private static let levels = ["low", "normal", "critical", "badge"]
  /// The clock starts at 17:46:40.
  private static let quietHours = (text: "17:47-17:52", start: 20.0, end: 320.0)

  private let stage: Stage
  private var random: SeededGenerator
  private var burst = 0
  private var hasQuietHours = false
  private var mutes: [(start: Timestamp, end: Timestamp)] = []
  /// How many calls the screen had had at each start of the agent, which counts afresh.
  private var starts: [Int] = []

  private var world: World { stage.world }

  init(_ stage: Stage, seed: UInt64, sabotage: Sabotage?) {
    self.stage = stage
    random = SeededGenerator(seed: seed)
    stage.plan = { given in
      var situation = given
      if sabotage == .burstIsKept { situation.burst = 0 }
      if sabotage == .urgencyComesFirst {
        for index in situation.queues.indices { situation.queues[index].urgency = .normal }
      }
      let step = Planner.step(in: situation)
      if sabotage == .mutesOnlyPostpone, case .postpone(let queue, let outcome) = step {
        return .pass(queue: queue, sounds: false, because: outcome)
      }
      return step
    }
  }

  /// Returns the rules that were broken.
  func run() async throws -> [String] {
    burst = random.pick([1, 2, 5])
    hasQuietHours = random.pick([true, false])
    let sections = Self.levels.enumerated().map { level, name in
      "[subscription \(name)]\nkind = zone\nzone = Zone\npredicate = n == \(level)\n"
        + (name == "badge" ? "in-background = badge\n" : "urgency = \(name)\n")
    }
    let origin = world.clock.now
    try await stage.start(
      agent: "burst = \(burst)\n" + (hasQuietHours ? "quiet-hours = " + Self.quietHours.text : ""),
      sections.joined())
    for _ in 0..<14 { try await step() }

    stage.screen.isStalled = false
    if !stage.screen.isRunning { stage.screen.restart() }
    try unmute()
    if world.feed == nil { try await restart() }
    await stage.advance(40)
    let hidden = try unseenItems().filter { $0.urgency == .critical }.map {
      "critical hidden: \($0.title)"
    }
    await stage.advance(Self.quietHours.end)
    return try hidden
      + unseenItems().map { "unannounced: \($0.subscription) \($0.address?.name ?? "")" } + floods()
      + disturbances(since: origin)
  }

  private func step() async throws {
    switch random.pick([0, 0, 0, 0, 1, 1, 1, 2, 3, 4, 5, 6, 7]) {
    case 0:
      let names = (0..<random.pick([1, 1, 3, 7])).map { _ in "n\(random.pick(Array(0..<12)))" }
      try await world.save(Set(names).sorted(), ["n": .int64(random.pick([0, 1, 1, 2, 3]))])
    case 1: await stage.advance(random.pick([0.5, 3, 6, 30]))
    case 2: stage.screen.isStalled.toggle()
    case 3: stage.screen.restart(staysAway: random.pick([true, false]))
    case 4:
      try unmute()
      let end = world.clock.now + .seconds(random.pick([4, 60]))
      try world.inbox.mutes.set(Mute(subscription: nil, end: .at(end)))
      mutes.append((world.clock.now, end))
    case 5: if world.feed == nil { try await restart() } else { await stage.kill() }
    case 6: stage.screen.dismissAll()
    default:
      try world.inbox.history.markRead(Array(world.items().shuffled(using: &random).prefix(2)))
    }
    await stage.advance(0.01)
  }

  private func restart() async throws {
    starts.append(stage.screen.calls.count)
    try await stage.start()
  }

  private func unmute() throws {
    try world.inbox.mutes.lift(subscription: nil)
    mutes = mutes.map { ($0.start, min($0.end, world.clock.now)) }
  }

  /// A critical item must have been seen as critical, and after it came. For another, a summary
  /// that popped up and then grew will do.
  private func unseenItems() throws -> [Item] {
    try world.items().filter { item in
      guard !item.isRead, item.subscription != "badge" else { return false }
      let summary = try world.inbox.store.database.first(
        "SELECT summary FROM items WHERE id = \(item.id)"
      ) { $0.optionalText() }
      return !stage.screen.calls.contains { call in
        guard call.wasSeen, let target = call.banner.target, target == item.id || target == summary
        else { return false }
        return item.urgency != .critical
          || call.banner.urgency == .critical && call.time >= item.receivedAt
      }
    }
  }

  private func floods() -> [String] {
    let calls = stage.screen.calls
    let bounds = [0] + starts + [calls.count]
    return zip(bounds, bounds.dropFirst()).flatMap { start, end in
      let loud = calls[start..<end].filter { $0.poppedUp || $0.banner.sound != .off }
      return loud.compactMap { first -> String? in
        let window = loud.filter { $0.time >= first.time && $0.time - first.time < .seconds(10) }
        let banners = window.filter {
          Summary(rawValue: $0.key) == nil && $0.appearance != .rearmed
        }
        func count(_ urgency: Urgency) -> Int { banners.count { $0.banner.urgency == urgency } }
        let summaries = window.count { $0.key == Summary.ordinary.key && $0.appearance != .rearmed }
        let rearmed = window.count { $0.appearance == .rearmed }
        let isCalm =
          count(.low) + rearmed <= burst && count(.normal) <= burst
          && count(.normal) + summaries <= burst + 1 && count(.critical) <= 5
        return isCalm
          ? nil
          : "burst passed: \(window.map { "\($0.banner.title) \($0.banner.urgency) \($0.appearance)" })"
      }
    }
  }

  private func disturbances(since origin: Timestamp) -> [String] {
    let quiet =
      (origin + .seconds(Self.quietHours.start))..<(origin + .seconds(Self.quietHours.end))
    return stage.screen.calls.filter { call in
      let isMuted = mutes.contains { $0.start < call.time && call.time < $0.end }
      return call.poppedUp
        && (isMuted
          || hasQuietHours && quiet.contains(call.time) && call.banner.urgency != .critical)
    }.map { "disturbed: \($0.banner.title) \($0.appearance)" }
  }
}

struct ScreenSimulationTests {
  static func violations(seed: UInt64, sabotage: ScreenSimulation.Sabotage? = nil) async throws
    -> [String]
  {
    try await onLoop {
      var found: [String] = []
      try await Stage.run(on: FakeScreen.Kind.allCases[Int(seed % 3)], seed: seed) {
        found = try await ScreenSimulation($0, seed: seed, sabotage: sabotage).run()
      }
      return found
    }
  }

  @Test func seededSchedulesHideNothingAndNeverFlood() async throws {
    for seed in scheduleSeeds {
      let found = try await Self.violations(seed: seed)
      #expect(found.isEmpty, "seed \(seed)")
    }
  }

  @Test(arguments: [
    (ScreenSimulation.Sabotage.mutesOnlyPostpone, "unannounced"),
    (.urgencyComesFirst, "critical hidden"), (.burstIsKept, "burst passed"),
  ])
  func theSimulationFailsWhenARuleIsSwitchedOff(sabotage: ScreenSimulation.Sabotage, rule: String)
    async throws
  {
    var failures = 0
    for seed: UInt64 in 0..<30
    where try await Self.violations(seed: seed, sabotage: sabotage).contains(where: {
      $0.hasPrefix(rule)
    }) {
      failures += 1
    }
    #expect(failures >= 5)
  }
}
