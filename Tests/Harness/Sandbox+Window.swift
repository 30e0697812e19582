import CloudKitModel
import Platform

/// The real window, read and worked through AT-SPI, the keyboard and the pointer.
extension Sandbox {
  package nonisolated static let windowName: String = "org.ckbell.Agent.Inbox"

  package var windowBinary: String { Files.parent(of: binary) + "/ckbell-inbox" }

  /// Gives the desktop a window manager and an accessibility bus, and lets clicks open the window.
  package func prepareForWindow(accessible: Bool = true) async throws {
    environment["CKBELL_VIEWER"] = nil
    try write(
      "[Settings]\ngtk-enable-animations=0\ngtk-font-name=Cantarell 11\n",
      to: home + "/.config/gtk-4.0/settings.ini")
    // With bindings for the pointer, openbox holds each click back, and a key that follows can overtake it.
    let bindings = try write(
      #"<openbox_config xmlns="http://openbox.org/3.4/rc"><mouse/></openbox_config>"#,
      to: "openbox.xml")
    try start(["openbox", "--config-file", bindings, "--startup", "touch \(root)/managed"])
    try await until("the window manager") { Files.exists(root + "/managed") }
    guard accessible else { return }
    environment["GTK_A11Y"] = "atspi"
    environment["NO_AT_BRIDGE"] = nil
    let folder = Files.exists("/usr/libexec/at-spi2-registryd") ? "/usr/libexec" : "/usr/lib"
    try start([folder + "/at-spi-bus-launcher", "--launch-immediately"])
    try await waitForOwner(of: "org.a11y.Bus")
    let launcher = BusObject("org.a11y.Bus", path: "/org/a11y/bus")
    let accessibility = try Bus(
      address: await bus().call(launcher, "GetAddress").first?.string ?? "")
    try start([folder + "/at-spi2-registryd"])
    try await until("the registry") {
      await accessibility.owner(of: "org.a11y.atspi.Registry") != nil
    }
  }

  @discardableResult
  package func openWindow() async throws -> Program {
    let program = try start([windowBinary])
    try await waitForFocus(on: "ckbell")
    return program
  }

  package func waitForFocus(on title: String) async throws {
    try await until("the focus on \(title)") {
      try await attempt(["xdotool", "getactivewindow", "getwindowname"]).output.trimmed == title
    }
  }

  private func atspi(_ arguments: String...) async throws -> Program {
    try await attempt(["/usr/bin/python3", repository + "/Tests/Fixtures/atspi.py"] + arguments)
  }

  /// Each has a `role` and a `name`, and perhaps a `text`.
  package func controls() async throws -> [JSON] { try await atspi("read").objects }

  /// Waits until the window shows each of these as a control's name or whole text.
  @discardableResult
  package func see(_ words: String...) async throws -> [JSON] {
    var shown: [JSON] = []
    do {
      try await until("the window to show \(words)", within: .seconds(20)) {
        shown = try await controls()
        return Set(shown[each: "name"] + shown[each: "text"]).isSuperset(of: words)
      }
    } catch {
      try await keepScreenshot("window-failure-\(server?.port ?? 0)")
      let pointer = try await attempt(["xdotool", "getmouselocation"]).output.trimmed
      throw HarnessError(
        "\(error). The pointer is at \(pointer). It shows \(shown[each: "name"].filter { !$0.isEmpty }.prefix(90))"
      )
    }
    return shown
  }

  package func keepWindowScreenshot(_ name: String) async throws {
    let folder = repository + "/.build/screenshots"
    try Files.makeDirectory(folder)
    _ = try await controls()
    try await execute(["scrot", "--overwrite", "--focused", "\(folder)/\(name).png"])
  }

  package func press(_ name: String) async throws {
    try await until("the button \(name)") { try await atspi("press", name).status == 0 }
  }

  package func fill(_ name: String, with text: String) async throws {
    try await until("the entry \(name)") { try await atspi("fill", name, text).status == 0 }
  }

  /// For the check boxes and combo boxes, which GTK gives no action.
  ///
  /// The button stays down as long as under a hand. GTK can lose a click of no length while it lays a window out.
  package func click(_ name: String, last: Bool = false, holding seconds: Double = 0.1) async throws
  {
    let control = try await eventually("the control \(name)") {
      let all = try await controls().filter { $0["name"].string == name && $0["x"].present != nil }
      return last ? all.last : all.first
    }
    try await execute(
      ["xdotool", "getactivewindow", "mousemove", "--window", "%1"]
        + ["x", "y"].compactMap { control[$0].scalarText })
    try await execute(["xdotool", "mousedown", "1", "sleep", "\(seconds)", "mouseup", "1"])
  }

  package func keys(_ keys: String...) async throws {
    try await execute(["xdotool", "key", "--delay", "60"] + keys)
  }

  package func type(_ text: String) async throws {
    try await execute(["xdotool", "type", "--", text.replacing("\n", with: "\r")])
  }

  private func hasKeyboard(_ name: String, role: String?) async throws -> Bool {
    try await controls().contains {
      $0["name"].string == name && $0["focused"].isTrue && [nil, $0["role"].string].contains(role)
    }
  }

  package func waitForKeyboard(on name: String, role: String? = nil) async throws {
    try await until("the keyboard on \(name)", within: .seconds(20)) {
      try await hasKeyboard(name, role: role)
    }
  }

  package func tab(to name: String) async throws {
    try await until("Tab to reach \(name)") {
      if try await hasKeyboard(name, role: nil) { return true }
      try await keys("Tab")
      return false
    }
  }

  /// - Parameter key: Opens the menu.
  package func choose(_ entry: String, fromMenu key: String) async throws {
    // An entry under the pointer would take the focus.
    try await execute(["xdotool", "mousemove", "1279", "799"])
    try await keys(key)
    try await until("the entry \(entry)") {
      if try await hasKeyboard(entry, role: "menu item") { return true }
      try await keys("Down")
      return false
    }
    try await keys("Return")
  }

  /// Plays the browser that a sign-in has opened.
  package func signInOnThePage() async throws {
    let address = try await eventually("the page") { viewed.first }
    let page = try await execute(["curl", "-fs", address]).output
    guard let link = page.split(separator: "\"").first(where: { $0.contains("/sign-in?") }) else {
      throw HarnessError("no link in \(page)")
    }
    let redirect = try await execute([
      "curl", "-fs", "-w", "%{redirect_url}", "-o", "/dev/null", "-d", "user=owner", String(link),
    ]).output
    // It names the default port, which a test that runs beside this one may have.
    try await execute(["curl", "-fs", address + redirect.drop { $0 != "?" }])
  }

  package func waitForUnread(_ count: Int64) async throws {
    try await until("\(count) unread") { try await status()["unread"].integer == count }
  }
}
