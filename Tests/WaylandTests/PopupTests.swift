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
          "title=A new house in York", "photo:asset=\(repository)/Sources/Demo/house.png")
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
      #expect(s.calls.map { $0.record["recordName"].string } == states)
      #expect(s.calls.map { $0.environment["CKBELL_APP_STATE"] } == states)
      #expect(s.calls.allSatisfy { $0.environment["XDG_ACTIVATION_TOKEN"]?.nonEmpty != nil })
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
