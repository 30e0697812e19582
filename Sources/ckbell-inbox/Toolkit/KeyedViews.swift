import CAdwaita
import Platform

@MainLoop
protocol View {
  var widget: Widget { get }
}

extension Widget: View {
  var widget: Widget { self }
}

/// The children of a box or a list, one for each key. A child lives as long as its key is shown, so it
/// keeps the focus and whatever it has loaded.
@MainLoop
final class KeyedViews<Key: Hashable, Child: View>: View {
  let widget: Widget
  private var keys: [Key] = []
  private var children: [Key: Child] = [:]

  init(in container: Widget = .column(spacing: 12)) { widget = container.shown(false) }

  subscript(key: Key) -> Child? { children[key] }

  /// Returns the children, in the order of the keys.
  @discardableResult
  func show(_ newKeys: [Key], make: (Key) -> Child) -> [Child] {
    if newKeys != keys {
      let old = keys.compactMap { children[$0]?.widget }
      children = Dictionary(newKeys.map { ($0, children[$0] ?? make($0)) }) { first, _ in first }
      keys = newKeys
      widget.replaceChildren(old, with: keys.distinct.compactMap { children[$0]?.widget })
      widget.shown(!keys.isEmpty)
    }
    return keys.compactMap { children[$0] }
  }
}

extension Widget {
  fileprivate func replaceChildren(_ old: [Widget], with new: [Widget]) {
    let after = Set(new.map(\.identity))
    guard isA(gtk_list_box_get_type()) || isA(gtk_flow_box_get_type()) else {
      for child in old where !after.contains(child.identity) && child.parent != nil {
        gtk_box_remove(cast(), child.cast())
      }
      for (previous, child) in zip([nil] + new, new) {
        gtk_widget_insert_after(child.cast(), cast(), previous?.cast())
      }
      return
    }
    // These two cannot move a child, so only a common start stays.
    let kept = zip(old, new).prefix { $0.raw == $1.raw }.count
    for child in old.dropFirst(kept) where child.parent != nil {
      if isA(gtk_list_box_get_type()) {
        gtk_list_box_remove(cast(), child.cast())
      } else {
        gtk_flow_box_remove(cast(), child.cast())
      }
    }
    for child in new.dropFirst(kept) {
      if isA(gtk_list_box_get_type()) {
        gtk_list_box_append(cast(), child.cast())
      } else {
        gtk_flow_box_append(cast(), child.cast())
      }
    }
  }

  private func isA(_ type: GType) -> Bool { g_type_check_instance_is_a(cast(), type) != 0 }

  /// Its children, which ``flowing()`` has wrapped, go on as many lines as they need.
  static func flow() -> Widget {
    let box = Widget(gtk_flow_box_get_type()).set("selection-mode", GTK_SELECTION_NONE).set(
      "max-children-per-line", 30)
    return box.set("row-spacing", 6).set("column-spacing", 6).styled("buttons")
  }

  func flowing() -> Widget {
    Widget(gtk_flow_box_child_get_type()).set("child", object: set("halign", GTK_ALIGN_START)).set(
      "focusable", false)
  }

  func inListRow() -> Widget { Widget(gtk_list_box_row_get_type()).set("child", object: self) }
}
