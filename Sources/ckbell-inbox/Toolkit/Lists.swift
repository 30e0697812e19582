import CAdwaita
import CloudKitModel
import Platform

/// What lists and their models can do beyond their properties.
extension Widget {
  func selectListRow(_ row: Widget?) { gtk_list_box_select_row(cast(), row?.cast()) }

  // MARK: String lists

  var itemCount: Int { Int(g_list_model_get_n_items(cast())) }

  func splice(at position: Int, removing count: Int, adding strings: [String]) {
    let copies = strings.map { g_strdup($0) }
    defer { for copy in copies { g_free(copy) } }
    gtk_string_list_splice(
      cast(), guint(position), guint(count), copies.map { UnsafePointer($0) } + [nil])
  }

  func setStrings(_ strings: [String]) {
    splice(at: 0, removing: itemCount, adding: strings.map(\.printableLine))
  }

  // MARK: List views

  var selectedPositions: [Int] {
    let selection = gtk_selection_model_get_selection(cast())
    defer { gtk_bitset_unref(selection) }
    return (0..<gtk_bitset_get_size(selection)).map {
      Int(gtk_bitset_get_nth(selection, guint($0)))
    }
  }

  func select(positions: [Int]) {
    guard positions.count < itemCount else {
      gtk_selection_model_select_all(cast())
      return
    }
    gtk_selection_model_unselect_all(cast())
    for position in positions { gtk_selection_model_select_item(cast(), guint(position), 0) }
  }

  /// As a click does, so that Shift extends the selection from here.
  func select(position: Int) { shim_select(raw, guint(position)) }

  func scroll(toPosition position: Int) { shim_scroll_to(raw, guint(position)) }

  // MARK: Adjustments

  /// Of a scrolled window.
  var verticalAdjustment: Widget { Widget(retaining: gtk_scrolled_window_get_vadjustment(cast())) }
  var horizontalAdjustment: Widget {
    Widget(retaining: gtk_scrolled_window_get_hadjustment(cast()))
  }
  var pageSize: Int { Int(gtk_adjustment_get_page_size(cast())) }
  var isAtTop: Bool { gtk_adjustment_get_value(cast()) < 1 }

  /// Whether less than half a screen is left below what is shown.
  var isNearEnd: Bool {
    let page = gtk_adjustment_get_page_size(cast())
    return page > 0
      && gtk_adjustment_get_value(cast()) + 1.5 * page >= gtk_adjustment_get_upper(cast())
  }

  /// Of a widget on a page, once GTK has laid that out.
  func scrollIntoView() {
    _ = SystemClock().schedule(after: .milliseconds(80)) { [self] in
      var bounds = graphene_rect_t()
      guard
        let viewport = gtk_widget_get_ancestor(cast(), gtk_viewport_get_type()).map(
          OpaquePointer.init),
        gtk_widget_compute_bounds(cast(), gtk_viewport_get_child(viewport), &bounds) != 0
      else { return }
      let top = Double(bounds.origin.y)
      gtk_adjustment_clamp_page(
        gtk_scrollable_get_vadjustment(viewport), top - 12, top + Double(bounds.size.height) + 12)
    }
  }

  func measureAgain() { gtk_widget_queue_resize(cast()) }

  func scrollToEnd() { gtk_adjustment_set_value(cast(), gtk_adjustment_get_upper(cast())) }

  func scrollToTop() { gtk_adjustment_set_value(cast(), 0) }
}
