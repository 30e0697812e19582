import AgentAPI
import CAdwaita
import CloudKitModel
import Configuration
import Platform
import Rendering
import WindowModel

/// The window: draws the model in its panes, and connects the model to the agent.
@MainLoop
final class MainWindow {
  let agent: AgentClient
  let model: InboxModel
  let accounts: Accounts
  let window: Widget = Widget(adw_window_get_type()).set("title", "ckbell").set(
    "width-request", 360
  ).set("height-request", 360)
  let actions: Actions
  let toasts: Toasts
  private(set) lazy var record: RecordPane = RecordPane(
    model: model, menu: recordMenu, onAddRelated: addRecord(by:), onContinue: continueRecord)
  private(set) lazy var list: ListPane = ListPane(model: model, contextMenu: recordMenu) { [self] in
    applyRemedy()
  }
  var preferences: PreferencesView?

  private let locations: Locations
  private let sidebar: SidebarView
  private let welcome = WelcomePage()
  private let recordMenu = Menu()
  private let overlay = Widget(adw_toast_overlay_get_type())
  private let separators = [Widget.separator(), .separator()]
  /// It scrolls nothing. It lets the window be narrower than the panes, and says how wide that is.
  private let inbox = Widget(gtk_scrolled_window_get_type()).set(
    "hscrollbar-policy", GTK_POLICY_EXTERNAL
  ).set("vscrollbar-policy", GTK_POLICY_NEVER)
  private var memory: WindowMemory
  private var needsDrawing = false
  private var isQuitting = false
  private var isAttached = false

  init(agent: AgentClient, locations: Locations) {
    self.agent = agent
    self.locations = locations
    memory = WindowMemory(locations: locations)
    model = InboxModel(agent: agent, drafts: Drafts(locations: locations), clock: SystemClock())
    accounts = Accounts(
      model: model, commands: CommandRunner(configuration: locations.configuration))
    actions = Actions(prefix: "win", of: window)
    toasts = Toasts(overlay: overlay, model: model)
    sidebar = SidebarView(model: model)
    model.navigator.outlooks = memory.outlooks
    inbox.set("vexpand", true).set("focusable", false).set(
      "child",
      object: .row([sidebar.widget, separators[0], list.widget, separators[1], record.widget]))
    window.set("content", object: overlay.set("child", object: .column([inbox, welcome.widget])))
    window.set("default-width", memory.width).set("default-height", memory.height).set(
      "maximized", memory.isMaximized)
    // A toast would take this key before the window does.
    inbox.onKey("Escape") { [self] in
      model.navigator.goBack(from: focusedPane ?? model.navigator.panes.current)
    }
    model.navigator.resize(to: memory.width)
    connectModel()
    addCommands()
  }

  private func connectModel() {
    model.views.onChange = { [self] in
      if !needsDrawing { MainLoop.post(draw) }
      needsDrawing = true
    }
    model.views.onEffect = { [self] in carryOut($0) }
    model.views.confirm = { await $0.ask(over: Toolkit.frontWindow) != nil }
    model.views.makeActivationToken = { [window] in window.makeActivationToken() }
    let room = inbox.horizontalAdjustment
    room.receive("changed") { [model] _ in
      MainLoop.post { if room.pageSize > 0 { model.navigator.resize(to: room.pageSize) } }
    }
    window.receive("close-request", stops: true) { [self] _ in quit() }
    Toolkit.onActivityChange { [self] in
      // Going from the window to its dialog leaves a moment in which neither is active.
      if Toolkit.windows.contains(where: { $0.flag("is-active") }) { return reportFocus() }
      _ = SystemClock().schedule(after: .milliseconds(100), reportFocus)
    }
  }

  func start(with request: WindowRequest) async {
    _ = agent.listen(model.handle)
    _ = agent.bus.watchOwner(of: agent.object.name) { [self] owner in
      // Only the user's own agent comes back. The demo's does not, so its window closes.
      guard owner != nil else {
        return agent.object.name == Locations.applicationID
          ? model.agentLeft() : quit(mayReturn: false)
      }
      isAttached = false
      model.agentAppeared()
      reportFocus()
    }
    let isRunning = await agent.bus.owner(of: agent.object.name) != nil
    if isRunning { await model.fetchStatus() }
    if request.item == nil, request.summary == nil {
      let isKnown =
        !isRunning || memory.place.source != nil
        || model.sidebar.contains { $0.place == memory.place }
      await (isKnown ? model.navigator.go(to: memory.place) : model.navigator.go(to: .unread)).value
    }
    await show(request)
    if !isRunning { accounts.startAgent() }
  }

  func show(_ request: WindowRequest) async {
    isQuitting = false
    if let id = request.item {
      await model.navigator.reveal(id)
    } else if let summary = request.summary {
      await model.navigator.go(to: .summary(summary)).value
    }
    needsDrawing = true
    draw()
    window.present(activationToken: request.activationToken)
    if request.item != nil || request.summary != nil || window.focused?.takesText != true {
      model.navigator.turn(to: model.navigator.panes.visible.contains(.list) ? .list : .record)
    }
    if let name = request.action, let id = request.item {
      await model.actions.choose(actionNamed: name, of: id)
    }
  }

  /// Exits once its writes are done, its commands have ended, and its last calls have reached the agent.
  ///
  /// - Parameter mayReturn: Otherwise the session is ending.
  func quit(mayReturn: Bool = true) {
    remember()
    isQuitting = true
    window.shown(false)
    spawn { [self] in
      // A write that fails brings the window back, to say so.
      guard await model.writes.finishAll() || !mayReturn else { return window.present() }
      guard isQuitting || !mayReturn else { return }
      if let question = model.saveDraftsForClosing(), mayReturn {
        window.present()
        guard await question.ask(over: window) != nil else { return }
      }
      await model.undo.settleForgetting()?.value
      await CommandRunner.endAll()
      await agent.bus.flush()
      Host.exit(0)
    }
  }

  private func remember() {
    memory.width = window.number("default-width")
    memory.height = window.number("default-height")
    memory.isMaximized = window.flag("maximized")
    memory.place = model.list.place
    memory.outlooks = model.navigator.outlooks
    // Losing this is not worth a message, or keeping the window open for.
    try? memory.save(in: locations)
  }

  /// The agent is in the foreground while the window or one of its dialogs has the focus.
  private func reportFocus() {
    let isActive = Toolkit.windows.contains { $0.flag("is-active") }
    guard isActive != isAttached else { return }
    isAttached = isActive
    agent.post(isActive ? .attach : .detach)
    guard isActive else { return }
    // A day may have passed, which changes the list's headings.
    list.redrawRows()
    model.navigator.checkRecords()
  }

  // MARK: Drawing

  private func draw() {
    guard needsDrawing else { return }
    needsDrawing = false
    if memory.outlooks[model.list.place] ?? Outlook() != model.navigator.outlooks[model.list.place]
      ?? Outlook()
    {
      remember()
    }
    Widget.drawing {
      let isWelcome = model.agentNotice != nil && !accounts.commands.isSetUp
      let visible = model.navigator.panes.visible
      let focused = focusedPane
      welcome.widget.shown(isWelcome)
      inbox.shown(!isWelcome)
      for pane in Pane.allCases {
        view(of: pane).shown(visible.contains(pane)).set("hexpand", pane == visible.last)
      }
      for (separator, pane) in zip(separators, Pane.allCases) {
        separator.shown(visible.dropLast().contains(pane))
      }
      sidebar.draw()
      list.draw()
      record.draw()
      preferences?.draw()
      toasts.move(to: visible.contains(.record) && !isWelcome ? record.toastArea : overlay)
      drawCommands(in: recordMenu)
      if let focused, !visible.contains(focused) { focus(model.navigator.panes.current) }
    }
  }

  private func carryOut(_ effect: ViewLink.Effect) {
    draw()
    switch effect {
    case .toast(let text, let detail, let offersUndo):
      toasts.show(text, detail: detail, offersUndo: offersUndo)
    case .focus(let pane): focus(pane)
    case .focusDraft(let key): record.focus(key)
    case .copy(let text):
      window.copy(text)
      toasts.show(localized("Copied"))
    }
  }

  private func view(of pane: Pane) -> Widget {
    switch pane {
    case .sidebar: sidebar.widget
    case .list: list.widget
    case .record: record.widget
    }
  }

  private func focus(_ pane: Pane) {
    switch pane {
    case .sidebar: sidebar.focus()
    case .list: list.focus()
    case .record: record.focus()
    }
  }

  var focusedPane: Pane? { Pane.allCases.first { view(of: $0).holdsFocus } }

  func openMainMenu() {
    [sidebar.header, list.header, record.header, welcome.header].first(
      where: \.mainMenu.isOnScreen)?.mainMenu.openMenu()
  }
}
