import CloudKitModel
import Configuration
import Platform

/// Checks that something starts the agent at login.
@MainLoop
struct StartExamination {
  /// A Wayland compositor that runs no autostart entries by itself.
  private struct Compositor {
    let name: String
    /// Set in its sessions.
    let variable: String
    /// Under the configuration home.
    let file: String
    let line: String
  }

  private static let compositors = [
    Compositor(name: "sway", variable: "SWAYSOCK", file: "sway/config", line: "exec ckbell start"),
    Compositor(
      name: "Hyprland", variable: "HYPRLAND_INSTANCE_SIGNATURE", file: "hypr/hyprland.conf",
      line: "exec-once = ckbell start"),
    Compositor(
      name: "niri", variable: "NIRI_SOCKET", file: "niri/config.kdl",
      line: #"spawn-at-startup "ckbell" "start""#),
    Compositor(name: "labwc", variable: "LABWC_PID", file: "labwc/autostart", line: "ckbell start"),
  ]

  let locations: Locations

  func finding() async -> Finding {
    let remedy =
      Installation.isStartable
      ? "Run: ckbell install" : "Move ckbell to a path without %, and run: ckbell install"
    guard let path = Installation.autostartEntry, locations.desktopEntry != nil else {
      return .warning(.autostart, "ckbell starts neither at login nor on a click", remedy: remedy)
    }
    guard let isEnabled = Applications.isEnabled(entryAt: path) else {
      return .failed(.autostart, "\(path) starts a program that is not there", remedy: remedy)
    }
    if let compositor = Self.compositors.first(where: { Host.variable($0.variable) != nil }),
      await !isActive("xdg-desktop-autostart.target")
    {
      return await finding(for: compositor)
    }
    guard isEnabled else { return .warning(.autostart, "\(path) is switched off", remedy: remedy) }

    return .ok(.autostart, path)
  }

  private func finding(for compositor: Compositor) async -> Finding {
    if Files.exists(Installation.unitLink), await isActive("graphical-session.target") {
      return .ok(.autostart, Installation.unitLink)
    }
    let path = "\(Host.configHome)/\(compositor.file)"
    let folder = Files.parent(of: path)
    // The main file may include others.
    let files = [folder, folder + "/config.d"].flatMap { directory in
      Files.names(in: directory).map { "\(directory)/\($0)" }
    }
    return files.first(where: startsCkbell).map { .ok(.autostart, $0) }
      ?? .warning(
        .autostart, "\(compositor.name) runs no autostart entries, so nothing starts ckbell",
        remedy: "Add this line to \(path): \(compositor.line)")
  }

  private func startsCkbell(_ path: String) -> Bool {
    text(at: path).split(separator: "\n").contains { line in
      let isComment = ["#", "//"].contains { line.trimmed.hasPrefix($0) }
      let words = line.split { !$0.isLetter }
      return !isComment && words.contains("ckbell")
        && (words.contains("start") || words.contains("run"))
    }
  }

  private func isActive(_ unit: String) async -> Bool {
    guard let bus = try? Bus.session() else { return false }
    return await ServiceManager.isActive(unit, on: bus)
  }

  private func text(at path: String) -> String {
    String(decoding: (try? Files.read(path, atMost: 1 << 20)) ?? [], as: UTF8.self)
  }
}
