import CloudKitModel
import Harness
import Platform

/// Runs `body` on a desktop where the window can be read.
func onDesktop(_ body: @escaping @MainLoop (Sandbox) async throws -> Void) async throws {
  try await Sandbox.run(on: "dunst") { s in
    try await s.prepareForWindow()
    try await body(s)
  }
}

extension Sandbox {
  /// 360 pixels, and the border of 5 that GTK draws on each side without a compositor.
  nonisolated static let narrowWidth = 370

  func makeWindowNarrow() async throws {
    try await resizeWindow(to: Self.narrowWidth)
    try await see("Back")
  }

  func resizeWindow(to width: Int) async throws {
    try await execute(["xdotool", "getactivewindow", "windowsize", "\(width)", "680"])
    try await until("a window of \(width) pixels") { try await widthOfActiveWindow() == width }
  }

  func widthOfActiveWindow() async throws -> Int {
    let geometry = try await execute(["xdotool", "getactivewindow", "getwindowgeometry", "--shell"])
    let width = geometry.output.split(separator: "\n").first { $0.hasPrefix("WIDTH=") }
    guard let pixels = width.flatMap({ Int($0.dropFirst("WIDTH=".count)) }) else {
      throw HarnessError("xdotool gave no width: \(geometry.output)")
    }
    return pixels
  }

  /// Of a control's middle, in pixels from the top of the window.
  func verticalPosition(of name: String) async throws -> Int64? {
    try await controls().first { $0["name"].string == name }?["y"].integer
  }

  /// The titles of the list's unread rows, as far as GTK has made widgets for them.
  func unreadTitles() async throws -> [String] {
    try await controls()[each: "name"].compactMap { $0.after(prefix: "Unread: ") }
  }
}

extension [JSON] {
  /// GTK calls a control that has no name by its class.
  var unnamedControls: [String] {
    let roles = [
      "push button", "toggle button", "check box", "text", "entry", "password text", "combo box",
      "list item",
    ]
    // libadwaita shows a combo row's value in a list of its own.
    let controls = zip(self, dropFirst()).filter {
      $0["name"].string != "GtkListView" && roles.contains($1["role"].string ?? "")
    }.map(\.1)
    return controls[each: "name"].filter {
      $0.isEmpty || $0.hasPrefix("Gtk") || $0.hasPrefix("Adw")
    }
  }
}
