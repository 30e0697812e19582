import AgentAPI
import CloudKitModel
import Configuration
import Platform
import WindowModel

/// The window: makes its panes, and keeps them in step with the agent and with each other.
@MainLoop
final class MainWindow {
  /// A narrow window shows one of these at a time.
  enum Pane: String {
    case sidebar, list, record
  }

  let agent: AgentConnection
  let window: Widget
  let actions: Actions
  let toasts: Toasts
  let list: ListPane
  let record: RecordPane
  let notices: NoticeView
  private(set) var commands: Commands
  /// `nil` while no agent answers.
  private(set) var status: JSON?
  /// Keeps alive the form that was opened last, whose widgets refer to it only weakly.
  var form: AnyObject?
  /// The sign-in that waits for the browser.
  var signingIn: Task<Void, Never>?
  /// The items that Mark All as Read marked last.
  var idsToUndo: [String] = []

  private let layout = Layout(PackageResources.window_ui)
  private let sidebar: SidebarView
  private let statusWanted = Alarm()
  /// Says why there is no status, while there is none.
  private var noticeWithoutStatus = Notice.connecting

  init(agent: AgentConnection, commands: Commands) {
    (self.agent, self.commands) = (agent, commands)
    window = layout["window"]
    actions = Actions(prefix: "win", of: window)
    toasts = Toasts(overlay: layout["toasts"])
    let listLayout = Layout(PackageResources.list_ui)
    list = ListPane(layout: listLayout, agent: agent, toasts: toasts)
    notices = NoticeView(layout: listLayout)
    record = RecordPane(agent: agent, window: window, toasts: toasts)
    sidebar = SidebarView(list: layout["places"])
    layout["listPane"].set("child", object: listLayout["pane"])
    layout["recordPane"].set("child", object: record.pane)
    connectPanes()
    addTriageActions()
    addSettingsActions()
  }

  private func connectPanes() {
    sidebar.onChoose = { [self] in go(to: $0) }
    list.onChange = { [self] in showState() }
    list.onSelect = { [self] in selectionChanged(to: $0) }
    list.onActivate = { [self] in turn(to: .record) }
    record.onChange = { [self] in showFolding() }
    layout["panes"].on("notify::folded") { [self] in
      showFolding()
      // The leaflet folds during a layout pass, after it has measured the header bars. Their
      // buttons have just changed, so they need measuring again.
      spawn { [self] in layout["panes"].layOutAgain() }
    }
    window.on("notify::is-active") { [self] in
      reportFocus()
      // A day may have passed, which changes how the rows give their times.
      list.redraw()
    }
    window.on("close-request") { [self] in quit() }
    showFolding()
  }

  func start(with request: WindowRequest) async {
    followAgent()
    let isRunning = await agent.bus.owner(of: agent.object.name) != nil
    if isRunning { await readStatus() }
    // The agent has marked a clicked item as read, so Unread would not list it.
    let usualPlace: Place = request.item == nil ? .unread : .all
    await go(to: request.summary.map(Place.summary) ?? usualPlace).value
    await show(request)
    if !isRunning { startAgent() }
  }

  func show(_ request: WindowRequest) async {
    window.present(activationToken: request.activationToken)
    if let id = request.item {
      record.show(id, row: list.row(id), performing: request.action)
      turn(to: .record)
      await list.reveal(id)
      sidebar.select(list.place)
    } else {
      let place = request.summary.map(Place.summary) ?? .unread
      if place != list.place { await go(to: place).value }
      turn(to: .list)
    }
    list.focus()
  }

  /// Exits once the calls that are on their way have reached the bus.
  func quit() {
    spawn { [self] in
      await agent.bus.flush()
      Host.exit(0)
    }
  }

  // MARK: Moving about

  var isFolded: Bool { layout["panes"].flag("folded") }

  @discardableResult
  func go(to place: Place) -> Task<Void, Never> {
    sidebar.select(place)
    record.clear(selected: 0)
    turn(to: .list)
    return list.load(place)
  }

  func goBack() {
    if record.goBack() || !isFolded { return }
    let current = Pane(rawValue: layout["panes"].text("visible-child-name"))
    turn(to: current == .record ? .list : .sidebar)
  }

  func turn(to pane: Pane) {
    layout["panes"].set("visible-child-name", pane.rawValue)
    if isFolded, pane == .list { list.focus() }
  }

  private func selectionChanged(to rows: [ItemRow]) {
    guard rows.count == 1, let row = rows.first else { return record.clear(selected: rows.count) }
    guard row.id != record.itemID else { return }
    record.show(row.id, row: row)
    if row.isUnread { toasts.attempt { [self] in try await agent.mark([row.id], asRead: true) } }
  }

  private func showFolding() {
    list.setFolded(isFolded)
    record.setFolded(isFolded)
  }

  // MARK: Following the agent

  private func followAgent() {
    let (bus, object) = (agent.bus, agent.object)
    _ = bus.subscribe(sender: object.name, interface: object.interface) { [self] in handle($0) }
    _ = bus.watchOwner(of: object.name) { [self] owner in
      // Only the user's own agent comes back. The demo's does not, so its window closes.
      if owner == nil, object.name != Locations.applicationID { Host.exit(0) }
      noticeWithoutStatus = owner == nil ? .noAgent(reason: nil) : .connecting
      statusWanted.ring()
      guard owner != nil else { return }
      list.reload(keepingSelection: true)
      record.refresh()
      reportFocus()
    }
    spawn { [self] in
      while true {
        await statusWanted.wait()
        await readStatus()
        // A burst of signals costs at most ten calls a second.
        await SystemClock().sleep(for: .milliseconds(100))
      }
    }
  }

  private func handle(_ signal: BusMessage) {
    switch signal.member {
    case "Item": list.fetchNewest()
    case "ItemsChanged":
      guard let state = signal[1].string.flatMap(ItemState.init(rawValue:)) else { return }
      itemsChanged(Set(signal[0].elements.compactMap(\.string)), to: state)
    case "ItemsReset":
      list.reload(keepingSelection: false)
      record.refresh()
    default: statusWanted.ring()
    }
  }

  private func itemsChanged(_ ids: Set<String>, to state: ItemState) {
    list.change(ids, to: state)
    let isOnlyMarked = state == .read || state == .unread
    if let shown = record.itemID, ids.contains(shown), !isOnlyMarked { record.refresh() }
  }

  private func readStatus() async {
    do {
      status = try await agent.call("Status")
    } catch let error as BusError where error.meansNoAgent {
      // The watch on the agent's name has set the notice.
      status = nil
    } catch {
      status = nil
      noticeWithoutStatus = .noStatus(reason: "\(error)")
    }
    if let path = status?["configuration"].string { commands = Commands(configuration: path) }
    if let status { sidebar.show(SidebarEntry.all(in: status), selecting: list.place) }
    showState()
  }

  /// The agent is in the foreground while the window has the focus.
  private func reportFocus() {
    _ = agent.bus.send(agent.object, window.flag("is-active") ? "Attach" : "Detach")
  }

  func startAgent() {
    noticeWithoutStatus = .connecting
    showState()
    guard commands.isSetUp else { return }
    spawn { [self] in
      do { try await commands.run("start") } catch {
        noticeWithoutStatus = .noAgent(reason: "\(error)")
      }
      statusWanted.ring()
    }
  }

  private func showState() {
    layout["stages"].showPage(status != nil || commands.isSetUp ? "inbox" : "welcome")
    if list.isEmpty {
      let notice = status.map {
        Notice.inPlaceOfRows(in: list.place, search: list.search, status: $0)
      }
      notices.showInPlaceOfRows(notice ?? noticeWithoutStatus)
    } else if let status {
      notices.showAboveRows(Notice.aboveRows(in: list.place, status: status))
    } else {
      notices.showAboveRows(noticeWithoutStatus)
    }
    for name in ["edit", "unsubscribe"] { actions.enable(name, list.place.subscription != nil) }
  }
}
