import CAdwaita
import Configuration
import Platform
import Rendering
import WindowModel

@MainLoop
enum Toolkit {
  struct Failure: Error, CustomStringConvertible {
    static let noDisplay: Failure = Failure(
      description: "there is no display. Run this inside a desktop session")

    let description: String
  }

  /// Text and still pictures need no GPU, whose drivers would cost most of the memory. GTK loads them
  /// whatever the renderer is, unless OpenGL is switched off. What the user has set comes first.
  private static let variablesWithoutGPU: [String: String] = {
    guard Host.variable("GSK_RENDERER") == nil else { return [:] }
    let (name, value) =
      gtk_get_minor_version() < 16 ? ("GDK_DEBUG", "gl-disable") : ("GDK_DISABLE", "gl")
    return ["GSK_RENDERER": "cairo", name: value].filter { Host.variable($0.key) == nil }
  }()

  static func start(styleSheet: [UInt8]) throws {
    // Desktops group a window under the launcher entry of this name.
    g_set_prgname(Locations.applicationID)
    g_set_application_name("ckbell")
    for (name, value) in variablesWithoutGPU { g_setenv(name, value, 1) }
    guard MediaModule.postpone(whileStarting: { gtk_init_check() != 0 }) else {
      throw Failure.noDisplay
    }
    adw_init()
    Widget(retaining: .init(gtk_settings_get_default())).set("gtk-label-select-on-focus", false)
    gtk_window_set_default_icon_name(Locations.applicationID)
    let styles = Widget(taking: gtk_css_provider_new())
    gtk_css_provider_load_from_data(styles.cast(), String(decoding: styleSheet, as: UTF8.self), -1)
    gtk_style_context_add_provider_for_display(
      gdk_display_get_default(), styles.cast(), guint(GTK_STYLE_PROVIDER_PRIORITY_APPLICATION))
  }

  /// A program that runs from its build folder has no icon of its own.
  static var applicationIcon: String {
    let theme = gtk_icon_theme_get_for_display(gdk_display_get_default())
    return gtk_icon_theme_has_icon(theme, Locations.applicationID) != 0
      ? Locations.applicationID : "preferences-system-notifications-symbolic"
  }

  static var windows: [Widget] {
    let list = gtk_window_get_toplevels()
    return (0..<g_list_model_get_n_items(list)).map {
      Widget(taking: g_list_model_get_item(list, $0))
    }
  }

  /// The main window, or the dialog that is over it.
  static var frontWindow: Widget { windows.last(where: \.isOnScreen) ?? windows[0] }

  /// Calls `body` when any window, a dialog too, gains or loses the focus.
  static func onActivityChange(_ body: @escaping @MainLoop () -> Void) {
    var known: Set<Int> = []
    func watch() {
      for window in windows where !known.contains(window.identity) {
        window.receive("notify::is-active") { _ in body() }
      }
      known = Set(windows.map(\.identity))
    }
    Widget(retaining: .init(gtk_window_get_toplevels())).receive("items-changed") { _ in watch() }
    watch()
  }

  /// Keeps the choice of renderer from the programs that the window starts. Call it once the window
  /// is shown, by when GTK has read the variables.
  static func finishStart() { for name in variablesWithoutGPU.keys { g_unsetenv(name) } }
}

/// What windows, toasts and dialogs can do beyond their properties.
extension Widget {
  func present(activationToken token: String? = nil) {
    if let token { gtk_window_set_startup_id(cast(), token) }
    gtk_window_present(cast())
  }

  /// Shows this dialog, no wider than its parent.
  func present(over parent: Widget) {
    set("transient-for", object: parent)
    let room = Int(gtk_widget_get_width(parent.cast()))
    if room > 0, number("default-width") > room { set("default-width", room) }
    present()
  }

  func close() { gtk_window_close(cast()) }

  /// Closes it without asking it first.
  func destroy() { gtk_window_destroy(cast()) }

  func copy(_ text: String) { gdk_clipboard_set_text(gtk_widget_get_clipboard(cast()), text) }

  /// Lets the program that a button starts take the focus. X11 needs none.
  func makeActivationToken() -> String? {
    guard shim_is_wayland() != 0, let token = shim_activation_token(raw) else { return nil }
    defer { g_free(token) }
    return String(cString: token)
  }

  /// Opens `url` in its default application.
  func launch(_ url: String) async throws {
    try await Applications.open(
      url, environment: makeActivationToken().map { ["XDG_ACTIVATION_TOKEN": $0] } ?? [:])
  }

  /// Shows a toast in this overlay, and returns it.
  func addToast(_ text: String, button: (label: String, action: String)? = nil) -> Widget {
    let toast = Widget(taking: .init(adw_toast_new(Markup(literal: text).source)))
    if let button {
      toast.set("button-label", button.label)
      toast.set("action-name", button.action)
      // The default of 5 s is too short to reach the button by keyboard or with a screen reader.
      adw_toast_set_timeout(toast.cast(), 30)
    }
    adw_toast_overlay_add_toast(cast(), OpaquePointer(g_object_ref(toast.raw)))
    return toast
  }

  func dismissToast() { adw_toast_dismiss(cast()) }

  func addResponse(
    _ id: String, label: String, appearance: AdwResponseAppearance = ADW_RESPONSE_DEFAULT
  ) {
    adw_message_dialog_add_response(cast(), id, label.withoutMnemonic)
    adw_message_dialog_set_response_appearance(cast(), id, appearance)
  }

  /// Asks over this window where to save a file, or without a `name` which to open; `nil` if the user cancels.
  func choosePath(suggesting name: String? = nil) async -> String? {
    let dialog = Widget(
      taking: name == nil
        ? shim_file_dialog_new(raw, localized("Choose a File"), GTK_FILE_CHOOSER_ACTION_OPEN)
        : shim_file_dialog_new(raw, localized("Save File"), GTK_FILE_CHOOSER_ACTION_SAVE))
    dialog.set("modal", true)
    if let name { gtk_file_chooser_set_current_name(dialog.cast(), name) }
    var response = 0
    let answered = Wakeup()
    dialog.receive("response") {
      response = $0.number
      answered.ring()
    }
    gtk_native_dialog_show(dialog.cast())
    await answered.wait()
    guard response == Int(GTK_RESPONSE_ACCEPT.rawValue),
      let file = gtk_file_chooser_get_file(dialog.cast())
    else { return nil }
    let path = g_file_get_path(file)
    defer {
      g_free(path)
      g_object_unref(.init(file))
    }
    return path.map { String(cString: $0) }
  }
}

/// Copies on the pictures' thread, so that a large file does not stall the window.
@MainLoop
func copyFile(_ path: String, to destination: String) async throws {
  try await Pictures.worker.run {
    guard let failure = shim_copy_file(path, destination) else { return }
    defer { g_free(failure) }
    throw Toolkit.Failure(description: String(cString: failure))
  }
}
