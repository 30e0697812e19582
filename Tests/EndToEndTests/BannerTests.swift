import CloudKitClient
import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct BannerTests {
  @Test func anEditReplacesTheBannerAndADeletionWithdrawsIt() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(
        notes
          + "fires-on = create,update\n[subscription all]\nkind = database\nfires-on = create,update"
      )
      try await s.save(.note("a", title: "First"))
      let number = try #require(await s.banner("First").number)
      try await s.save(.note("a", title: "Second"))
      #expect(try await s.banner("Second").replaces == number)
      try await s.history(count: 4)
      #expect(try await s.status()["unread"].integer == 1, "two subscriptions saw one record")
      try await s.delete("a")
      try await until("the withdrawal") { s.spy?.closed == [number] }
      #expect(s.banners.count { $0.replaces == 0 } == 1)
    }
  }

  @Test func aBurstFoldsIntoASummaryWhosePageListsIt() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(agent: "secrets = file\nburst = 2", notes)
      try await s.save((1...9).map { "n\($0)" })
      try await s.banner("7 changes")
      #expect(s.banners.count { $0.replaces == 0 } == 3)
      try await s.execute(["dunstctl", "close"])
      try await s.execute(["dunstctl", "close"])
      try await s.clickBanner()
      #expect(try await s.viewedPage().split(separator: "ckbell://item/").count == 1 + 7)
      #expect(try await s.status()["unread"].integer == 9, "a summary is no receipt")
    }
  }

  @Test(arguments: [
    ("summary", 3, ["n1", "n2", "n3"]), ("summary", 4, ["4 changes"]),
    ("each", 7, (1...7).map { "n\($0)" }), ("ignore", 2, []),
  ])
  func missedChangesFollowOnMissed(policy: String, count: Int, titles: [String]) async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(agent: "secrets = file\nburst = 8", notes).stop()
      try await s.save((1...count).map { "n\($0)" })
      try await s.startAgent("--on-missed", policy)
      #expect(try await s.titlesUpToMarker() == titles)
      #expect(try await s.history().count == count + 1)
    }
  }

  @Test func theFirstStartAndThisDevicesOwnWritesShowNothing() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      try await s.app().database(.private).createZone(.test)
      try await s.save(["old"])
      let agent = try await s.setUp(notes)
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=mine", "--as-this-device")
      try await s.ckbell("record", "delete", "old", "--zone", "Zone", "--as-this-device")
      try await agent.stop()
      try await s.startAgent()
      #expect(try await s.titlesUpToMarker().isEmpty)
    }
  }

  @Test func aMuteKeepsOnlyTheBadgeUntilItEndsAndReadingClearsIt() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      try await s.ckbell("mute", "1h")
      try await s.save(["a", "b"])
      try await until("the badge") { s.spy?.badge == 2 }
      #expect(s.banners.isEmpty)
      try await s.ckbell("unmute")
      #expect(try await s.titlesUpToMarker() == ["a", "b"])
      try await s.ckbell("read")
      try await until("a clear badge and screen") { s.spy?.badge == 0 && s.spy?.closed.count == 3 }
      #expect(try await s.ckbell("history").output.isEmpty)
    }
  }

  @Test func theDesktopsPlayerSoundsExceptInDoNotDisturb() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try s.script("canberra-gtk-play", #"echo "$1" >>\#(s.root)/played"#)
      let loud = "[subscription loud]\nzone = Zone\nrecord-type = Loud\nsound = bell"
      let agent = try await s.setUp(notes + loud)
      try await s.execute(["dunstctl", "set-paused", "true"])
      try await s.save(["a"])
      try await until("the question about quiet") {
        s.spy?.messages().contains {
          $0.text.contains("variant       boolean true") && $0.header["reply_serial"] != nil
        } == true
      }
      try await agent.stop()
      try await s.execute(["dunstctl", "set-paused", "false"])
      try await s.startAgent()
      try await s.save(Record(name: "b", type: "Loud"))
      try await until("the sound") { textSoFar(at: s.root + "/played").contains("bell") }
      #expect(try text(at: s.root + "/played") == "--id=bell\n")
    }
  }

  @Test func theAppsOwnAlertIsMirroredInTheUsersLanguage() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try s.write(#""NEW" = "Neue Notiz: %1$@";"#, to: "App/de.lproj/Localizable.strings")
      try s.write(#""NEW" = "New note: %@";"#, to: "App/en.lproj/Localizable.strings")
      s.environment["LANGUAGE"] = "de_DE"
      try await s.setUp(account: "strings = \(s.root)/App", "")
      var info = NotificationInfo()
      info.alertLocalizationKey = "NEW"
      info.alertLocalizationArgs = ["title"]
      let trigger = Subscription.Trigger.query(
        RecordQuery(recordType: "Note"), zone: .test, firesOn: [.created], firesOnce: false)
      try await s.app().database(.private).save(
        Subscription(id: "app", trigger: trigger, notificationInfo: info))
      try await s.save(["Milch"])
      #expect(try await s.banner("test").body == "Neue Notiz: Milch")
    }
  }

  @Test func doctorSaysWhenNoSoundCanBePlayed() async throws {
    try await Sandbox.run(on: "dunst") { s in
      s.environment["PATH"] = s.root + "/bin"
      #expect(
        try await s.findings("daemon")[each: "detail"].joined().contains(
          "canberra-gtk-play is not installed"))
      try s.script("canberra-gtk-play", "true")
      #expect(try await !s.findings("daemon")[each: "detail"].joined().contains("without sound"))
    }
  }
}
