import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct DaemonTests {
  @Test func aCriticalItemIsShownAgainAfterTheDaemonRestartsAndNoOtherIs() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(
        notes
          + "[subscription alarms]\nzone = Zone\nrecord-type = Alarm\ntitle = Fire\nurgency = critical"
      )
      try await s.save(["a"])
      try await s.banner("a")
      try await s.save(Record(name: "b", type: "Alarm"))
      try await s.banner("Fire")
      try await s.killDaemon()
      try s.start(["dunst"])
      try await until("the second banner") { s.banners.count { $0.title == "Fire" } == 2 }
      #expect(try await s.titlesUpToMarker() == ["a", "Fire", "Fire"])
    }
  }
  @Test func itemsWaitOnDiskForALateDaemon() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.killDaemon()
      let agent = try await s.setUp(notes)
      try await s.save(["a"])
      try await s.history(count: 1)
      try await agent.stop(SIGKILL)
      try await s.startAgent()
      try s.start(["dunst"])
      #expect(try await s.titlesUpToMarker() == ["a"])
    }
  }

  @Test func aStalledDaemonHoldsUpNothingAndGetsEachBannerOnce() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes + "on-change = \(s.recorder())")
      try await s.save(["a"])
      try await s.banner("a")
      try s.signalDaemon(SIGSTOP)
      try await s.save(["b", "c"])
      try await s.call(3)
      #expect(try await s.status()["unread"].integer == 3)
      try s.signalDaemon(SIGCONT)
      #expect(try await s.titlesUpToMarker() == ["a", "b", "c"])
    }
  }

  @Test func anOldIDNeverOpensOrOverwritesAStrangersNotification() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes + "handler = \(s.recorder())")
      try await s.save(["a"])
      let number = try await s.banner("a").number
      try await s.killDaemon()
      try s.start(["dunst"])
      try await s.waitForOwner(of: "org.freedesktop.Notifications")
      let stranger = try s.start(["notify-send", "--action=default=Go", "Stranger"])
      try #require(await s.banner("Stranger").number == number)
      try await s.clickBanner()
      try await stranger.finish()
      try await s.save(.note("a", title: "Edited"))
      let edited = try await s.banner("Edited")
      #expect(try edited.replaces == 0 && s.calls.isEmpty)
      let route = ["sender", "destination"]
      #expect(
        s.spy?.messages("CloseNotification").contains { close in
          route.allSatisfy { close.header[$0] == edited.message.header[$0] }
        } == false)
    }
  }
}
