import AgentAPI
import CloudKitModel
import Harness
import Inbox
import Platform
import Testing
import Vocabulary

@testable import Agent

/// The attention rules, from the server to a fake screen, on a clock that the test moves.
struct AttentionTests {
  static let graded = [("low", 1), ("critical", 5)].map { urgency, level in
    "[subscription \(urgency)]\nzone = Zone\nrecord-type = Note\ntitle = {title}\npredicate = n == \(level)\nurgency = \(urgency)\n"
  }.joined()

  @Test func anAlarmBehindABurstGetsItsOwnBannerUrgencyAndSound() async throws {
    try await Stage.run { stage in
      try await stage.start(Self.graded)
      try await stage.world.save((1...7).map { "build \($0)" }, ["n": .int64(1)])
      try await stage.world.save(["smoke"], ["n": .int64(5)])
      let wakeup = try #require(stage.screen.calls.first { $0.banner.title == "smoke" })
      #expect(wakeup.poppedUp && wakeup.banner.urgency == .critical && wakeup.banner.sound != .off)
    }
  }

  @Test func pastFiveCriticalItemsFoldIntoACriticalSummaryThatNamesTheNewest() async throws {
    try await Stage.run { stage in
      try await stage.start(Self.graded)
      try await stage.world.save((1...8).map { "fire \($0)" }, ["n": .int64(5)])
      await stage.advance(3)
      let summary = try #require(stage.screen.calls.last?.banner)
      #expect(summary.title == "3 critical changes" && summary.urgency == .critical)
      #expect(summary.body.hasPrefix("fire 8 · fire 7 · fire 6"))
    }
  }

  @Test(arguments: [("summary", ["a"]), ("ignore", [])])
  func aMuteOnlyPostponesWhatIsStillUnread(policy: String, titles: [String]) async throws {
    try await Stage.run { stage in
      let world = stage.world
      try await stage.start(agent: "on-missed = " + policy, notes)
      try world.inbox.mutes.set(
        Mute(subscription: "notes", end: .at(world.clock.now + .seconds(4))))
      try await world.save(["a", "b"])
      try world.inbox.history.markRead([world.items()[1]])
      await stage.advance(3)
      #expect(
        try stage.screen.calls.isEmpty && world.inbox.history.unreadCount(badgedOnly: true) == 1)
      await stage.advance(1)
      #expect(stage.screen.poppedTitles == titles)
    }
  }

  @Test func quietHoursLetOnlyCriticalItemsThroughUntilTheyEnd() async throws {
    try await Stage.run { stage in
      // The clock starts at 17:46:40.
      try await stage.start(agent: "quiet-hours = 17:00-17:50", Self.graded)
      try await stage.world.save(["build"], ["n": .int64(1)])
      try await stage.world.save(["smoke"], ["n": .int64(5)])
      await stage.advance(198)
      #expect(stage.screen.poppedTitles == ["smoke"])
      await stage.advance(2)
      #expect(stage.screen.poppedTitles == ["smoke", "build"])
    }
  }

  @Test(arguments: FakeScreen.Kind.allCases)
  func manyEditsOfUnreadRecordsPopUpAtMostABurstAndASummary(kind: FakeScreen.Kind) async throws {
    try await Stage.run(on: kind) { stage in
      try await stage.start(notes)
      let names = (0..<40).map { "n\($0)" }
      for name in names {
        try await stage.world.save([name])
        await stage.advance(11)
      }
      try await stage.world.save(names)
      await stage.advance(9)
      #expect(stage.screen.poppedTitles.count == 40 + 5 + 1)
      #expect(stage.screen.calls.last?.banner.title == "35 changes")
    }
  }

  @Test(arguments: FakeScreen.Kind.allCases)
  func aBusyRecordIsCalmAndEndsInItsLastState(kind: FakeScreen.Kind) async throws {
    try await Stage.run(on: kind) { stage in
      try await stage.start(notes)
      for index in 1...200 {
        try await stage.world.save(.note("a", title: "state \(index)"))
        await stage.advance(0.045)
      }
      await stage.advance(10)
      #expect((5...11).contains(stage.screen.calls.count))
      #expect(stage.screen.calls.count { $0.banner.sound != .off } == 1)
      #expect(stage.screen.calls.last.map { $0.banner.title == "state 200" && $0.wasSeen } == true)
    }
  }

  @Test func aDismissedSummaryGrowsUnseenAndANewBacklogPopsUpAgain() async throws {
    try await Stage.run { stage in
      try await stage.start(agent: "burst = 1", notes)
      try await stage.world.save(["a", "b"])
      stage.screen.dismissAll()
      try await stage.world.save(["c"])
      await stage.advance(30)
      #expect(stage.screen.poppedTitles == ["a", "1 change"])
      try await stage.world.save(["d", "e"])
      #expect(stage.screen.poppedTitles == ["a", "1 change", "d", "1 change"])
    }
  }

  @Test func itemsThatComeDuringALongStallAreShownAfterIt() async throws {
    try await Stage.run { stage in
      try await stage.start(notes)
      stage.screen.isStalled = true
      for name in ["a", "b"] {
        try await stage.world.save([name])
        await stage.advance(13.5)
      }
      stage.screen.isStalled = false
      await stage.advance(1)
      #expect(stage.screen.poppedTitles == ["a", "b"])
    }
  }

  @Test func noBannerWaitsForAnothersPicture() async throws {
    try await Stage.run { stage in
      stage.picture = { item in
        guard item.title != "plain" else { return nil }
        return {
          await Wakeup().wait()
          return nil
        }
      }
      try await stage.start(notes)
      try await stage.world.save(["a", "b", "plain"])
      #expect(stage.screen.poppedTitles == ["plain"])
      await stage.advance(2.1)
      #expect(stage.screen.poppedTitles == ["plain", "a", "b"])
    }
  }

  @Test func aClickOnABannerThatIsJustBeingReplacedReachesWhatItShowed() async throws {
    try await Stage.run(on: .plasma) { stage in
      try await stage.start(notes)
      try await stage.world.save(["a"])
      let clicked = try #require(stage.screen.visible.keys.first)
      let shown = try stage.world.items()[0].id
      await stage.advance(4.5)
      try #require(stage.screen.visible[clicked] != nil)
      try await stage.world.save(["a"], ["n": .int64(2)])
      try #require(stage.screen.visible.count == 1 && stage.screen.visible[clicked] == nil)
      #expect(try stage.presenter?.target(of: clicked) == shown)
    }
  }

  @Test func aSubscriptionWithNoQuietHoursGetsItsSummaryDuringTheAgents() async throws {
    try await Stage.run { stage in
      try await stage.start(agent: "quiet-hours = 17:00-23:00", notes + "quiet-hours = none")
      try await stage.world.save((1...20).map { "n\($0)" })
      await stage.advance(12)
      #expect(stage.screen.poppedTitles.contains { $0.hasSuffix("changes") })
    }
  }
}
