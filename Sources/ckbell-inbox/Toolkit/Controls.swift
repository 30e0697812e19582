import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// The widgets that the views are made of.
extension Widget {
  static func column(spacing: Int = 0, _ children: [Widget] = []) -> Widget {
    row(spacing: spacing, children).set("orientation", GTK_ORIENTATION_VERTICAL)
  }

  static func row(spacing: Int = 0, _ children: [Widget] = []) -> Widget {
    let box = Widget(gtk_box_get_type()).set("spacing", spacing)
    children.forEach(box.append)
    return box
  }

  /// Of a box.
  func append(_ child: Widget) { gtk_box_append(cast(), child.cast()) }

  static func separator() -> Widget { Widget(gtk_separator_get_type()) }

  /// One line, cut where there is no room.
  static func line(_ text: String = "") -> Widget {
    let label = Widget(gtk_label_get_type()).set("label", text).set(
      "ellipsize", PANGO_ELLIPSIZE_END)
    gtk_label_set_xalign(label.cast(), 0)
    return label
  }

  static func paragraph(_ text: String = "") -> Widget {
    let label = line().set("ellipsize", PANGO_ELLIPSIZE_NONE).wrapping().set("label", text)
    // A hyphen drawn into an address would read as part of it.
    let attributes = pango_attr_list_new()
    pango_attr_list_insert(attributes, pango_attr_insert_hyphens_new(0))
    gtk_label_set_attributes(label.cast(), attributes)
    pango_attr_list_unref(attributes)
    return label
  }

  /// Its least width spares Pango from trying a line for each letter, which takes seconds in a long text.
  static func paragraph(_ markup: Markup) -> Widget {
    paragraph().set("width-chars", 20).set("use-markup", true).set("label", markup)
  }

  static func icon(_ name: String = "") -> Widget {
    Widget(gtk_image_get_type()).set("icon-name", name).set(
      "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION)
  }

  static func button(_ label: String = "", _ body: @escaping @MainLoop () -> Void) -> Widget {
    Widget(gtk_button_get_type()).set("label", label).on("clicked", body)
  }

  /// For a label of any length.
  static func button(wrapping label: String, _ body: @escaping @MainLoop () -> Void) -> Widget {
    Widget(gtk_button_get_type()).set("child", object: paragraph(label)).named(label).on(
      "clicked", body)
  }

  static func button(shortening label: String, _ body: @escaping @MainLoop () -> Void) -> Widget {
    let words = line(label).set("max-width-chars", 24).set("halign", GTK_ALIGN_CENTER)
    return Widget(gtk_button_get_type()).set("child", object: words).styled("text-button").named(
      label
    ).on("clicked", body)
  }

  static func button(icon: String, _ name: String, _ body: @escaping @MainLoop () -> Void = {})
    -> Widget
  {
    Widget(gtk_button_get_type()).set("icon-name", icon).set("tooltip-text", name).named(name)
      .centered().on("clicked", body)
  }

  static func menuButton(icon: String, _ name: String, _ menu: Menu) -> Widget {
    let button = Widget(gtk_menu_button_get_type()).set("icon-name", icon).set("tooltip-text", name)
    menu.attach(to: button)
    return button.named(name).centered()
  }

  static func expander(_ label: String, _ child: Widget) -> Widget {
    Widget(gtk_expander_get_type()).set("label", label).named(label).set(
      "child", object: child.set("margin-top", 6))
  }

  /// Lays `child` over this overlay.
  func float(_ child: Widget) -> Widget {
    gtk_overlay_add_overlay(cast(), child.cast())
    return self
  }

  static func overlay(_ child: Widget) -> Widget {
    Widget(gtk_overlay_get_type()).set("child", object: child)
  }

  /// Hands on each day that the user picks, such as `2030-01-02`.
  ///
  /// - Parameters:
  ///   - shown: The day on which it opens.
  ///   - onPick: Also called when turning to another month moves the mark.
  static func dayPicker(
    shown: @escaping @MainLoop () -> (year: Int, month: Int, day: Int)?,
    onPick: @escaping @MainLoop (String) -> Void
  ) -> Widget {
    let calendar = Widget(gtk_calendar_get_type())
    let identity = calendar.identity
    let pick: @MainLoop () -> Void = {
      let date = gtk_calendar_get_date(OpaquePointer(bitPattern: identity))
      let day = g_date_time_format(date, "%F")
      defer {
        g_free(day)
        g_date_time_unref(date)
      }
      day.map { onPick(String(cString: $0)) }
    }
    for signal in ["day-selected", "prev-month", "next-month", "prev-year", "next-year"] {
      calendar.on(signal, pick)
    }
    // No signal tells of a click on the day that is marked already.
    calendar.onClick(button: 1, pick)
    let today = button(localized("Today")) { onPick(SystemClock.wallTime.local("%F")) }
    let popover = Widget(gtk_popover_get_type()).set(
      "child", object: column(spacing: 6, [calendar, today]))
    today.on("clicked") { [identity = popover.identity] in
      gtk_popover_popdown(UnsafeMutablePointer(bitPattern: identity))
    }
    calendar.receive("map") { _ in
      guard let date = shown(), let pointer = UnsafeMutableRawPointer(bitPattern: identity) else {
        return
      }
      // Each step on the way must be a day that exists.
      drawing {
        Widget(retaining: pointer).set("day", 1).set("year", date.year)
          .set("month", date.month - 1).set("day", date.day)
      }
    }
    let name = localized("Pick a Day")
    return Widget(gtk_menu_button_get_type()).set("icon-name", "x-office-calendar-symbolic").set(
      "tooltip-text", name
    )
    .named(name).set(
      "popover", object: popover)
  }

  /// For several lines, where Tab goes on to the next control.
  static func textView(_ buffer: Widget) -> Widget {
    Widget(gtk_text_view_get_type()).set("buffer", object: buffer).set("accepts-tab", false)
      .wrapping("")
  }

  static func toggle(_ name: String) -> Widget {
    Widget(gtk_switch_get_type()).named(name).centered()
  }

  static func scroller(_ child: Widget) -> Widget {
    Widget(gtk_scrolled_window_get_type()).set("hscrollbar-policy", GTK_POLICY_NEVER).set(
      "child", object: child)
  }

  /// A column that scrolls, follows the focus, and stays narrow enough to read.
  static func page(_ children: [Widget]) -> Widget {
    let clamp = Widget(adw_clamp_get_type()).set("maximum-size", 720).set(
      "child", object: column(spacing: 12, children).styled("page"))
    return scroller(
      Widget(gtk_viewport_get_type()).set("scroll-to-focus", true).set(
        "vscroll-policy", GTK_SCROLL_NATURAL
      ).set("child", object: heightForWidth(clamp))
    ).set("vexpand", true)
  }

  static func header(start: [Widget] = [], title: Widget? = nil, end: [Widget] = []) -> Widget {
    let bar = Widget(adw_header_bar_get_type()).set("title-widget", object: title)
    for child in start { adw_header_bar_pack_start(bar.cast(), child.cast()) }
    for child in end.reversed() { adw_header_bar_pack_end(bar.cast(), child.cast()) }
    return bar
  }

  static func statusPage(child: Widget? = nil) -> Widget {
    Widget(adw_status_page_get_type()).set("vexpand", true).set("child", object: child)
  }

  static func boxedList(_ rows: [Widget] = []) -> Widget {
    let list = Widget(gtk_list_box_get_type()).set("selection-mode", GTK_SELECTION_NONE).styled(
      "boxed-list")
    for row in rows { gtk_list_box_append(list.cast(), row.cast()) }
    return list
  }

  /// One of libadwaita's rows, whose title stays text.
  static func preferencesRow(_ type: GType, _ title: String) -> Widget {
    let row = Widget(type).set("use-markup", false).set("title", title)
    row.nameByTooltips()
    return row
  }

  /// libadwaita 1.2 gives the buttons inside its rows no names.
  private func nameByTooltips() {
    if case let tooltip = text("tooltip-text"), !tooltip.isEmpty { named(tooltip) }
    for child in children { child.nameByTooltips() }
  }

  static func switchRow(_ title: String, _ toggle: Widget) -> Widget {
    let row = preferencesRow(adw_action_row_get_type(), title).set(
      "activatable-widget", object: toggle)
    adw_action_row_add_suffix(row.cast(), toggle.cast())
    return row
  }

  /// Escape closes it.
  static func dialog(_ title: String, header: Widget = header(), _ content: Widget) -> Widget {
    let window = Widget(adw_window_get_type()).set("title", title).set("modal", true).set(
      "default-width", 520
    ).set("default-height", 640)
    window.set("content", object: column([header, content]))
    window.onKey("Escape|<Control>w") { [identity = window.identity] in
      Toolkit.windows.first { $0.identity == identity }?.close()
    }
    return window
  }
}
