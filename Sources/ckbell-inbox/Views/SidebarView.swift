import Platform
import WindowModel

/// Unread, All, and each account with its subscriptions.
@MainLoop
final class SidebarView {
  var onChoose: @MainLoop (Place) -> Void = { _ in }

  private let list: Widget
  private var places: [Place] = []
  private var layouts: [Layout] = []

  init(list: Widget) {
    self.list = list
    list.receive("row-activated") { [self] argument in
      let index = layouts.firstIndex { $0["row"].identity == argument.object?.identity }
      if let index { onChoose(places[index]) }
    }
    show(SidebarEntry.all(in: .null), selecting: .unread)
  }

  /// Rows are made anew only when the places change, so that they keep the focus.
  func show(_ entries: [SidebarEntry], selecting place: Place) {
    if entries.map(\.place) != places {
      places = entries.map(\.place)
      layouts = entries.map { _ in Layout(PackageResources.place_ui) }
      list.setListRows(layouts.map { $0["row"] })
      select(place)
    }
    for (entry, layout) in zip(entries, layouts) { fill(layout, with: entry) }
  }

  func select(_ place: Place) {
    list.selectListRow(places.firstIndex(of: place).map { layouts[$0]["row"] })
  }

  private func fill(_ layout: Layout, with entry: SidebarEntry) {
    let icon: String? =
      switch entry.place {
      case .unread: "mail-unread"
      case .all, .summary: "view-list"
      case .account: nil
      case .subscription: "preferences-system-notifications"
      }
    layout["row"].setStyle("account", icon == nil)
    layout["row"].setSpokenName(entry.spokenName)
    show(icon, in: layout["icon"])
    layout["title"].show(entry.place.title)
    layout["count"].show(entry.unread > 0 ? String(entry.unread) : "")
    show(entry.health.map(Self.icon(for:)), in: layout["health"])
    let isFault = [.offline, .blocked, .signedOut].contains(entry.health)
    layout["health"].setStyle("warning", isFault)
    layout["health"].setStyle("dim-label", !isFault)
    layout["health"].set("tooltip-text", entry.tooltip)
  }

  private func show(_ icon: String?, in image: Widget) {
    image.set("visible", icon != nil)
    if let icon { image.set("icon-name", icon + "-symbolic") }
  }

  private static func icon(for health: SidebarEntry.Health) -> String {
    switch health {
    case .connected: "object-select"
    case .polling: "view-refresh"
    case .starting: "content-loading"
    case .offline: "network-offline"
    case .blocked, .signedOut: "dialog-warning"
    case .muted: "notifications-disabled"
    }
  }
}
