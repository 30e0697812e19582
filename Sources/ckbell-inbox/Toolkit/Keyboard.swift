import CAdwaita
import Platform

/// The focus, and the keys that a widget takes.
extension Widget {
  /// Of a window.
  var focused: Widget? { gtk_window_get_focus(cast()).map { Widget(retaining: $0) } }

  /// Whether the focus is on it or inside it, also while the window is not active.
  var holdsFocus: Bool {
    guard let focused = window?.focused else { return false }
    return focused.raw == raw || gtk_widget_is_ancestor(focused.cast(), cast()) != 0
  }

  var takesText: Bool { shim_is_text(raw) != 0 }

  func focus() { gtk_widget_grab_focus(cast()) }

  /// Keys that go to a hidden widget reach no shortcut, and those that go to none do.
  func clearFocus() { gtk_window_set_focus(cast(), nil) }

  /// Tab passes over whatever else is inside it.
  func makeOneTabStop() {
    for (keys, direction) in [("Tab", GTK_DIR_TAB_FORWARD), ("<Shift>Tab", GTK_DIR_TAB_BACKWARD)] {
      onKey(keys, isFirst: true) { [self] in
        set("can-focus", false)
        shim_move_focus(raw, direction)
        set("can-focus", true)
      }
    }
  }

  /// - Parameters:
  ///   - keys: In GTK's syntax, such as `j|<Alt>Down`.
  ///   - isFirst: The widget with the focus does not get the key.
  func onKey(_ keys: String, isFirst: Bool = false, _ body: @escaping @MainLoop () -> Void) {
    let controller = addController(gtk_shortcut_controller_get_type(), isFirst: isFirst)
    let action = gtk_callback_action_new(
      deliverKey, Unmanaged.passRetained(KeyHandler(body)).toOpaque()
    ) { data in
      data.map { Unmanaged<KeyHandler>.fromOpaque($0).release() }
    }
    gtk_shortcut_controller_add_shortcut(
      controller.cast(), gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys), action))
  }

  /// - Parameter button: 1 for the primary one, 3 for that of a menu.
  func onClick(button: Int, _ body: @escaping @MainLoop () -> Void) {
    addController(gtk_gesture_click_get_type()).set("button", button).on("released", body)
  }

  func onFocusEntering(_ body: @escaping @MainLoop () -> Void) {
    addController(gtk_event_controller_focus_get_type()).on("enter", body)
  }

  private func addController(_ type: GType, isFirst: Bool = false) -> Widget {
    let controller = Widget(type).set(
      "propagation-phase", isFirst ? GTK_PHASE_CAPTURE : GTK_PHASE_BUBBLE)
    gtk_widget_add_controller(cast(), OpaquePointer(g_object_ref(controller.raw)))
    return controller
  }
}

private final class KeyHandler: Sendable {
  let body: @MainLoop () -> Void

  init(_ body: @escaping @MainLoop () -> Void) { self.body = body }
}

private let deliverKey: GtkShortcutFunc = { _, _, data in
  guard let data else { return 0 }
  MainLoop.enter(Unmanaged<KeyHandler>.fromOpaque(data).takeUnretainedValue().body)
  return 1
}
