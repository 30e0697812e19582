import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// The list of changes or records, with its search and its notice.
@MainLoop
final class ListPane: View {
  let widget: Widget = Widget.column().set("width-request", 330)
  let header: PaneHeader
  private let model: InboxModel
  private let title = Widget.line().styled("title")
  private let menu = Menu()
  private let markAll = Command.markAll.button(icon: "object-select-symbolic")
  private let changes = Widget(gtk_toggle_button_get_type()).set("label", localized("Changes"))
  private let records = Widget(gtk_toggle_button_get_type())
  private let views: Widget
  private let search = Widget(gtk_search_entry_get_type()).named(Command.search.title).set(
    "placeholder-text", Command.search.title
  ).set("search-delay", 30)
  private let waiting: Widget
  private let notice: NoticeView
  private let rows: RowsView
  private var drawnPlace: Place?

  init(model: InboxModel, contextMenu: Menu, onRemedy: @escaping @MainLoop () -> Void) {
    self.model = model
    let buttons = [
      markAll, .menuButton(icon: "view-more-symbolic", localized("List Menu"), menu),
    ]
    header = PaneHeader(title: title, end: buttons) { model.turn(to: .sidebar) }
    views = Widget.row([changes, records.set("group", object: changes)]).set("homogeneous", true)
      .styled("linked")
    waiting = Widget.button("", model.showWaitingRows).styled("suggested-action").set(
      "halign", GTK_ALIGN_CENTER
    ).set("valign", GTK_ALIGN_START)
    notice = NoticeView(onRemedy: onRemedy)
    rows = RowsView(model: model, contextMenu: contextMenu)
    // It floats, so that no row moves when it comes.
    let overlay = Widget(gtk_overlay_get_type()).set("child", object: rows.widget)
    gtk_overlay_add_overlay(overlay.cast(), waiting.styled("tools").cast())
    let tools = Widget.column(spacing: 6, [views, search]).styled("tools")
    for child in [header.widget, tools, notice.bar, overlay, notice.page] {
      widget.append(child)
    }

    for (button, mode) in [(changes, ListMode.changes), (records, .records)] {
      button.on("toggled") {
        if button.flag("active") { model.go(to: model.list.place, mode: mode) }
      }
    }
    search.on("search-changed") { [search] in model.search(for: search.text()) }
    search.onKey("Return|Down", isFirst: true) { model.moveSelection(by: 1) }
    search.onKey("Escape", isFirst: true) { [self] in
      search.set("text", "")
      model.search(for: "")
      model.turn(to: .list)
    }
  }

  func draw() {
    let list = model.list
    header.draw(.list, among: model.panes.visible)
    title.set("label", list.place.title)
    // Beside the window's own buttons, it would leave no room for the title.
    markAll.shown(model.panes.visible.count > 1)
    let own: [Command] =
      model.offersRecords
      ? [.editSubscription, .addAction, .unsubscribe] : [.editSubscription, .unsubscribe]
    menu.show(
      [[.markAll], [.muteHour, .mute, .unmute], list.place.subscription == nil ? [] : own].map {
        $0.map(\.entry)
      })
    views.shown(model.offersRecords || list.mode == .records)
    (list.mode == .records ? records : changes).set("active", true)
    records.set(
      "label",
      list.records?.total.map { localized("Records {number}", ["number": String($0)]) }
        ?? localized("Records"))
    if list.place != drawnPlace || !search.holdsFocus && search.text().trimmed != list.search {
      search.set("text", list.search)
    }
    drawnPlace = list.place
    let count = list.rows.waiting.count
    waiting.show(count == 0 ? "" : localized("{count} New", plural: "{count} New", count: count))
    notice.draw(model.notice, hasRows: !list.rows.all.isEmpty)
    rows.draw()
  }

  func focus() { rows.focus() }

  func redrawRows() { rows.redraw() }

  func focusSearch() { search.focus() }
}
