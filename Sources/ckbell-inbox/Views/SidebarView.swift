import CAdwaita
import Platform
import Rendering
import WindowModel

/// Unread, All, and each account with its subscriptions.
@MainLoop
final class SidebarView: View {
  let widget: Widget
  let header: PaneHeader = PaneHeader(start: [Command.subscribe.button(icon: "list-add-symbolic")])
  private let model: InboxModel
  private let browse = Widget(gtk_button_get_type()).set("action-name", Command.browse.action)
    .named(Command.browse.title)
    .set(
      "child",
      object: .row(spacing: 10, [.icon("system-search-symbolic"), .line(Command.browse.title)])
    ).styled("flat browse")
  private let rows = KeyedViews<Place, EntryView>(in: Widget(gtk_list_box_get_type()))

  init(model: InboxModel) {
    self.model = model
    let list = rows.widget.styled("navigation-sidebar").named(localized("Places"))
    widget = Widget.column([
      header.widget, Widget.scroller(.column([list, browse])).set("vexpand", true),
    ]).set(
      "width-request", 210)
    list.makeOneTabStop()
    // GTK's own click is dropped if the button stays down for 400 ms, so each row takes its own.
    list.set("activate-on-single-click", false)
    list.receive("row-activated") { [rows] argument in
      guard
        let entry = model.sidebar.first(where: {
          rows[$0.place]?.widget.identity == argument.object?.identity
        })
      else { return }
      model.navigator.go(to: entry.place)
    }
  }

  func draw() {
    let entries = model.sidebar
    for (entry, view) in zip(entries, rows.show(entries.map(\.place), make: makeRow)) {
      view.draw(entry)
    }
    // The arrow keys move the highlight, and Return chooses.
    if !rows.widget.holdsFocus { rows.widget.selectListRow(rows[model.list.place]?.widget) }
    browse.shown(!model.browsableAccounts.isEmpty)
    header.draw(.sidebar, among: model.navigator.panes.visible)
  }

  private func makeRow(for place: Place) -> EntryView {
    let view = EntryView(place)
    view.widget.set("focus-on-click", false).onClick(button: 1) { [model] in
      model.navigator.go(to: place)
    }
    return view
  }

  func focus() { (rows[model.list.place] ?? rows[.unread])?.widget.focus() }
}

@MainLoop
private struct EntryView: View {
  let widget: Widget
  private let count = Widget.line().set("ellipsize", false).styled("count caption").centered()
  private let health = Widget.icon()

  init(_ place: Place) {
    let icon: String? =
      switch place {
      case .unread: "mail-unread-symbolic"
      case .all, .summary: "view-list-symbolic"
      case .drafts: "document-edit-symbolic"
      case .browse: "folder-open-symbolic"
      case .account: nil
      case .subscription: "preferences-system-notifications-symbolic"
      }
    let title = Widget.line(place.title).widening()
    widget = Widget.row(
      spacing: 10, [Widget.icon(icon ?? "").shown(icon != nil), title, count, health]
    ).inListRow().styled("account", icon == nil)
  }

  func draw(_ entry: SidebarEntry) {
    widget.named(entry.spokenName)
    count.show(entry.unread > 0 ? String(entry.unread) : "")
    let isFault = entry.health?.isFault == true
    health.set("icon-name", entry.health?.icon ?? "").set("tooltip-text", entry.tooltip).shown(
      entry.health != nil)
    health.styled("warning", isFault).styled("dim-label", !isFault)
  }
}
