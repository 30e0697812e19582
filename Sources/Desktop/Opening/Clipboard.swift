import Platform

/// The desktop's ways for a program without a window to copy text.
@MainLoop
package enum Clipboard {
  /// Returns `false` if this desktop has none.
  ///
  /// - Parameter file: Holds `text`, which is thus kept out of the process list.
  package static func copy(_ text: String, from file: String) async throws -> Bool {
    let klipper = BusObject(
      "org.kde.klipper", path: "/klipper", interface: "org.kde.klipper.klipper")
    if let bus = try? Bus.session(), await bus.owner(of: klipper.name) != nil {
      try await bus.call(klipper, "setClipboardContents", [.string(text)])
      return true
    }
    let command =
      Host.variable("WAYLAND_DISPLAY") == nil ? ["xclip", "-selection", "clipboard"] : ["wl-copy"]
    guard Host.program(named: command[0]) != nil else { return false }
    let process = try Subprocess(command, input: file, output: "/dev/null", errors: "/dev/null")
    return try await SystemClock().withDeadline(.seconds(5)) { try await process.wait() }
      == .exited(0)
  }
}
