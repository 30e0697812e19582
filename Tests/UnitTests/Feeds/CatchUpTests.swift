import CloudKitModel
import Harness
import Inbox
import Platform
import Testing

struct CatchUpTests {
  @Test func reasonsFollowTheRecordNotThePush() async throws {
    try await World.run { world in
      try await world.save(.note("old", ["n": .int64(9)]))
      try await world.start(notes + "predicate = n > 5")
      try await world.save(.note("low", ["n": .int64(1)]))
      await world.check()
      for name in ["low", "old", "new", "new"] {
        try await world.save(.note(name, ["n": .int64(9)]))
      }
      try await world.save(.note("old", ["n": .int64(1)]))
      await world.check()
      #expect(try world.events() == ["updated low", "updated old", "created new", "updated new"])
      #expect(
        try world.items().map(\.isRead) == [false, true, true, false],
        "leaving the predicate and an edit each retire a banner")
    }
  }

  @Test func aRecordCreatedAndEditedUnseenStillFiresOnUpdate() async throws {
    try await World.run { world in
      try await world.start(notes + "fires-on = update")
      await world.kill()
      for name in ["once", "twice", "twice"] { try await world.save(.note(name)) }
      try await world.start()
      #expect(try world.events() == ["updated twice"])
      #expect(try world.items()[0].isMissed)
    }
  }

  @Test func aDeletionIsReportedOnceWithTheLastCopyEvenAfterARefusedToken() async throws {
    try await World.run { world in
      for name in ["kept", "gone"] { try await world.save(.note(name, title: "The " + name)) }
      try await world.start(notes)
      await world.kill()
      try await world.delete("gone")
      try world.cloud.inject("expire-sync-tokens")
      try await world.start()
      await world.check()
      #expect(try world.events() == ["deleted gone"] && world.items()[0].title == "The gone")
    }
  }

  @Test func editingThePredicateOrTextKeepsThePlace() async throws {
    try await World.run { world in
      try await world.start(notes)
      await world.kill()
      try await world.save(.note("a"))
      try await world.start(notes + "body = new text")
      await world.kill()
      try await world.save(.note("b"))
      try await world.start(notes + "predicate = title != ''")
      #expect(try world.events() == ["created a", "created b"])
    }
  }

  @Test func aMissingZoneIsWaitedForAndThenSubscribedTo() async throws {
    try await World.run { world in
      try await world.start("[subscription s]\nkind = zone\nzone = Later")
      #expect(
        world.status.state == .polling && world.status.detail.contains("waiting for the zone Later")
      )
      try await world.app().database(.private).createZone(ZoneID(name: "Later"))
      try await world.save(.note("a"), in: ZoneID(name: "Later"))
      await world.clock.advance(by: .seconds(61))
      #expect(try world.events() == ["created a"] && world.status.state == .connected)
    }
  }

  @Test func aMissingIndexIsNamedAndBlocksOnlyWithoutPush() async throws {
    try await World.run { world in
      try world.cloud.inject("missing-indexes=___modTime,___recordID")
      try await world.start(publicNotes)
      try await world.save(.note("a"), in: .default, of: .public)
      #expect(
        world.status.state == .connected
          && world.status.detail.contains("index on ___modTime (modifiedTimestamp) to Note"))
      try world.cloud.inject("refuse-tokens")
      try await world.start()
      #expect(world.status.state == .blocked)
      try await world.start(publicNotes + "fires-on = create")
      try await world.save(.note("b"), in: .default, of: .public)
      await world.clock.advance(by: .seconds(61))
      #expect(try world.status.state == .polling && world.events() == ["created a", "created b"])
    }
  }

  @Test func aPrunedPushOutrunsALaggingQueryAndIsFollowedUp() async throws {
    try await World.run { world in
      try await world.start(publicNotes)
      for fault in ["prune-pushes", "lag-queries=10s"] { try world.cloud.inject(fault) }
      try await world.save(.note("a"), in: .default, of: .public)
      #expect(try world.events().isEmpty)
      await world.clock.advance(by: .seconds(21))
      #expect(try world.events() == ["created a"])
    }
  }

  @Test func firesOnceStaysSpentUntilItIsRearmed() async throws {
    try await World.run { world in
      try await world.start(notes + "fires-once = true")
      for name in ["a", "b"] { try await world.save(.note(name)) }
      try await world.start()
      try await world.save(.note("c"))
      try world.inbox.profiles.reset(subscription: "notes", ifSpent: true)
      try await world.start()
      for name in ["d", "e"] { try await world.save(.note(name)) }
      #expect(try world.events() == ["created a", "created d"])
    }
  }

  @Test func aSlowLookupShowsThePushsTextAndThenOneItem() async throws {
    try await World.run { world in
      try await world.start(notes + "alert-body = Something new")
      world.network = { [clock = world.clock] request in
        if request.url.path.hasSuffix("lookup") { await clock.sleep(for: .seconds(5)) }
        return nil
      }
      try await world.save(.note("a"))
      await world.clock.advance(by: .seconds(2))
      #expect(
        try world.waiting().map(\.body) == ["Something new"] && world.items().isEmpty)
      await world.clock.advance(by: .seconds(4))
      #expect(try world.waiting().map(\.title) == ["a"] && world.items().count == 1)
    }
  }

  @Test func coreDataNamesAreOptionalAndAMoveToAShareIsNoDeletion() async throws {
    try await World.run { world in
      let share = ZoneID(name: "com.apple.coredata.cloudkit.share.1")
      let database = try world.app().database(.private)
      for zone in [CoreData.zone, share] { try await database.createZone(zone) }
      try await world.start("[subscription s]\nrecord-type = Task\npredicate = done == 0")
      let sent = try await database.subscriptions()[0].json["query"]
      #expect(
        sent["recordType"].string == "CD_Task"
          && sent["filterBy"][0]["fieldName"].string == "CD_done")
      let task = Record(
        name: "t", type: "CD_Task",
        fields: ["CD_done": .int64(0), "CD_name": .string("Mow"), "CD_entityName": .string("Task")])
      try await world.save(task, in: CoreData.zone)
      await world.kill()
      try await world.save(task, in: share)
      try await world.delete("t", in: CoreData.zone)
      try await world.start()
      #expect(
        try world.items().map { "\($0.title): \($0.body)" } == [
          "New Task: Mow", "Task updated: Mow",
        ])
    }
  }

  @Test func anotherUserNeverSeesTheFirstOnesState() async throws {
    try await World.run { world in
      try await world.start(notes)
      try await world.save(.note("secret"))
      let id = try world.items()[0].id
      try await world.start(as: "second")
      #expect(
        try world.items().isEmpty && world.inbox.history.item(id: id) == nil
          && world.inbox.history.unreadCount() == 0)
      try await world.save(.note("meanwhile"))
      try await world.start(as: "owner")
      #expect(try world.events() == ["created secret", "created meanwhile"])
    }
  }

  @Test func aLookupNeverUndoesWhatACatchUpSawAfterIt() async throws {
    try await World.run { world in
      let zone = CoreData.zone
      func task(_ name: String, _ title: String) -> Record {
        Record(name: name, type: "CD_Task", fields: ["CD_title": .string(title)])
      }
      try await world.app().database(.private).createZone(zone)
      try await world.save(task("a", "a"), in: zone)
      try await world.start("[subscription s]\nrecord-type = Task\ntitle = {title}")
      // Both pushes queue up behind a slow lookup, and b is edited between theirs and the catch-up.
      world.network = { [clock = world.clock] request in
        if request.url.path.hasSuffix("lookup") || request.url.path.hasSuffix("changes/zone") {
          await clock.sleep(for: .seconds(1))
        }
        return nil
      }
      try await world.save(task("c", "c"), in: zone)
      try await world.delete("a", in: zone)
      try await world.save(task("b", "old"), in: zone)
      await world.clock.advance(by: .milliseconds(2500))
      try await world.save(task("b", "new"), in: zone)
      await world.clock.advance(by: .seconds(20))
      #expect(
        try world.items().filter { $0.address?.name == "b" && !$0.isRead }.map(\.title) == ["new"])
    }
  }

  @Test func aDeletionsPushIsBelievedWhenTheLookupFails() async throws {
    try await World.run { world in
      try await world.start(publicNotes)
      try await world.save(.note("a"), in: .default, of: .public)
      world.network = { request in
        request.url.path.hasSuffix("lookup")
          ? HTTPResponse(status: 500, json: CloudKitError(.internalError, "")) : nil
      }
      try await world.delete("a", in: .default, of: .public)
      #expect(try world.events() == ["created a", "deleted a"])
    }
  }

  @Test func aDeletionThatAnotherSubscriptionSeesLateIsTheSameChange() async throws {
    try await World.run { world in
      try await world.save(.note("a"))
      try await world.start(
        "poll-interval = 5m\n" + notes
          + "[subscription late]\nkind = zone\nzone = Zone\nregister = false")
      try await world.delete("a")
      try await world.markAllRead()
      await world.check()
      #expect(
        try world.events() == ["deleted a", "deleted a"] && world.inbox.history.unreadCount() == 0)
    }
  }
}
