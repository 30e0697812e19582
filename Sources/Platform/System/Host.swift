internal import CGLib
import CloudKitModel
import Glibc

/// This process and its surroundings.
package enum Host {
  package static var home: String { String(cString: g_get_home_dir()) }
  package static var configHome: String { String(cString: g_get_user_config_dir()) }
  package static var stateHome: String { String(cString: g_get_user_state_dir()) }
  package static var cacheHome: String { String(cString: g_get_user_cache_dir()) }
  package static var dataHome: String { String(cString: g_get_user_data_dir()) }

  static let folderVariables = [
    "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME",
  ]

  /// The user's directory first.
  package static var dataDirectories: [String] {
    [dataHome] + strings(in: g_get_system_data_dirs())
  }
  package static var configDirectories: [String] {
    [configHome] + strings(in: g_get_system_config_dirs())
  }

  /// The running binary. After an upgrade this is the path of its successor.
  package static var executable: String {
    let path = takeString(g_file_read_link("/proc/self/exe", nil)) ?? "ckbell"
    return path.hasSuffix(" (deleted)") ? String(path.dropLast(" (deleted)".count)) : path
  }

  /// The user's languages, best first, such as `de_AT` and `de`.
  package static var languages: [String] { strings(in: g_get_language_names()) }

  /// A variable of the environment, unless it is empty.
  package static func variable(_ name: String) -> String? {
    getenv(name).flatMap { String(cString: $0).nonEmpty }
  }

  /// The variables that another process started with; `nil` when they cannot be read.
  package static func environment(ofProcess id: UInt32) -> [String: String]? {
    (try? Files.read("/proc/\(id)/environ")).map { bytes in
      variables(in: bytes.split(separator: 0).map { String(decoding: $0, as: UTF8.self) })
    }
  }

  static func variables(in assignments: [String]) -> [String: String] {
    Dictionary(assignments.compactMap { $0.halves(around: "=") }.map { ($0.before, $0.after) }) {
      $1
    }
  }

  /// Tells this computer from others, without giving its machine id away. `nil` when it has none,
  /// as in many containers.
  package static let computerID: String? = {
    let ids = ["/etc/machine-id", "/var/lib/dbus/machine-id"].compactMap {
      String(decoding: (try? Files.read($0, atMost: 64)) ?? [], as: UTF8.self).trimmed.nonEmpty
    }
    return ids.first.map { fingerprint("ckbell " + $0) }
  }()

  /// Reads a variable that is meant for this process alone, and hides it from children.
  package static func takeVariable(_ name: String) -> String? {
    defer { unsetenv(name) }
    return variable(name)
  }

  /// The path of an executable, searched for as a shell would.
  package static func program(named name: String) -> String? {
    takeString(g_find_program_in_path(name))
  }

  /// Cleans the environment, adopts the user's date formats, and turns a closed pipe or a size limit
  /// into an error. It must come before any other use of GLib, which reads its variables once.
  package static func prepare() {
    SnapEnvironment.leave()
    // The XDG specification says to ignore a relative path, which GLib does not.
    for name in folderVariables where variable(name)?.hasPrefix("/") == false { unsetenv(name) }
    setlocale(LC_TIME, "")
    setlocale(LC_CTYPE, "")
    setlocale(LC_COLLATE, "")
    signal(SIGPIPE, SIG_IGN)
    signal(SIGXFSZ, SIG_IGN)
    // Only local files are opened, so GIO need not start gvfs to find that out.
    let choice = variable("GIO_USE_VFS")
    setenv("GIO_USE_VFS", "local", 1)
    g_vfs_get_default()
    if let choice { setenv("GIO_USE_VFS", choice, 1) } else { unsetenv("GIO_USE_VFS") }
  }

  /// Returns freed memory to the system.
  package static func trimMemory() { malloc_trim(0) }

  package static func exit(_ status: Int32) -> Never { Glibc.exit(status) }

  /// Calls `body` on SIGTERM, SIGINT and SIGHUP.
  @MainLoop
  package static func onTermination(_ body: @escaping @MainLoop () -> Void) {
    for number in [SIGTERM, SIGINT, SIGHUP] {
      _ = attach(g_unix_signal_source_new(number), repeats: true, body)
    }
  }

}
