import CloudKitModel
import Configuration
import Packaging
import Platform

/// The files through which one user's desktop starts ckbell and knows it.
@MainLoop
package enum Installation {
  private static let scheme = "x-scheme-handler/ckbell"
  private static let id = Locations.applicationID

  private static var entryPath: String { "\(Host.dataHome)/applications/\(id).desktop" }

  private static var files: [(path: String, file: PackagedFile, quote: (String) -> String)] {
    [
      (entryPath, .desktopEntry, quotedForDesktop),
      ("\(Host.configHome)/autostart/\(id).desktop", .autostartEntry, quotedForDesktop),
      ("\(Host.dataHome)/dbus-1/services/\(id).service", .busService, quotedForBus),
      ("\(Host.dataHome)/systemd/user/ckbell.service", .systemdUnit, quotedForSystemd),
      ("\(Host.dataHome)/icons/hicolor/scalable/apps/\(id).svg", .icon, { $0 }),
    ]
  }

  /// What `systemctl --user enable ckbell` makes.
  static var unitLink: String {
    "\(Host.configHome)/systemd/user/graphical-session.target.wants/ckbell.service"
  }

  /// The autostart entry in force: the user's, else a package's.
  package static var autostartEntry: String? {
    Host.configDirectories.map { "\($0)/autostart/\(id).desktop" }.first(where: Files.exists)
  }

  /// GLib looks for an entry's program without undoing the doubling of a percent sign.
  static var isStartable: Bool { !Host.executable.contains("%") }

  /// Returns the paths written.
  ///
  /// - Parameter configuration: A file to use in place of the standard one.
  package static func install(configuration: String?) async throws -> [String] {
    let words = [Host.executable] + (configuration.map { ["--config", $0] } ?? [])
    guard isStartable, words.allSatisfy({ $0 == $0.printableLine }) else {
      throw SetupFault.unstartablePath
    }
    for (path, file, quote) in files {
      let command = words.map { needsQuotes($0) ? quote($0) : $0 }.joined(separator: " ")
      try Files.write(
        Array(file.text.replacing("@CKBELL@", with: command).utf8), to: path, permissions: 0o644)
    }
    try Applications.makeDefault(entryAt: entryPath, for: scheme)
    await tellSession()
    return files.map(\.path)
  }

  /// Returns the paths removed. The configuration and the history stay.
  package static func uninstall() async throws -> [String] {
    let present = ([unitLink] + files.map(\.path)).filter(Files.exists)
    if present.contains(entryPath) { Applications.forgetDefault(for: scheme) }
    try present.forEach(Files.remove)
    await tellSession()
    return present
  }

  /// Without a session, or without systemd, the files are found at the next login.
  private static func tellSession() async {
    Files.touch(Host.dataHome + "/icons/hicolor")
    guard let bus = try? Bus.session() else { return }
    _ = try? await bus.call(.daemon, "ReloadConfig")
    await ServiceManager.reload(on: bus)
  }

  private static func needsQuotes(_ word: String) -> Bool {
    !word.allSatisfy { $0.isASCII && ($0.isLetter || $0.isNumber) || "/-._~".contains($0) }
  }

  /// Escaped twice: once as an argument, and once as a key file's string.
  private nonisolated static func quotedForDesktop(_ word: String) -> String {
    "\""
      + word.replacingScalars {
        ["\"": #"\\""#, "`": #"\\`"#, "$": #"\\$"#, "\\": #"\\\\"#, "%": "%%"][$0]
      } + "\""
  }

  private nonisolated static func quotedForBus(_ word: String) -> String {
    "'" + word.replacingScalars { ["'": #"'"'"'"#, "\\": #"\\"#][$0] } + "'"
  }

  private nonisolated static func quotedForSystemd(_ word: String) -> String {
    "\"" + word.replacingScalars { ["\"": #"\""#, "\\": #"\\"#, "%": "%%"][$0] } + "\""
  }
}
