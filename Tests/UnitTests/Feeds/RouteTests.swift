import AgentAPI
import CloudKitClient
import CloudKitModel
import Feeds
import Harness
import Inbox
import Platform
import Testing
import Vocabulary

/// Catching up with the public database, with the indexes that containers really have.
struct RouteTests {
  @Test(arguments: [
    ("", "", CatchUpRoute.modificationTime), ("___createTime", "fires-on = create", .creationTime),
    ("___createTime,___recordID", "", .listing), ("n", "predicate = n > 5", .listing),
    ("___recordID", "predicate = n > 5", .listing), ("other", "", .pushAlone),
  ])
  func theBestRouteThatIsAllowedIsTakenAndNamed(indexes: String, keys: String, route: CatchUpRoute)
    async throws
  {
    try await World.run { world in
      for fault in ["only-indexes=" + indexes, "drop-pushes"] { try world.cloud.inject(fault) }
      try await world.start(publicNotes + keys)
      try await world.savePublic(["a"], ["n": .int64(9)])
      await world.check()
      let status = world.status.of(subscription: "notes")
      #expect(status.route == route)
      #expect(status.detail.contains(route == .pushAlone ? "___modTime" : "within"))
      #expect(try world.events() == (route == .pushAlone ? [] : ["created a"]))
    }
  }

  @Test func aRefusedRouteIsRememberedUntilTheNextCheck() async throws {
    try await World.run { world in
      try world.cloud.inject("only-indexes=___recordID")
      try await world.start(publicNotes)
      await world.clock.advance(by: .seconds(800))
      #expect(world.bodies(of: "records/query").count { $0.contains("modifiedTimestamp") } == 1)
      try world.cloud.inject("none")
      await world.clock.advance(by: .seconds(101))
      #expect(world.status.of(subscription: "notes").route == .modificationTime)
    }
  }

  @Test(arguments: ["___recordID", ""])
  func aListingReportsTheDeletionOfAnOldRecordWithItsLastCopy(indexes: String) async throws {
    try await World.run { world in
      for fault in ["only-indexes=" + indexes, "drop-pushes"] { try world.cloud.inject(fault) }
      try await world.savePublic(["kept", "gone"])
      try await world.start(publicNotes)
      try await world.delete("gone", in: .default, of: .public)
      await world.check()
      #expect(
        try world.items().map { "\($0.reason?.rawValue ?? "") \($0.title)" } == ["deleted gone"])
    }
  }

  @Test(arguments: ["a late index", "a refused page", "a short lookup"])
  func aLiveRecordIsNeverReportedAsDeleted(trouble: String) async throws {
    try await World.run { world in
      try world.cloud.inject("only-indexes=___recordID")
      try await world.savePublic((0..<300).map { "n\($0)" })
      try await world.start(publicNotes)
      world.network = { request in
        let body = String(decoding: request.body, as: UTF8.self)
        if trouble == "a refused page" {
          return body.contains("continuationMarker")
            ? HTTPResponse(status: 400, json: CloudKitError(.badRequest, "no")) : nil
        }
        let isListing = request.url.path.hasSuffix("query") && !body.contains("filterBy")
        let isEmptied =
          isListing || trouble == "a short lookup" && request.url.path.hasSuffix("records/lookup")
        return isEmptied ? HTTPResponse(json: ["records": [JSON]()] as JSON) : nil
      }
      await world.check()
      #expect(try world.events().isEmpty)
      #expect(world.status.of(subscription: "notes").route == .listing)
    }
  }

  @Test func anUnchangedListingLooksNothingUpAndWaitsAnIntervalForEachPage() async throws {
    try await World.run { world in
      for fault in ["only-indexes=___recordID", "refuse-tokens"] { try world.cloud.inject(fault) }
      try await world.savePublic((0..<500).map { "n\($0)" })
      try await world.start(publicNotes)
      let before = (
        queries: world.count(of: "records/query"), lookups: world.count(of: "records/lookup")
      )
      await world.clock.advance(by: .seconds(370))
      #expect(world.count(of: "records/query") - before.queries == 2 * 3)
      #expect(world.count(of: "records/lookup") == before.lookups)
      #expect(world.status.detail.contains("within 3m"))
    }
  }

  @Test func anUnreadRecordsBannerGoesWithItEvenOnPushAlone() async throws {
    try await World.run { world in
      try world.cloud.inject("only-indexes=other")
      try await world.start(publicNotes + "fires-on = create")
      try await world.savePublic(["a"])
      try await world.delete("a", in: .default, of: .public)
      #expect(try world.items().map(\.closure) == [nil])
      await world.check()
      #expect(try world.items().map(\.closure) == [.withdrawn])
    }
  }

  @Test func aFirstListingHoldsUpNoPush() async throws {
    try await World.run { world in
      try await world.savePublic((0..<2000).map { "n\($0)" })
      world.network = { [clock = world.clock] _ in
        await clock.sleep(for: .milliseconds(200))
        return nil
      }
      try world.cloud.inject("only-indexes=___recordID")
      try await world.start(publicNotes)
      await world.clock.advance(by: .seconds(1.5))
      try await world.savePublic(["live"])
      await world.clock.advance(by: .milliseconds(800))
      #expect(try world.events() == ["created live"])
      #expect(world.status.of(subscription: "notes").progress?.work == .firstScan)
    }
  }

  @Test func aListingThatPassesItsLimitIsGivenUpAndTheIndexNamed() async throws {
    try await World.run { world in
      try world.cloud.inject("only-indexes=___recordID")
      var pages = 0
      world.network = { request in
        let body = try JSON(parsing: request.body.nonEmpty ?? Array("{}".utf8))
        guard body["query"] == ["recordType": "Note"] else { return nil }
        pages += 1
        let records = (0..<20_000).map {
          ["recordName": "\(pages) \($0)", "modified": ["timestamp": 1]] as JSON
        }
        return HTTPResponse(json: ["records": records, "continuationMarker": "\(pages)"] as JSON)
      }
      try await world.start(publicNotes + "fires-on = create")
      await world.check()
      #expect(pages == 11)
      #expect(world.status.detail.contains("index on ___modTime"))
    }
  }

  @Test func whatTheLedgerHasForgottenIsNotAnnouncedAgain() async throws {
    try await World.run { world in
      try await world.start(
        "check-interval = 1d\nidle-timeout = 1d\n" + publicNotes + "fires-on = create")
      try await world.savePublic(["a"])
      try await world.markAllRead()
      await world.clock.advance(by: .seconds(33 * 86_400))
      try await world.inbox.pruning.prune(keeping: .seconds(1), commanded: [])
      #expect(
        try world.rowCount(of: "ledger") + world.rowCount(of: "records")
          + world.rowCount(of: "copies") == 0)
      try await world.savePublic(["a", "b"])
      #expect(try world.events() == ["created b"])
    }
  }

  @Test func onPushAloneAPushOutlastsLookupsThatFail() async throws {
    try await World.run { world in
      try world.cloud.inject("only-indexes=other")
      try await world.start(publicNotes)
      world.network = { $0.url.path.hasSuffix("records/lookup") ? HTTPResponse(status: 500) : nil }
      try await world.savePublic(["a"])
      await world.clock.advance(by: .seconds(20))
      world.network = { _ in nil }
      await world.clock.advance(by: .seconds(120))
      #expect(try world.events() == ["created a"])
    }
  }

  @Test func askingForDeletionsLaterTakesStockThen() async throws {
    try await World.run { world in
      for fault in ["only-indexes=___recordID", "drop-pushes"] { try world.cloud.inject(fault) }
      try await world.savePublic(["old"])
      await world.clock.advance(by: .seconds(10))
      try await world.start(publicNotes + "fires-on = create")
      try await world.start(publicNotes + "fires-on = create, delete")
      await world.check()
      try await world.delete("old", in: .default, of: .public)
      await world.check()
      #expect(try world.events() == ["deleted old"])
    }
  }
}
