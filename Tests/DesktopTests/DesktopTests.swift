import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// Real banners on real desktops, clicked with the real pointer.
struct DesktopTests {
  /// Runs `body` on a desktop that came up with ckbell installed, and with a signed-in account.
  static func run(
    on desktop: String, agent: String = "", sections: String = "",
    _ body: @escaping @MainLoop (Sandbox) async throws -> Void
  ) async throws {
    let install: @MainLoop (Sandbox) async throws -> Void = { s in
      try await s.execute(["env", "HOME=\(s.root)/seed", s.binary, "install"])
    }
    try await Sandbox.run(on: desktop, seed: install) { s in
      try await s.serve()
      try await s.app().database(.private).createZone(.test)
      try s.configure(
        agent: "secrets = file\nin-foreground = alert\n" + agent,
        notes + "body = 12 Orchard Lane, 3 bedrooms\nimage = photo\nhandler = \(s.recorder())\n"
          + sections)
      try await s.signIn()
      try await body(s)
    }
  }

  @Test(arguments: ["gnome", "kde"])
  func aClickOpensTheRightRecordOnceInEveryState(desktop: String) async throws {
    try await Self.run(on: desktop) { s in
      try await s.execute(["gio", "launch", s.home + "/.config/autostart/org.ckbell.Agent.desktop"])
      try await s.waitForState("connected")
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "--name", "background",
        "title=A new house in York",
        "photo:asset=\(repository)/Sources/Commands/Demo/house.png")
      try await s.banner("A new house in York")
      try await s.clickBanner(keepingScreenshot: desktop)
      try await s.call(1)

      let watch = try await s.startWatching()
      try await s.show("foreground")
      try await s.clickBanner()
      try await s.call(2)
      try await watch.stop()

      try await s.show("cold-launch")
      try await s.killAgent()
      try await s.clickBanner(
        at: desktop == "kde" ? Self.plasmaLink : nil, keepingScreenshot: desktop + "-cold")
      try await s.call(3)
      try await s.waitForState("connected")

      // With the agent alive, Plasma reports a click on the link twice.
      try await s.show("link")
      try await s.clickBanner(at: desktop == "kde" ? Self.plasmaLink : nil)
      try await s.call(4)
      try await s.show("last")
      try await s.clickBanner()
      try await s.call(5)
      #expect(
        try s.calls.map {
          "\($0.record["recordName"].string ?? ""): \($0.environment["CKBELL_APP_STATE"] ?? "")"
        } == [
          "background: background", "foreground: foreground", "cold-launch: cold-launch",
          "link: background", "last: background",
        ])
      #expect(try desktop == "gnome" || s.calls[0].environment["XDG_ACTIVATION_TOKEN"] != nil)
    }
  }

  static let plasmaLink = "932 672"
  static let xfceLink = "1075 73"

  @Test func onXfceTheLinkStartsTheAgent() async throws {
    try await Self.run(on: "xfce") { s in
      try await s.startAgent()
      try await s.show("a")
      try await s.killAgent()
      try await s.clickBanner(at: Self.xfceLink, keepingScreenshot: "xfce")
      #expect(try await s.call().environment["CKBELL_APP_STATE"] == "cold-launch")
      try await s.waitForState("connected")
      #expect(try s.calls.count == 1)
    }
  }

  @Test(arguments: [("gnome", nil), ("kde", nil), ("dunst", nil), ("xfce", "1110 110")])
  func aRestartedAgentRearmsItsBanner(desktop: String, position: String?) async throws {
    try await Self.run(on: desktop, agent: "backend = libnotify") { s in
      try await s.startAgent()
      try await s.show("a")
      try await s.killAgent()
      try await s.startAgent()
      try await until("the banner to be sent again") { s.banners.count(where: \.isAnswered) == 2 }
      #expect(s.banners[1].replaces == s.banners[0].number)
      try await s.clickBanner(at: position, keepingScreenshot: desktop + "-rearmed")
      #expect(try await s.call().field("title").string == "a")
      try await s.show("b")
      #expect(try s.calls.count == 1)
    }
  }

  @Test(arguments: [("gnome", "760 130"), ("kde", "1203 696")])
  func markReadClearsTheBadgeAndOpensNothing(desktop: String, position: String) async throws {
    try await Self.run(on: desktop) { s in
      try await s.startAgent()
      try await s.show("a")
      try await until("the badge") { s.spy?.badge == 1 }
      try await s.clickBanner(at: position, keepingScreenshot: desktop + "-buttons")
      try await until("a clear badge") { s.spy?.badge == 0 }
      #expect(try s.calls.isEmpty)
    }
  }

  static let resolve =
    "[action resolve]\nsubscriptions = notes\nlabel = Resolve\nset = status=resolved"
  static let resolveButtons = [("gnome", "620 130"), ("kde", "1110 696")]

  @Test(arguments: resolveButtons)
  func withTheServerDownAButtonSaysSo(desktop: String, position: String) async throws {
    try await Self.run(on: desktop, sections: Self.resolve) { s in
      try await s.startAgent()
      try await s.show("a")
      try await s.serverProgram?.stop()
      try await s.clickBanner(at: position)
      #expect(try await s.banner("Resolve: “a” failed").body.contains("written"))
      try await s.serve()
      #expect(try await s.stored("a")?["status"] == nil)
      #expect(try await s.history()[each: "read"] == ["false"])
    }
  }

  @Test(arguments: resolveButtons)
  func aButtonWritesOnceUnlessTheRecordHasChanged(desktop: String, position: String) async throws {
    try await Self.run(on: desktop, sections: Self.resolve) { s in
      try await s.startAgent()
      try await s.show("a")
      try await until("the badge") { s.spy?.badge == 1 }
      if desktop == "gnome" { try await s.killAgent() }
      try await s.clickBanner(at: position, keepingScreenshot: desktop + "-action")
      try await until("a clear badge") { s.spy?.badge == 0 }
      #expect(try await s.stored("a")?["status"] == .string("resolved"))

      try await s.waitForState("connected")
      try await s.show("b")
      #expect(try s.banners.map(\.title) == ["a", "b"] && s.calls.isEmpty)
      try await s.fault("drop-pushes")
      try await s.save(.note("b", title: "edited"))
      try await s.clickBanner(at: position)
      #expect(try await s.banner("Resolve: “b” failed").body.contains("has changed"))
      #expect(try await s.call().field("title").string == "edited")
      #expect(try await s.stored("b")?["status"] == nil)
    }
  }

  @Test func plasmaShowsTwoRecordsThatReadTheSame() async throws {
    try await Self.run(on: "kde", agent: "on-cold-launch = ignore") { s in
      try await s.startAgent()
      for name in ["a", "b"] { try await s.save(.note(name, title: "Same")) }
      try await until("two banners") { Set(s.banners.compactMap(\.number)).count == 2 }
      #expect(s.banners.allSatisfy { $0.message.text.contains("\"resident\"") })
    }
  }
}

extension Sandbox {
  /// Saves a note, and waits until the agent has stored that its banner is up.
  fileprivate func show(_ name: String) async throws {
    try await save([name])
    try await banner(name)
    try await status()
  }

  fileprivate func killAgent() async throws {
    let reply = try await bus().call(
      .daemon, "GetConnectionUnixProcessID", [.string("org.ckbell.Agent")])
    kill(Int32(try #require(reply.first?.uint32)), SIGKILL)
    try await waitForOwner(of: "org.ckbell.Agent", toExist: false)
  }
}
