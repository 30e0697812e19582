import CAdwaita
import CloudKitModel
import Platform

/// What boxes, lists and their models can do beyond their properties.
extension Widget {
  func setBoxChildren(_ children: [Widget]) {
    while let child = gtk_widget_get_first_child(cast()) { gtk_box_remove(cast(), child) }
    for child in children { gtk_box_append(cast(), child.cast()) }
    set("visible", !children.isEmpty)
  }

  func setFlowChildren(_ children: [Widget]) {
    while let child = gtk_widget_get_first_child(cast()) { gtk_flow_box_remove(cast(), child) }
    for child in children {
      gtk_flow_box_insert(cast(), child.cast(), -1)
      child.parent?.set("focusable", false)
    }
    set("visible", !children.isEmpty)
  }

  func setListRows(_ rows: [Widget]) {
    while let child = gtk_widget_get_first_child(cast()) { gtk_list_box_remove(cast(), child) }
    for row in rows { gtk_list_box_append(cast(), row.cast()) }
    set("visible", !rows.isEmpty)
  }

  /// Hides the stack's other pages too, which GTK 4.8 would still offer to a screen reader.
  func showPage(_ name: String) {
    let wanted = gtk_stack_get_child_by_name(cast(), name)
    gtk_widget_set_visible(wanted, 1)
    set("visible-child-name", name)
    var child = gtk_widget_get_first_child(cast())
    while let page = child {
      if page != wanted { gtk_widget_set_visible(page, 0) }
      child = gtk_widget_get_next_sibling(page)
    }
  }

  func selectListRow(_ row: Widget?) { gtk_list_box_select_row(cast(), row?.cast()) }

  /// Fills a menu with entries that hand their own text to `action`.
  func setMenuEntries(_ entries: [String], action: String) {
    g_menu_remove_all(cast())
    for entry in entries.map(\.printableLine) {
      shim_menu_append(raw, entry.withoutMnemonic, action, entry)
    }
  }

  // MARK: String lists

  var itemCount: Int { Int(g_list_model_get_n_items(cast())) }

  func splice(at position: Int, removing count: Int, adding strings: [String]) {
    let copies = strings.map { g_strdup($0.printableLine) }
    defer { for copy in copies { g_free(copy) } }
    gtk_string_list_splice(
      cast(), guint(position), guint(count), copies.map { UnsafePointer($0) } + [nil])
  }

  func setStrings(_ strings: [String]) { splice(at: 0, removing: itemCount, adding: strings) }

  // MARK: List views

  var selectedPositions: [Int] {
    let selection = gtk_selection_model_get_selection(cast())
    defer { gtk_bitset_unref(selection) }
    return (0..<gtk_bitset_get_size(selection)).map {
      Int(gtk_bitset_get_nth(selection, guint($0)))
    }
  }

  func unselectAll() { gtk_selection_model_unselect_all(cast()) }

  /// As a click does, so that Shift extends the selection from here.
  func select(position: Int) { shim_select(raw, guint(position)) }

  func scroll(toPosition position: Int) { shim_scroll_to(raw, guint(position)) }

  // MARK: Adjustments

  var isAtTop: Bool { gtk_adjustment_get_value(cast()) < 1 }

  /// Whether less than half a screen is left below what is shown.
  var isNearEnd: Bool {
    let page = gtk_adjustment_get_page_size(cast())
    return page > 0
      && gtk_adjustment_get_value(cast()) + 1.5 * page >= gtk_adjustment_get_upper(cast())
  }

  func scrollToTop() { gtk_adjustment_set_value(cast(), 0) }
}
