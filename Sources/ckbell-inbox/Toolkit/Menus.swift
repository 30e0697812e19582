import CAdwaita
import CloudKitModel
import Platform

/// A menu's model, which several buttons can share.
@MainLoop
final class Menu {
  struct Entry: Equatable {
    let label: String
    let action: String
    /// The text that the action is handed.
    var target: String?
  }

  let model: Widget = Widget(g_menu_get_type())
  private var sections: [[Entry]] = []

  init(_ sections: [[Entry]] = []) { show(sections) }

  func show(_ sections: [[Entry]]) {
    guard sections != self.sections else { return }
    self.sections = sections
    g_menu_remove_all(model.cast())
    for entries in sections where !entries.isEmpty {
      let section = Widget(g_menu_get_type())
      for entry in entries {
        shim_menu_append(
          section.raw, entry.label.printableLine.withoutMnemonic, entry.action, entry.target)
      }
      g_menu_append_section(model.cast(), nil, section.cast())
    }
  }

  /// The button's popover is built when it is first opened, which shortens the window's start.
  func attach(to button: Widget) {
    gtk_menu_button_set_create_popup_func(
      button.cast(),
      { button, model in
        guard gtk_menu_button_get_popover(button) == nil else { return }
        gtk_menu_button_set_menu_model(button, model?.assumingMemoryBound(to: GMenuModel.self))
      }, g_object_ref(model.raw), g_object_unref)
  }

  /// The popover for a context menu, which `box` holds.
  func makePopover(in box: Widget) -> Widget {
    let popover = Widget(gtk_popover_menu_get_type()).set("menu-model", object: model).set(
      "has-arrow", false)
    gtk_widget_set_parent(popover.cast(), box.cast())
    return popover
  }
}

extension Widget {
  func popUp(at target: Widget) {
    var bounds = graphene_rect_t()
    guard gtk_widget_compute_bounds(target.cast(), gtk_widget_get_parent(cast()), &bounds) != 0
    else { return }
    var area = GdkRectangle(
      x: Int32(bounds.origin.x), y: Int32(bounds.origin.y), width: Int32(bounds.size.width),
      height: Int32(bounds.size.height))
    gtk_popover_set_pointing_to(cast(), &area)
    gtk_popover_popup(cast())
  }

  func openMenu() { gtk_menu_button_popup(cast()) }
}

/// The actions that a window's menus and buttons name.
@MainLoop
struct Actions {
  private let group = Widget(g_simple_action_group_get_type())

  init(prefix: String, of window: Widget) {
    gtk_widget_insert_action_group(window.cast(), prefix, group.cast())
  }

  func add(_ name: String, takesText: Bool = false, _ body: @escaping @MainLoop (String) -> Void) {
    let action = Widget(taking: shim_action_new(name, takesText ? 1 : 0))
    action.receive("activate") { body($0.text) }
    g_action_map_add_action(group.cast(), action.cast())
  }

  func enable(_ name: String, _ isEnabled: Bool) {
    g_simple_action_set_enabled(g_action_map_lookup_action(group.cast(), name), isEnabled ? 1 : 0)
  }
}
