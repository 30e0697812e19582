import CAdwaita
import Platform

/// Keeps GTK from loading its media module, and GStreamer with it, until something is played.
@MainLoop
enum MediaModule {
  private static let variable = "GTK_EXE_PREFIX"
  /// The folder beside the GTK that is loaded.
  private static let modules: String = {
    let mapped = "/proc/self/map_files"
    let library = Files.names(in: mapped).lazy.compactMap {
      Files.destination(ofLink: mapped + "/" + $0)
    }.first { Files.name(of: $0).hasPrefix("libgtk-4.") }
    return Files.parent(of: library ?? "") + "/gtk-4.0/4.0.0"
  }()
  private static var isPostponed = false

  /// GTK loads every module that it finds as it starts, so it is shown none, and then the others.
  static func postpone(whileStarting start: () -> Bool) -> Bool {
    isPostponed = Host.variable(variable) == nil && Files.exists(modules + "/media")
    guard isPostponed else { return start() }
    g_setenv(variable, "/nonexistent", 1)
    defer {
      g_unsetenv(variable)
      g_io_modules_scan_all_in_directory(modules + "/immodules")
    }
    return start()
  }

  static func load() {
    if isPostponed { g_io_modules_scan_all_in_directory(modules + "/media") }
    isPostponed = false
  }
}
