import CAdwaita
import CloudKitModel
import Platform
import Rendering
import WindowModel

/// The list's rows. GTK recycles their widgets, and the model decides which are selected.
@MainLoop
final class RowsView: View {
  /// In pixels, at the usual size of text.
  private static let rowHeight = 62

  let widget: Widget

  private let model: InboxModel
  /// An empty string for each row, since GTK needs only their number.
  private let places = Widget(gtk_string_list_get_type())
  private let selection: Widget
  private let list: Widget
  private let scroller: Widget
  private let contextMenu: Menu
  private lazy var popover: Widget = contextMenu.makePopover(in: widget).on("closed") { [self] in
    // The chosen action may have put the focus into the reply box.
    MainLoop.post { [self] in if widget.window?.focused?.takesText != true { focus() } }
  }
  private let thumbnails: Thumbnails
  /// By the identity of GTK's list item.
  private var views: [Int: RowView] = [:]
  /// What GTK has been told of.
  private var rows: [ListRow] = []
  private var generation = 0
  private var drafts: Set<String> = []

  init(model: InboxModel, contextMenu: Menu) {
    self.model = model
    self.contextMenu = contextMenu
    let factory = Widget(gtk_signal_list_item_factory_get_type())
    selection = Widget(gtk_multi_selection_get_type()).set("model", object: places)
    list = Widget(gtk_list_view_get_type()).set("model", object: selection).styled(
      "items navigation-sidebar"
    ).named(localized("Items"))
    scroller = Widget.scroller(list).set("vexpand", true).set("focusable", false)
    widget = .column([scroller])
    thumbnails = Thumbnails(fetch: model.picture(of:))
    thumbnails.wanted = { [self] in
      views.values.sorted { $0.isOnScreen && !$1.isOnScreen }.compactMap(\.id)
    }
    thumbnails.onLoad = { [self] id in views.values.filter { $0.id == id }.forEach(fill) }
    factory.receive("setup") { [self] in $0.object.map(setUp) }
    factory.receive("bind") { [self] in $0.object.flatMap { views[$0.identity] }.map(fill) }
    factory.receive("unbind") { [self] in $0.object.map { views[$0.identity]?.id = nil } }
    factory.receive("teardown") { [self] in $0.object.map { views[$0.identity] = nil } }
    list.set("factory", object: factory)
    followUser()
  }

  private func followUser() {
    selection.on("selection-changed") { [self] in
      model.selection.select(Set(selection.selectedPositions.map { rows[$0].id }))
    }
    list.on("activate", model.navigator.enterRecord)
    list.onKey("Return|KP_Enter", isFirst: true, model.navigator.enterRecord)
    list.onKey("<Control>a", isFirst: true, model.navigator.selectAll)
    list.onKey("Down", isFirst: true) { [model] in model.navigator.moveSelection(by: 1) }
    list.onKey("Up", isFirst: true) { [model] in model.navigator.moveSelection(by: -1) }
    list.onKey("Menu|<Shift>F10", isFirst: true) { [self] in
      view(of: model.selection.ids.first).map { popover.popUp(at: $0.item) }
    }
    list.makeOneTabStop()
    list.onFocusEntering { [self] in
      // GTK would enter at an end of the list.
      MainLoop.post { [self] in
        if list.holdsFocus, !views.values.contains(where: { $0.isFocused && $0.isSelected }),
          !model.list.rows.selection.isEmpty
        {
          focus()
        }
      }
    }
    let adjustment = scroller.verticalAdjustment
    for signal in ["changed", "value-changed"] {
      adjustment.receive(signal) { [model] _ in
        model.list.room = adjustment.isAtTop ? adjustment.pageSize / Self.rowHeight - 1 : 0
        if adjustment.isNearEnd { model.list.loadOlder() }
      }
    }
  }

  private func setUp(_ listItem: Widget) {
    let view = RowView(in: listItem)
    views[listItem.identity] = view
    view.item.onClick(button: 1) { [model] in
      // GTK selects the row only after this handler has returned.
      MainLoop.post {
        if model.list.rows.selection.count == 1, !model.navigator.panes.visible.contains(.record) {
          model.navigator.enterRecord()
        }
      }
    }
    view.item.onClick(button: 3) { [self, unowned view] in
      guard let id = view.id else { return }
      if !model.list.rows.selection.contains(id) { model.selection.select([id]) }
      popover.popUp(at: view.item)
    }
  }

  private func fill(_ view: RowView) {
    guard case let position = view.position, rows.indices.contains(position) else { return }
    let row = rows[position]
    let now = SystemClock.wallTime
    let day = row.day(at: now)
    let isByTime = model.list.mode == .changes || model.list.outlook.sort == nil
    let startsDay = position == 0 || rows[position - 1].day(at: now) != day
    view.draw(
      row, day: isByTime && startsDay ? day : "",
      time: isByTime ? row.changedAt?.timeOfDay ?? "" : day,
      hasDraft: model.writes.drafts.exists(forRecord: row.recordKey),
      thumbnail: thumbnails[row.id])
  }

  /// Tells GTK only of the rows that came or went, so that the rest keep their place.
  func draw() {
    let current = model.list.rows
    let wasAtTop = scroller.verticalAdjustment.isAtTop
    let isNewList = generation != model.list.generation
    let hadFocus = list.holdsFocus
    let splices = rows == current.all ? nil : Splice.all(from: rows.map(\.id), to: current.ids)
    // GTK would move the focus of a row that goes to the next control.
    if hadFocus, splices != nil, current.selection.isEmpty { widget.window?.clearFocus() }
    rows = current.all
    generation = model.list.generation
    for splice in splices ?? [] {
      places.splice(
        at: splice.position, removing: splice.removed, adding: splice.added.map { _ in "" })
    }
    if splices != nil || model.writes.drafts.stems != drafts { redraw() }
    drafts = model.writes.drafts.stems
    // Comparing long lists leaves much of the heap free.
    if splices?.isEmpty == false, rows.count > 1000 { MainLoop.post(Host.trimMemory) }
    let positions =
      current.selection.isEmpty
      ? [] : rows.indices.filter { current.selection.contains(rows[$0].id) }
    if positions != selection.selectedPositions {
      if positions.count == 1 {
        list.select(position: positions[0])
      } else {
        selection.select(positions: positions)
      }
    }
    widget.parent?.shown(!rows.isEmpty)
    // GTK ignores a new value for the scroll bar until it has laid the rows out.
    let staysInView = positions.last.map { $0 < model.list.room } ?? true
    if !rows.isEmpty, staysInView, isNewList || wasAtTop && splices != nil {
      list.scroll(toPosition: 0)
    }
    if hadFocus, isNewList || !list.holdsFocus || rows.isEmpty { focus() }
  }

  func redraw() { views.values.filter { $0.id != nil }.forEach(fill) }

  /// With nothing selected the window itself takes the keys, and Down starts at the first row.
  func focus() {
    guard let id = model.selection.ids.first, let position = model.list.rows.position(of: id) else {
      return widget.window?.clearFocus() ?? ()
    }
    list.scroll(toPosition: position)
    view(of: id)?.widget.parent?.focus()
  }

  private func view(of id: String?) -> RowView? {
    views.values.first { $0.id != nil && $0.id == id }
  }
}

/// One row, under its day's heading if it is that day's first.
@MainLoop
private final class RowView {
  /// Of the row that it shows; `nil` while it waits to be reused.
  var id: String?
  let widget: Widget
  let item: Widget
  private let listItem: Widget
  private let heading = Widget.line().styled("day caption-heading dim-label")
  private let critical = Widget.icon("dialog-warning-symbolic").styled("error").set(
    "tooltip-text", localized("Critical"))
  private let draft = Widget.icon("document-edit-symbolic").styled("accent").set(
    "tooltip-text", localized("Draft"))
  private let title = Widget.line().widening()
  private let time = Widget.line().set("ellipsize", false).styled("caption dim-label numeric")
  private let text = Widget.line().widening().styled("dim-label")
  private let subscription = Widget.line().set("max-width-chars", 14).styled("caption dim-label")
  private let thumbnail = Widget.icon().set("pixel-size", 40).set("overflow", GTK_OVERFLOW_HIDDEN)
    .styled("thumbnail").centered()

  init(in listItem: Widget) {
    self.listItem = listItem
    let mark = Widget.row().styled("unread-mark").set("valign", GTK_ALIGN_START)
    let words = Widget.column(
      spacing: 2,
      [.row(spacing: 6, [critical, title, draft, time]), .row(spacing: 6, [text, subscription])])
    item = Widget.row(spacing: 8, [mark, words, thumbnail]).styled("item")
    widget = .column([heading, item])
    listItem.set("child", object: widget)
  }

  var position: Int { listItem.number("position") }
  var isSelected: Bool { listItem.flag("selected") }
  var isFocused: Bool { widget.parent?.holdsFocus == true }
  var isOnScreen: Bool { widget.isOnScreen }

  func draw(
    _ row: ListRow, day: String, time when: String, hasDraft: Bool, thumbnail texture: Widget?
  ) {
    id = row.id
    widget.parent?.named(row.spokenName).describe(
      as: (hasDraft ? localized("Draft") + ", " : "") + row.spokenDetail)
    item.styled("unread", row.isUnread).styled("leaving", row.isLeaving)
    heading.show(day)
    critical.shown(row.isCritical)
    title.set("label", row.title).styled("heading", row.isUnread)
    time.show(when)
    draft.shown(hasDraft)
    text.set("label", row.text)
    subscription.show(row.subscription ?? "")
    thumbnail.set("paintable", object: texture).shown(texture != nil)
  }
}
