import CloudKitModel
import Harness
import Platform
import Testing

/// `ckbell forget`, and a subscription's own `keep`.
struct ForgetTests {
  static let both = notes + "[subscription all]\nkind = database\n"

  @Test(arguments: [true, false])
  func aForgottenItemDoesNotComeBackAndItsRecordStays(agentRuns: Bool) async throws {
    try await Sandbox.run(on: "dunst") { s in
      let agent = try await s.setUp(notes)
      try await s.save(["a", "b"])
      let id = try await s.history(count: 2)[each: "id"][0]
      if !agentRuns { try await agent.stop() }
      try await s.ckbell("forget", id)
      try await agent.stop()
      // The zone is then read again from its beginning.
      try await s.fault("expire-sync-tokens")
      try await s.startAgent()
      try await s.ckbell("refresh")
      #expect(try await s.history()[each: "title"] == ["b"])
      #expect(try await s.status()["unread"].integer == 1)
      #expect(try await s.rows()[each: "title"] == ["b", "a"])
    }
  }

  @Test func aForgottenItemTakesItsBannerAndItsFilesAlong() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes + "image = photo")
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=Confidential",
        "photo:asset=\(repository)/Sources/Commands/Demo/house.png")
      let banner = try await s.banner("Confidential")
      let search = ["find", s.home + "/.cache/ckbell/records", "-type", "f"]
      #expect(try await s.execute(search).output != "")
      try await s.ckbell("forget", s.history()[each: "id"][0])
      #expect(try await s.execute(search).output == "")
      try await until("the banner to go") { s.spy?.closed == [banner.number ?? 0] }
    }
  }

  @Test func forgettingOneSubscriptionLeavesTheOthers() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(Self.both)
      try await s.save(["a", "b"])
      try await s.history(count: 4)
      #expect(try await s.tryCkbell("forget", "--subscription", "ntoes").status == 2)
      #expect(try await s.tryCkbell("forget", s.rowID(of: "a")).errors.contains("is no item"))
      try await s.ckbell("forget", "--subscription", "notes")
      #expect(try await s.history()[each: "subscription"] == ["all", "all"])
    }
  }

  @Test func aSubscriptionsOwnKeepPrunesItsReadItemsAlone() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(Self.both)
      try await s.save(["a"])
      try await s.history(count: 2)
      try await s.ckbell("read")
      try s.configure(Self.both + "keep = 1s")
      try await until("the pruning") {
        try await s.ckbell("refresh")
        return try await s.history()[each: "subscription"] == ["notes"]
      }
    }
  }
}
