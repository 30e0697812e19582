internal import CGLib
import CloudKitModel

/// The user's default applications and desktop settings.
@MainLoop
package enum Applications {
  /// Opens `url` in its default application, with `environment` added to that one's. It does not
  /// wait for the application.
  package static func open(_ url: String, environment: [String: String] = [:]) async throws {
    let url = url.withoutNUL
    if let application = Application(opening: url) {
      return try await application.open(url, environment: environment)
    }
    guard Host.program(named: "xdg-open") != nil else {
      throw PlatformError("no application opens this. Choose one in the default applications")
    }
    // Outside the large desktops, only xdg-open may know a browser.
    let opener = try Subprocess(["xdg-open", url], environment: environment)
    opener.moveToScope()
    // There it lives as long as the browser does, so only an early end can be a failure to open.
    let outcome = try? await SystemClock().withDeadline(.seconds(1)) { try await opener.wait() }
    if let outcome, outcome != .exited(0) {
      throw PlatformError(
        "no application opens this: xdg-open \(outcome). Choose one in the default applications")
    }
  }

  /// Reads a desktop entry; `nil` when it is invalid or its program is missing.
  package static func isEnabled(entryAt path: String) -> Bool? {
    guard let entry = g_desktop_app_info_new_from_filename(path).map({ Object(taking: $0) }) else {
      return nil
    }
    let gnomeSwitch = takeString(
      g_desktop_app_info_get_string(entry.opaque, "X-GNOME-Autostart-enabled"))
    return g_desktop_app_info_get_is_hidden(entry.opaque) == 0 && gnomeSwitch != "false"
  }

  /// Makes the desktop entry at `path` the user's default for a MIME type.
  package static func makeDefault(entryAt path: String, for type: String) throws {
    guard let entry = g_desktop_app_info_new_from_filename(path).map({ Object(taking: $0) }) else {
      throw PlatformError(
        "the desktop cannot start what \(path) names. Move ckbell to a plainer path")
    }
    try checked { g_app_info_set_as_default_for_type(entry.opaque, type, $0) }
  }

  package static func forgetDefault(for type: String) { g_app_info_reset_type_associations(type) }

  /// A GSettings value; `nil` when its schema is not installed.
  package static func setting(_ key: String, schema name: String, path: String? = nil) -> Variant? {
    guard let source = g_settings_schema_source_get_default(),
      let schema = g_settings_schema_source_lookup(source, name, 1)
    else { return nil }
    defer { g_settings_schema_unref(schema) }
    guard g_settings_schema_has_key(schema, key) != 0 else { return nil }
    let settings = Object(taking: g_settings_new_full(schema, nil, path))
    let value = g_settings_get_value(settings.cast(), key)
    defer { g_variant_unref(value) }
    return Variant(value)
  }
}
