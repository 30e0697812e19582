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
  private let newRecord = Command.newRecord.button(icon: "list-add-symbolic")
  private let filter = Widget(gtk_button_get_type()).set("label", localized("Filter")).set(
    "action-name", Command.filter.action)
  private let sort = Command.sort.button(icon: "view-sort-descending-symbolic")
  private let chips = ConditionChips()
  private let matching = Widget.line().styled("caption dim-label numeric")
  private let orders = Menu()
  private lazy var ordersPopover: Widget = orders.makePopover(in: widget)
  private let waiting: Widget
  private let notice: NoticeView
  private let rows: RowsView
  private var drawnPlace: Place?

  init(model: InboxModel, contextMenu: Menu, onRemedy: @escaping @MainLoop () -> Void) {
    self.model = model
    let buttons = [
      newRecord, markAll, .menuButton(icon: "view-more-symbolic", localized("List Menu"), menu),
    ]
    header = PaneHeader(title: title, end: buttons) { model.navigator.turn(to: .sidebar) }
    views = Widget.row([changes, records.set("group", object: changes)]).set("homogeneous", true)
      .styled("linked")
    waiting = Widget.button("", model.navigator.showWaitingRows).styled("suggested-action").set(
      "halign", GTK_ALIGN_CENTER
    ).set("valign", GTK_ALIGN_START)
    notice = NoticeView(onRemedy: onRemedy)
    rows = RowsView(model: model, contextMenu: contextMenu)
    // It floats, so that no row moves when it comes.
    let overlay = Widget.overlay(rows.widget).float(waiting.styled("tools"))
    let tools = Widget.column(
      spacing: 6,
      [views, .row(spacing: 6, [search.widening(), filter, sort]), chips.widget, matching]
    ).styled("tools")
    chips.onRemove = {
      model.navigator.narrow(to: Filter(model.list.outlook.predicate).removing($0).text)
    }
    for child in [header.widget, tools, notice.bar, overlay, notice.page] {
      widget.append(child)
    }

    for (button, mode) in [(changes, ListMode.changes), (records, .records)] {
      button.on("toggled") {
        if button.flag("active") { model.navigator.go(to: model.list.place, mode: mode) }
      }
    }
    search.on("search-changed") { [search] in model.navigator.search(for: search.text()) }
    search.onKey("Return|Down", isFirst: true) { model.navigator.moveSelection(by: 1) }
    search.onKey("Escape", isFirst: true) { [self] in
      search.set("text", "")
      model.navigator.search(for: "")
      model.navigator.turn(to: .list)
    }
  }

  func draw() {
    let list = model.list
    header.draw(.list, among: model.navigator.panes.visible)
    title.set("label", list.place.title)
    // Beside the window's own buttons, these would leave no room for the title. The menu has both.
    let hasRoom = model.navigator.panes.visible.count > 1
    markAll.shown(hasRoom && list.mode == .changes && list.place.hasItems)
    newRecord.shown(hasRoom && list.mode == .records)
    drawMenu()
    drawQuestion()
    views.shown(list.place.subscription != nil && (model.offersRecords || list.mode == .records))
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

  private func drawMenu() {
    let list = model.list
    let ofRecords: [Command] = list.mode == .records ? [.notifyMe, .newRecord, .export] : []
    let own: [Command] =
      model.offersRecords
      ? [.editSubscription, .addAction, .unsubscribe] : [.editSubscription, .unsubscribe]
    let actions = model.actionsOfList.map {
      Menu.Entry(
        label: localized("Edit “{action}”…", ["action": $0.label]), action: "win.editAction",
        target: $0.name)
    }
    let groups = [
      ofRecords, [.selectAll, .markAll], [.muteHour, .mute, .unmute],
      list.place.subscription == nil ? [] : own,
    ]
    menu.show(groups.map { $0.map(\.entry) } + [actions])
  }

  private func drawQuestion() {
    let list = model.list
    let isRecords = list.mode == .records
    for button in [filter, sort] { button.shown(isRecords) }
    search.shown(list.place != .drafts)
    let isAscending = list.outlook.sort?.hasPrefix("-") == false
    sort.set(
      "icon-name", isAscending ? "view-sort-ascending-symbolic" : "view-sort-descending-symbolic")
    let conditions = isRecords ? Filter(list.outlook.predicate).conditions : []
    chips.draw(conditions)
    guard !conditions.isEmpty, let some = list.records?.matching, let all = list.records?.total
    else { return matching.show("") }
    matching.show(localized("{some} of {all}", ["some": String(some), "all": String(all)]))
  }

  /// Opens the menu of what the list can be sorted by.
  func offerOrders(by fields: [SchemaField]) {
    let current = model.list.outlook.sortField
    let entry = { (field: String, label: String) in
      Menu.Entry(
        label: field == current ? localized("{field}, Reversed", ["field": label]) : label,
        action: "win.sortBy", target: field)
    }
    orders.show([
      [entry("", localized("Newest First")), entry("creationDate", localized("Created"))],
      fields.grouped(by: \.name).map { entry($0.key, $0.members[0].label) },
    ])
    ordersPopover.popUp(at: sort)
  }

  func focus() { rows.focus() }

  func redrawRows() { rows.redraw() }

  func focusSearch() { search.focus() }
}
