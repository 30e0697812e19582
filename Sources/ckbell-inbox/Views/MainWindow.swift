import CloudKitModel
import Configuration
import Platform
import WindowModel

/// The window: makes its panes, and keeps them in step with the agent and with each other.
@MainLoop
final class MainWindow {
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
  /// The form that is open over the window.
  var form: AnyObject?
  var signingIn: Task<Void, Never>?
  /// What Mark All as Read marked last.
  var markedTogether: [String] = []

  private let layout = Layout(PackageResources.window_ui)
  private let sidebar: SidebarView
  private let statusWanted = Alarm()
  private var absence = Notice.connecting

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
    list.onActivate = { [self] in turn(to: "record") }
    record.onChange = { [self] in showFolding() }
    layout["panes"].on("notify::folded") { [self] in
      showFolding()
      // The leaflet folds in the midst of a layout, having measured the header bars as they were.
      spawn { [self] in layout["panes"].layOutAgain() }
    }
    window.on("notify::is-active") { [self] in tellFocus() }
    window.on("close-request") { [self] in
      spawn { [self] in
        await agent.bus.flush()
        Host.exit(0)
      }
    }
    showFolding()
  }

  func start(with request: WindowRequest) async {
    followAgent()
    let isRunning = await agent.bus.owner(of: agent.object.name) != nil
    if isRunning { await readStatus() }
    // The agent has marked a clicked item as read.
    await go(to: request.summary.map(Place.summary) ?? (request.item == nil ? .unread : .all)).value
    turn(to: "list")
    await show(request)
    if !isRunning { startAgent() }
  }

  func show(_ request: WindowRequest) async {
    window.present(activationToken: request.activationToken)
    if let id = request.item {
      record.show(id, row: list.row(id), performing: request.action)
      turn(to: "record")
      await list.reveal(id)
      sidebar.select(list.place)
    } else {
      let place = request.summary.map(Place.summary) ?? .unread
      if place != list.place { await go(to: place).value }
      turn(to: "list")
    }
    list.focus()
  }

  // MARK: Moving about

  var isFolded: Bool { layout["panes"].flag("folded") }

  @discardableResult
  func go(to place: Place) -> Task<Void, Never> {
    sidebar.select(place)
    record.clear(selected: 0)
    turn(to: "list")
    return list.load(place)
  }

  func goBack() {
    if record.goBack() || !isFolded { return }
    turn(to: layout["panes"].text("visible-child-name") == "record" ? "list" : "sidebar")
  }

  func turn(to pane: String) {
    layout["panes"].set("visible-child-name", pane)
    if isFolded, pane == "list" { list.focus() }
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
      // Another agent than the user's own, such as the demo's, does not come back.
      if owner == nil, object.name != Locations.applicationID { Host.exit(0) }
      absence = owner == nil ? .noAgent(reason: nil) : .connecting
      statusWanted.ring()
      guard owner != nil else { return }
      list.reload(keepingSelection: true)
      record.refresh()
      tellFocus()
    }
    spawn { [self] in
      while true {
        await statusWanted.wait()
        await readStatus()
        await SystemClock().sleep(for: .milliseconds(100))
      }
    }
  }

  private func handle(_ signal: BusMessage) {
    switch signal.member {
    case "Item": list.fetchNewest()
    case "ItemsChanged":
      let (ids, state) = (Set(signal[0].elements.compactMap(\.string)), signal[1].string ?? "")
      list.change(ids, to: state)
      if record.itemID.map(ids.contains) == true, state != "read", state != "unread" {
        record.refresh()
      }
    case "ItemsReset":
      list.reload(keepingSelection: false)
      record.refresh()
    default: statusWanted.ring()
    }
  }

  private func readStatus() async {
    status = try? await agent.call("Status")
    if let path = status?["configuration"].string { commands = Commands(configuration: path) }
    if let status { sidebar.show(SidebarEntry.all(in: status), selecting: list.place) }
    showState()
  }

  /// The focus is the app's foreground. Without an agent there is nobody to tell.
  private func tellFocus() {
    _ = agent.bus.send(agent.object, window.flag("is-active") ? "Attach" : "Detach")
    list.redraw()
  }

  func startAgent() {
    absence = .connecting
    showState()
    guard commands.isSetUp else { return }
    spawn { [self] in
      do { try await commands.run("start") } catch { absence = .noAgent(reason: "\(error)") }
      statusWanted.ring()
    }
  }

  private func showState() {
    layout["stages"].showPage(status != nil || commands.isSetUp ? "inbox" : "welcome")
    if list.isEmpty {
      notices.showInPlaceOfRows(
        status.map { Notice.inPlaceOfRows(in: list.place, search: list.search, status: $0) }
          ?? absence)
    } else {
      notices.showAboveRows(status == nil ? absence : status.flatMap(Notice.aboveRows))
    }
    for name in ["edit", "unsubscribe"] { actions.enable(name, list.place.subscription != nil) }
  }
}
