internal import CGLib
internal import CGnuTLS
internal import CSQLite
internal import CSoup

extension Host {
  package static var operatingSystem: String { takeString(g_get_os_info("PRETTY_NAME")) ?? "Linux" }

  /// The versions that this process runs with.
  package static var libraries: [String] {
    [
      "GLib \(glib_major_version).\(glib_minor_version).\(glib_micro_version)",
      "libsoup \(soup_get_major_version()).\(soup_get_minor_version()).\(soup_get_micro_version())",
      "GnuTLS " + String(cString: gnutls_check_version(nil)),
      "SQLite " + String(cString: sqlite3_libversion()),
    ]
  }
}
