import CloudKitModel
import Harness
import Platform
import Testing

/// The window attaches while it has the focus, so the agent's app state tells where the focus is.
@Suite(.on(.gnome, .kde))
struct WindowFocusTests {
  private let name = "wayland-\(Login.desktop?.rawValue ?? "")"

  @MainLoop
  private func waitFor(_ state: String, in s: Sandbox) async throws {
    try await until("the \(state)") { try await s.status()["appState"].string == state }
  }

  @MainLoop
  private func closeWindow(in s: Sandbox) async throws {
    try await s.execute(["xdotool", "key", "ctrl+w"])
    try await s.waitForOwner(of: Sandbox.windowName, toExist: false)
  }

  @Test func aClickOpensAndRaisesTheWindowWhoseFocusHoldsBannersBack() async throws {
    try await Login.run { s in
      try await s.startInUnit(agent: "viewer = window", "in-foreground = none")
      try await s.show("first")
      try await s.clickBanner()
      try await waitFor("foreground", in: s)
      try await s.save(["quiet"])
      try await s.history(count: 2)
      try await s.steadyPicture(of: "300,200,600,200", for: .seconds(1))
      try await s.keepScreenshot(name + "-window")

      try await s.execute(["xdotool", "key", Login.desktop == .gnome ? "super+h" : "super+Next"])
      try await waitFor("background", in: s)
      try await s.show("second")
      #expect(!s.banners.contains { $0.title == "quiet" })
      try await s.clickBanner()
      try await waitFor("foreground", in: s)
      try await closeWindow(in: s)

      try await s.show("cold")
      try await s.ckbell("quit")
      try await s.clickBanner(at: Login.desktop == .kde ? Login.plasmaLink : nil)
      try await waitFor("foreground", in: s)
      try await closeWindow(in: s)
    }
  }

  @Test(.on(.kde)) func plasmaDrawsTheTrayIconOnceSomethingIsUnread() async throws {
    try await Login.run { s in
      try await s.startInUnit("in-background = none")
      let watcher = BusObject("org.kde.StatusNotifierWatcher", path: "/StatusNotifierWatcher")
      try await until("the tray to take the icon") {
        let bus = try s.bus()
        let items = await bus.property("RegisteredStatusNotifierItems", of: watcher)?.elements ?? []
        for (name, path) in items.compactMap({ $0.string?.halves(around: "/") }) {
          let icon = BusObject(name, path: "/" + path, interface: "org.kde.StatusNotifierItem")
          if await bus.property("Id", of: icon)?.string == "org.ckbell.Agent" { return true }
        }
        return false
      }
      let tray = "900,755,260,35"
      let before = try await s.steadyPicture(of: tray, for: .seconds(1))
      try await s.save(["a"])
      try await until("the icon to be drawn") { try await s.picture(of: tray) != before }
      try await s.steadyPicture(of: tray, for: .seconds(1))
      try await s.keepScreenshot(name + "-tray")
    }
  }
}
