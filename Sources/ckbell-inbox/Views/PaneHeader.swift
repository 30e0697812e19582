import Platform
import WindowModel

/// A pane's header bar. The first visible one has the main menu, and the outer ones the window's buttons.
@MainLoop
struct PaneHeader: View {
  private static let menu = Menu(
    [
      [Command.subscribe, .browse, .addAccount, .refresh], [.doctor, .log],
      [.preferences, .shortcuts, .about],
    ].map { $0.map(\.entry) })

  let widget: Widget
  let mainMenu: Widget = .menuButton(icon: "open-menu-symbolic", Command.mainMenu.title, menu)
  private let back: Widget

  init(
    title: Widget? = nil, start: [Widget] = [], end: [Widget] = [],
    onBack: @escaping @MainLoop () -> Void = {}
  ) {
    back = Widget.button(icon: "go-previous-symbolic", Command.back.title, onBack).shown(false)
    widget = .header(start: [back] + start, title: title, end: end + [mainMenu])
  }

  /// - Parameter leadsBack: There is something to go back to inside the pane.
  func draw(_ pane: Pane, among visible: [Pane], leadsBack: Bool = false) {
    let isFirst = visible.first == pane
    back.shown(leadsBack || isFirst && pane != .sidebar)
    mainMenu.shown(isFirst)
    widget.set("show-start-title-buttons", isFirst).set(
      "show-end-title-buttons", visible.last == pane)
  }
}
