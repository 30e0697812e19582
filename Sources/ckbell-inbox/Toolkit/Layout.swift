import CAdwaita
import Platform

/// The objects of one GtkBuilder file.
@MainLoop
struct Layout {
  private let builder: Widget

  init(_ file: [UInt8]) {
    builder = Widget(
      taking: .init(gtk_builder_new_from_string(String(decoding: file, as: UTF8.self), -1)))
  }

  subscript(id: String) -> Widget {
    guard let object = gtk_builder_get_object(builder.cast(), id) else {
      preconditionFailure("the layout has no object \(id)")
    }
    return Widget(retaining: object)
  }
}

/// The actions that a window's menus, buttons and shortcuts name.
@MainLoop
struct Actions {
  private let group = Widget(taking: g_simple_action_group_new())

  init(prefix: String, of window: Widget) {
    gtk_widget_insert_action_group(window.cast(), prefix, group.cast())
  }

  func add(_ name: String, _ body: @escaping @MainLoop () -> Void) {
    add(name, takesText: false) { _ in body() }
  }

  func add(_ name: String, takesText: Bool, _ body: @escaping @MainLoop (String) -> Void) {
    let action = Widget(taking: shim_action_new(name, takesText ? 1 : 0))
    action.receive("activate") { body($0.text) }
    g_action_map_add_action(group.cast(), action.cast())
  }

  func enable(_ name: String, _ isEnabled: Bool) {
    g_simple_action_set_enabled(g_action_map_lookup_action(group.cast(), name), isEnabled ? 1 : 0)
  }
}
