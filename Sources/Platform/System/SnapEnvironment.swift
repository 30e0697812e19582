import CloudKitModel
import Glibc

/// What a Snap's terminal, such as VS Code's, leaves in the environment of the programs that it starts.
///
/// libnotify and libsecret would take ckbell for that Snap and go through portals, where no click
/// comes back and no sign-in is found. And the XDG directories would be the Snap's own.
enum SnapEnvironment {
  /// libnotify also looks at the cgroup, so unsetting variables is not enough for it.
  static let libnotifySwitch = "NOTIFY_IGNORE_PORTAL"

  static func leave() {
    setenv(libnotifySwitch, "1", 1)
    let folders = ["SNAP", "SNAP_USER_DATA", "SNAP_USER_COMMON"].compactMap(Host.variable)
    for name in Host.folderVariables + ["GIO_MODULE_DIR", "GSETTINGS_SCHEMA_DIR"] {
      guard let path = Host.variable(name) else { continue }
      if folders.contains(where: { path.hasPrefix($0 + "/") }) { unsetenv(name) }
    }
    for name in ["SNAP", "SNAP_NAME", "SNAP_INSTANCE_NAME"] { unsetenv(name) }
  }
}
