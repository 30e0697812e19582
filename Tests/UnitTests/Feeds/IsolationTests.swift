import CloudKitClient
import CloudKitModel
import Feeds
import Harness
import Inbox
import Platform
import Testing

/// A fault costs only what needs it, and requests follow what changed.
struct IsolationTests {
  static let other = "[subscription other]\nkind = zone\nzone = Other\n"
  static let otherZone = ZoneID(name: "Other")

  @Test func aNewSubscriptionsFirstScanDelaysNoOtherAndShowsItsProgress() async throws {
    try await World.run { world in
      try await world.app().database(.private).createZone(Self.otherZone)
      try await world.save((0..<2000).map { "n\($0)" }, in: Self.otherZone)
      try await world.start(notes)
      try world.cloud.inject("latency=200ms")
      try await world.edit(notes + Self.other)
      await world.clock.advance(by: .seconds(1.2))
      spawn {
        try? await world.app().database(.private).modify([.init(.create, .note("a"))], in: .test)
      }
      await world.clock.advance(by: .milliseconds(700))
      #expect(try world.events() == ["created a"])
      #expect(world.status.state == .connected)
      #expect(
        world.status.of(subscription: "other").progress.map { $0.work == .firstScan && $0.done > 0 }
          == true)
    }
  }

  @Test func anEditOfTheTextMakesNothingMissedAndCostsNoScan() async throws {
    try await World.run { world in
      try await world.start(notes)
      let before = world.count(of: "changes/zone")
      try await world.edit(notes + "body = edited")
      try await world.save(.note("a"))
      #expect(try world.items().map { "\($0.body) \($0.isMissed)" } == ["edited false"])
      #expect(world.count(of: "changes/zone") == before)
    }
  }

  @Test func aSectionThatIsMissingForAMomentLosesNothing() async throws {
    try await World.run { world in
      try await world.start(notes)
      try await world.save(.note("a"))
      try await world.edit("")
      try await world.save(.note("b"))
      try await world.edit(notes)
      #expect(try world.events() == ["created a", "created b"])
    }
  }

  @Test func anUnreadableStringsFileCostsOnlyTheTranslations() async throws {
    try await World.run { world in
      try await world.start("strings = /nonexistent/App.strings\n" + notes)
      try await world.save(.note("a"))
      #expect(try world.events() == ["created a"])
      #expect(world.status.state == .connected && world.status.detail.contains("App.strings"))
    }
  }

  @Test func publicChangesBetweenSigningOutAndInArriveOnce() async throws {
    try await World.run { world in
      try await world.start(publicNotes)
      try await world.savePublic(["before"])
      try world.inbox.profiles.signOut(account: "test")
      try await world.start(as: nil)
      try await world.savePublic(["between"])
      await world.clock.advance(by: .seconds(61))
      #expect(try world.events() == ["created between"])
      try await world.start(as: "owner")
      await world.check()
      #expect(try world.events() == ["created before", "created between"])
      #expect(try world.rowCount(of: "items") == 2 && world.inbox.history.unreadCount() == 2)
    }
  }

  @Test func aStartWithManyZonesAndSubscriptionsTakesFewRequests() async throws {
    try await World.run { world in
      for index in 0..<200 {
        try await world.app().database(.private).createZone(ZoneID(name: "Z\(index)"))
        try await world.save(.note("a"), in: ZoneID(name: "Z\(index)"))
      }
      let queries = (0..<200).map {
        "[subscription q\($0)]\ndatabase = public\nrecord-type = Note\npredicate = n == \($0)\n"
      }
      try await world.start("[subscription all]\nkind = database\n" + queries.joined())
      #expect(world.status.state == .connected)
      #expect(world.requests.count <= 15)
    }
  }

  @Test func aChangeThatManySubscriptionsSeeIsLookedUpAndStoredOnce() async throws {
    try await World.run { world in
      try await world.start(
        (0..<40).map {
          "[subscription q\($0)]\nzone = Zone\nrecord-type = Note\npredicate = n > -\($0)\n"
        }.joined())
      try world.cloud.inject("latency=200ms")
      spawn {
        try? await world.app().database(.private).modify(
          [.init(.create, .note("a", ["n": .int64(1)]))], in: .test)
      }
      await world.clock.advance(by: .milliseconds(450))
      #expect(try world.items().count == 40)
      await world.clock.advance(by: .seconds(20))
      #expect(try world.count(of: "records/lookup") == 1 && world.rowCount(of: "copies") == 1)
    }
  }

  @Test(arguments: [(notes, ""), (publicNotes, ""), (publicNotes, "___recordID")])
  func aBurstOvertakesTheCouriersQueue(section: String, indexes: String) async throws {
    try await World.run { world in
      try world.cloud.inject("only-indexes=" + indexes)
      try await world.start(section)
      await world.clock.advance(by: .seconds(5))
      try world.cloud.inject("latency=200ms")
      spawn {
        try? await world.save(
          (0..<30).map { "n\($0)" }, in: section == notes ? .test : .default,
          of: section == notes ? .private : .public)
      }
      await world.clock.advance(by: .milliseconds(1200))
      #expect(try world.items().count == 30)
    }
  }

  @Test func aSteadyStreamOfPublicChangesDownloadsALevelAmount() async throws {
    try await World.run { world in
      try await world.start(publicNotes + "fires-on = create")
      var sizes: [Int] = []
      for round in 0..<3 {
        let before = world.bytesReceived
        for index in 0..<200 {
          try await world.savePublic(["\(round) \(index)"])
          await world.clock.advance(by: .milliseconds(15))
        }
        sizes.append(world.bytesReceived - before)
      }
      #expect(try world.items().count == 600)
      #expect(sizes[2] < sizes[0] * 5 / 4, "\(sizes)")
    }
  }

  @Test func subscriptionsThatBeganApartComeToShareTheirRequests() async throws {
    try await World.run { world in
      let sections = (0..<5).map {
        "[subscription d\($0)]\nkind = database\nrecord-type = T\($0)\n"
      }
      try await world.start(sections[0])
      for count in 2...5 { try await world.edit(sections.prefix(count).joined()) }
      let before = world.count(of: "changes/database")
      try await world.save(.note("a"))
      #expect(world.count(of: "changes/database") - before == 1)
    }
  }

  @Test func coreDatasOwnBookkeepingGetsNoBannerUnlessItIsAskedFor() async throws {
    try await World.run { world in
      try await world.start(
        "[subscription all]\nkind = database\n[subscription links]\nkind = zone\nzone = Zone\nrecord-type = CDMR"
      )
      for type in ["cloudkit.share", "CDMR"] {
        try await world.save(Record(name: type, type: type))
      }
      #expect(try world.waiting().map(\.subscription) == ["links"])
    }
  }

  @Test func aSubscriptionThatIsRemovedWhileItsPageIsOnItsWayLeavesNothing() async throws {
    try await World.run { world in
      try await world.start(notes)
      world.network = { [clock = world.clock] request in
        if request.url.path.hasSuffix("changes/zone") { await clock.sleep(for: .seconds(1)) }
        return nil
      }
      try world.cloud.inject("drop-pushes")
      try await world.save(["a"])
      let before = world.count(of: "changes/zone")
      while world.count(of: "changes/zone") == before {
        await world.clock.advance(by: .milliseconds(500))
      }
      var states: Set<String> = []
      world.onStatus = { [unowned world] in states.insert("\(world.status.state)") }
      try await world.edit("")
      try world.inbox.profiles.reset(subscription: "notes", ifSpent: false)
      try await world.inbox.pruning.prune(keeping: .seconds(86400), commanded: [])
      await world.clock.advance(by: .seconds(2))
      #expect(try !states.contains("offline") && world.rowCount(of: "ledger") == 0)
    }
  }

  @Test func aSaveOfSubscriptionsThatHangsIsNotSplit() async throws {
    try await World.run { world in
      world.network = { [clock = world.clock] request in
        if request.url.path.hasSuffix("subscriptions/modify") {
          await clock.sleep(for: .seconds(3600))
        }
        return nil
      }
      try await world.start(
        (0..<8).map { "[subscription s\($0)]\nzone = Zone\nrecord-type = T\($0)\n" }.joined())
      await world.clock.advance(by: .seconds(31))
      #expect(world.count(of: "changes/zone") > 0)
    }
  }

  @Test func anOldSubscriptionThatCannotBeDeletedCostsNoOtherItsPushes() async throws {
    try await World.run { world in
      try await world.start(notes + Self.other)
      world.network = { request in
        guard String(decoding: request.body, as: UTF8.self).contains(#""operationType":"delete""#)
        else { return nil }
        return HTTPResponse(
          status: 400, body: Array(#"{"serverErrorCode":"BAD_REQUEST","reason":"no"}"#.utf8))
      }
      try await world.start(notes)
      try await world.save(["a"])
      #expect(try world.events() == ["created a"])
      #expect(!world.status.of(subscription: "notes").detail.contains("polling"))
    }
  }

  @Test func subscriptionsThatCannotBeListedArePolled() async throws {
    try await World.run { world in
      world.network = { $0.url.path.contains("/subscriptions/") ? HTTPResponse(status: 500) : nil }
      try await world.start(notes)
      try await world.save(["a"])
      await world.check()
      #expect(try world.events() == ["created a"] && world.status.state != .offline)
    }
  }
}
