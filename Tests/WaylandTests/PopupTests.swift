import CloudKitModel
import Harness
import Platform
import Testing

/// Real banners, seen in screenshots and clicked with the real pointer.
@Suite(.on(.gnome, .kde, .sway))
struct PopupTests {
  private let name = "wayland-\(Login.desktop?.rawValue ?? "")"

  @Test func aClickOpensTheRecordWithATokenInEveryState() async throws {
    try await Login.run { s in
      try await s.startInUnit(
        "body = 12 Orchard Lane, 3 bedrooms\nimage = photo\nhandler = \(s.recorder())")
      try await s.expectPopup("A new house in York") {
        try await s.ckbell(
          "record", "save", "Note", "--zone", "Zone", "--name", "background",
          "title=A new house in York", "photo:asset=\(repository)/Sources/Commands/Demo/house.png")
      }
      try await s.clickBanner(keepingScreenshot: name)
      try await s.call(1)

      let watch = try await s.startWatching()
      try await s.show("foreground")
      try await s.clickBanner()
      try await s.call(2)
      try await watch.stop()
      var states = ["background", "foreground"]

      // mako has no way to start a program.
      if Login.desktop != .sway {
        try await s.show("cold-launch")
        try await s.ckbell("quit")
        try await s.clickBanner(
          at: Login.desktop == .kde ? Login.plasmaLink : nil, keepingScreenshot: name + "-cold")
        try await s.call(3)
        #expect(try await Login.unit(of: s.agentProcess()) == "ckbell.service")
        states.append("cold-launch")
      }
      #expect(try s.calls.map { $0.record["recordName"].string } == states)
      #expect(try s.calls.map { $0.environment["CKBELL_APP_STATE"] } == states)
      #expect(try s.calls.allSatisfy { $0.environment["XDG_ACTIVATION_TOKEN"]?.nonEmpty != nil })
    }
  }

  @Test(.on(.gnome)) func aNoticeOutlivesTheAgentThatLeftAfterAClick() async throws {
    try await Login.run { s in
      try await s.startInUnit(agent: "on-cold-launch = open-and-exit")
      let empty = try await s.emptyBannerArea()
      try await s.show("a")
      try await s.ckbell("quit")
      try await s.delete("a")
      try await s.clickBanner()
      try await s.banner("Could not open “a”")
      try await s.waitForOwner(of: "org.ckbell.Agent", toExist: false)
      // The shell takes a libnotify banner down within 0.1 s of its sender's exit.
      try await s.execute(["xdotool", "sleep", "1"])
      let isDrawn = try await s.picture(of: Login.bannerArea) != empty
      try await s.keepScreenshot(name + "-notice")
      #expect(isDrawn)
    }
  }

  @Test(.on(.kde)) func plasmaSaysOpenOnce() async throws {
    try await Login.run { s in
      try await s.startInUnit()
      try await s.show("a")
      let banner = try await s.banner("a")
      #expect(banner.body.contains(">Open</a>"))
      #expect(!banner.message.text.contains("string \"open\""))
    }
  }

  @Test(.on(.sway)) func makoDrawsTheIcon() async throws {
    try await Login.run { s in
      try await s.startInUnit()
      let corner = "985,18,20,20"
      var pictures: [[UInt8]] = []
      // With the same text, only an icon can make the two banners differ.
      let plain = ["notify-send", "--expire-time=1500", "a", "a"]
      try await s.expectPopup("a") { try await s.execute(plain) }
      pictures.append(try await s.picture(of: corner))
      try await s.show("a")
      pictures.append(try await s.picture(of: corner))
      try await s.keepScreenshot(name + "-icon")
      let hasIcon = pictures[0] != pictures[1]
      #expect(hasIcon)
    }
  }

  @Test(.on(.gnome, .kde)) func aSecondChangePopsUpAfterTheFirstHasTimedOut() async throws {
    try await Login.run { s in
      try await s.startInUnit()
      try await s.show("a")
      try await s.expectPopup("Changed again") {
        try await s.save(.note("a", title: "Changed again"))
      }
      try await s.keepScreenshot(name + "-second-change")
    }
  }
}
