internal import CGLib
import CloudKitModel

/// The user's default applications and desktop settings.
@MainLoop
package enum Applications {
  /// Opens `url` in its default application, with `environment` added to that one's. It does not
  /// wait for the application.
  package static func open(_ url: String, environment: [String: String] = [:]) async throws {
    let url = url.withoutNUL
    guard let application = Application(opening: url) else {
      let scheme = takeString(g_uri_parse_scheme(url))?.lowercased() ?? "file"
      let type = scheme == "file" ? "text/html" : "x-scheme-handler/" + scheme
      throw PlatformError(
        "no application opens this. Choose one in the desktop's settings, or with: gio mime \(type) NAME.desktop"
      )
    }
    try await application.open(url, environment: environment)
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
