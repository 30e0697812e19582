import CloudKitModel
import Harness
import Platform
import Testing

struct DefaultApplicationTests {
  @Test func anApplicationOnTheBusGetsTheActivationToken() async throws {
    try await Sandbox.run(on: "dunst") { s in
      var opened: BusMessage?
      let bus = try s.bus()
      let interface = """
        <node><interface name="org.freedesktop.Application">
        <method name="Open"><arg type="as"/><arg type="a{sv}"/></method></interface></node>
        """
      try bus.export(introspection: interface, at: "/org/example/Web_Viewer") { call in
        opened = call
        return []
      }
      _ = try await bus.claim("org.example.Web-Viewer")
      try s.makeDefaultBrowser(
        "Exec=true %u\nDBusActivatable=true", named: "org.example.Web-Viewer")
      try await s.setUp(notes + "handler-url = http://127.0.0.1/{title}")
      try await s.save(["a"])
      s.environment["XDG_ACTIVATION_TOKEN"] = "focus"
      try await s.openItem()
      let call = try await eventually("the call") { withExtendedLifetime(bus) { opened } }
      #expect(call[0].elements == [.string("http://127.0.0.1/a")])
      #expect(call[1]["activation-token"] == .string("focus"))
    }
  }

  @Test func theBrowserThatSignsInGetsTheActivationToken() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let viewer = try s.script("viewer", #"echo "$XDG_ACTIVATION_TOKEN" >>"\#(s.root)/viewed""#)
      try s.makeDefaultBrowser("Exec=\(viewer) %u")
      try await s.serve()
      try s.configure(account: "callback-port = \(s.freePort())")
      s.environment["XDG_ACTIVATION_TOKEN"] = "focus"
      try s.start([s.binary, "login"])
      #expect(try await eventually("the browser") { s.viewed.first } == "focus")
    }
  }

  @Test func aLauncherThatRunsTheEntrysCommandShowsHowToSetUp() async throws {
    try await Sandbox.run(on: "none") { s in
      let open = try await s.tryCkbell("open")
      #expect(open.status == 2)
      let page = try await s.viewedPage()
      #expect(page.contains("ckbell init"))
    }
  }

  @Test func anAddressThatNoApplicationOpensIsExplainedAndStaysUnread() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "handler-url = unclaimed:{title}")
      try await s.save(["a"])
      let open = try await s.tryCkbell("open", s.history(count: 1)[each: "id"][0])
      #expect(open.errors.contains("gio mime x-scheme-handler/unclaimed"))
      #expect(try await s.history()[each: "read"] == ["false"])
    }
  }
}
