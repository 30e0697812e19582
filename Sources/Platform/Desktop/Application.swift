internal import CGLib
import CloudKitModel

/// An installed application, as its desktop entry describes it.
@MainLoop
package struct Application {
  private let entry: Object

  /// The user's default for a MIME type.
  package init?(defaultFor type: String) {
    guard let found = g_app_info_get_default_for_type(type, 0) else { return nil }
    entry = Object(taking: found)
  }

  /// The user's default for a URL's scheme, or for the type of a local file.
  init?(opening url: String) {
    let file = Object(taking: g_file_new_for_uri(url))
    let scheme = takeString(g_uri_parse_scheme(url))?.lowercased() ?? "file"
    let found =
      scheme == "file"
      ? g_file_query_default_handler(file.opaque, nil, nil)
      : g_app_info_get_default_for_uri_scheme(scheme)
    guard let found else { return nil }
    entry = Object(taking: found)
  }

  /// The entry's file name.
  package var id: String { g_app_info_get_id(entry.opaque).map { String(cString: $0) } ?? "" }

  package var command: String {
    g_app_info_get_commandline(entry.opaque).map { String(cString: $0) } ?? ""
  }

  /// The name by which portals know a Snap or a Flatpak; `nil` for any other application.
  package var sandboxID: String? {
    value("X-Flatpak") ?? value("X-SnapInstanceName").map { "snap." + $0 }
  }

  private var name: String { id.hasSuffix(".desktop") ? String(id.dropLast(".desktop".count)) : id }

  private func value(_ key: String) -> String? {
    takeString(g_desktop_app_info_get_string(entry.opaque, key))?.nonEmpty
  }

  /// The URL at which this application can read a local file.
  package func url(ofFile path: String) async throws -> String {
    guard let sandboxID else { return Files.url(of: path) }
    do {
      return Files.url(of: try await DocumentPortal.share(path, with: sandboxID))
    } catch {
      throw PlatformError(
        "\(id) runs in a sandbox, and could not be given \(path): \(error). Check that xdg-desktop-portal is installed"
      )
    }
  }

  func open(_ url: String, environment: [String: String]) async throws {
    var url = url
    if sandboxID != nil, let path = takeString(g_filename_from_uri(url, nil, nil)) {
      url = try await self.url(ofFile: path)
    }
    let isService =
      g_desktop_app_info_get_boolean(entry.opaque, "DBusActivatable") != 0
      && g_dbus_is_name(name) != 0
    if isService {
      try await activate(with: url, token: environment["XDG_ACTIVATION_TOKEN"])
    } else {
      try start(with: url, environment: environment)
    }
  }

  /// GIO would leave the token out for an entry that lacks `StartupNotify=true`.
  private func activate(with url: String, token: String?) async throws {
    let path = "/" + name.replacingScalars { [".": "/", "-": "_"][$0] }
    let platform: [String: Variant] =
      token.map { ["activation-token": .string($0), "desktop-startup-id": .string($0)] } ?? [:]
    try await Bus.session().call(
      BusObject(name, path: path, interface: "org.freedesktop.Application"), "Open",
      [.array(type: "s", [.string(url)]), .dictionary(platform)], starting: true)
  }

  private func start(with url: String, environment: [String: String]) throws {
    let context = Object(taking: g_app_launch_context_new())
    for name in Subprocess.privateVariables { g_app_launch_context_unsetenv(context.cast(), name) }
    for (name, value) in environment {
      g_app_launch_context_setenv(context.cast(), name, value.withoutNUL)
    }
    let process = try checked { shim_launch_detached(entry.opaque, url, context.cast(), $0) }
    if process > 0 { ServiceManager.moveToScope(process, application: name) }
  }
}
