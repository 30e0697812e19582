import AgentAPI
import CloudKitModel
import Platform
import Rendering
import Vocabulary
import WindowModel

/// What the window's menus, buttons and keys do.
extension MainWindow {
  func addCommands() {
    for command in Command.allCases {
      actions.add(command.rawValue) { [self] _ in perform(command) }
      // A text entry gets its own keys first, but not the function keys, nor those with Alt.
      for keys in command.keys {
        window.onKey(keys, isFirst: keys.contains("F") || keys.contains("<Alt>")) { [self] in
          press(command)
        }
      }
    }
    actions.add("choose", takesText: true) { [model] name in
      model.offers.target?.offers.first { $0.name == name }.map(model.actions.choose)
    }
    actions.add("sortBy", takesText: true) { [model] in model.navigator.sort(by: $0.nonEmpty) }
    actions.add("editAction", takesText: true) { [self] in edit(action: $0) }
    for number in 1...9 {
      window.onKey("\(number)|KP_\(number)") { [model] in
        model.offers.target?.offers.dropFirst(number - 1).first.map(model.actions.choose)
      }
    }
    // These come here when no control has a use for them, as while a new list has no focused row.
    for (key, step) in [("Down", 1), ("Up", -1)] {
      window.onKey(key) { [self] in
        if focusedPane != .record || model.selection.ids.isEmpty {
          model.navigator.moveSelection(by: step)
        }
      }
    }
  }

  func drawCommands(in menu: Menu) {
    for command in Command.allCases { actions.enable(command.rawValue, isEnabled(command)) }
    let offers = (model.offers.target?.offers ?? []).map {
      Menu.Entry(label: $0.label, action: "win.choose", target: $0.name)
    }
    let groups: [[Command]] = [
      [.markRead, .markUnread, .forget],
      [.openHandler, .addField, .deleteRecord].filter(isEnabled),
    ]
    menu.show([offers] + groups.map { $0.map(\.entry) })
  }

  private func isEnabled(_ command: Command) -> Bool {
    let list = model.list
    let isRunning = model.agentNotice == nil
    return switch command {
    case .markRead: isRunning && list.rows.selected.contains(where: \.isUnread)
    case .markUnread:
      isRunning && list.mode == .changes && list.place.hasItems && !model.selection.ids.isEmpty
        && list.rows.selected.filter(\.isUnread).count < model.selection.ids.count
    case .markAll: isRunning && model.hasUnread
    case .forget:
      isRunning && list.mode == .changes && list.place.hasItems && !list.rows.selection.isEmpty
    case .undo: !model.undo.isEmpty
    case .openHandler: model.record.reply?.hasHandler == true
    case .addField: model.offers.canWrite && model.record.id != nil
    case .deleteRecord: model.offers.canWrite
    case .switchView, .addAction: model.offersRecords && list.place.subscription != nil
    case .browse: isRunning && !model.browsableAccounts.isEmpty
    case .filter, .sort, .export, .notifyMe: isRunning && list.mode == .records
    case .newRecord: isRunning && model.offersRecords
    case .editSubscription, .unsubscribe: list.place.subscription != nil
    case .refresh, .log, .muteHour, .mute: isRunning
    case .unmute: isRunning && model.isMuted
    default: true
    }
  }

  private func press(_ command: Command) {
    // A text with nothing left to undo lets the key pass.
    let hasJustWritten = focusedPane == .record && !model.writes.hasTypedSinceWriting
    let isForText =
      window.focused?.takesText == true
      && (command == .selectAll || command == .undo && !hasJustWritten)
    if isEnabled(command), !isForText { perform(command) }
  }

  private func perform(_ command: Command) {
    let place = model.list.place
    let commands = accounts.commands
    let pane = focusedPane ?? model.navigator.panes.current
    switch command {
    case .next: model.navigator.moveSelection(by: 1)
    case .previous: model.navigator.moveSelection(by: -1)
    case .back: model.navigator.goBack(from: pane)
    case .nextPane: model.navigator.goRound(from: pane, by: 1)
    case .previousPane: model.navigator.goRound(from: pane, by: -1)
    case .mainMenu: openMainMenu()
    case .unread: model.navigator.go(to: .unread)
    case .all: model.navigator.go(to: .all)
    case .switchView:
      model.navigator.go(to: place, mode: model.list.mode == .changes ? .records : .changes)
    case .search:
      model.navigator.turn(to: .list)
      list.focusSearch()
      model.navigator.prepareSearch()
    case .refresh: model.refresh()
    case .markRead: model.selection.mark(asRead: true)
    case .markUnread: model.selection.mark(asRead: false)
    case .markAll: model.tidying.markAllRead()
    case .forget: model.tidying.forgetSelection()
    case .undo:
      model.undo.takeBack()
      toasts.dismiss()
    case .openHandler: model.actions.runHandler()
    case .addField:
      spawn { [self] in await model.editors.addField { await $0.ask(over: window)?.text } }
    case .deleteRecord: model.actions.deleteRecords()
    case .selectAll: model.navigator.selectAll()
    case .browse: browse()
    case .filter: filter()
    case .sort: chooseOrder()
    case .export: export()
    case .notifyMe: subscribeToList()
    case .newRecord: addRecord()
    case .subscribe: subscribe(account: nil)
    case .editSubscription: edit(subscription: place.title)
    case .addAction:
      edit(action: nil)
    case .unsubscribe:
      model.attempt { [model] in
        if await model.views.confirm(.unsubscribe(from: place.title)) {
          try await commands.run("unsubscribe", place.title)
        }
      }
    case .muteHour:
      send(
        .mute(
          Mute(subscription: place.subscription, end: .at(SystemClock.wallTime + .seconds(3600)))))
    case .mute: send(.mute(Mute(subscription: place.subscription, end: .whenLifted)))
    case .unmute:
      send(.unmute(subscription: model.status.mutedUntil == nil ? place.subscription : nil))
    case .addAccount: accounts.add()
    case .preferences:
      preferences = PreferencesView(model: model, accounts: accounts)
      preferences?.window.on("unrealize") { [self] in preferences = nil }.present(over: window)
    case .doctor: Widget.findings(commands: commands).present(over: window)
    case .log: Widget.log(of: agent).present(over: window)
    case .shortcuts: Widget.shortcuts().present(over: window)
    case .about: Widget.about(commands: commands).present(over: window)
    case .demo:
      toasts.show(localized("The demo is starting. Click its banners."))
      model.attempt { try await commands.run("demo") }
    case .close: quit()
    }
  }

  func applyRemedy() {
    switch model.notice?.remedy {
    case .startAgent: accounts.startAgent()
    case .unlock:
      model.attempt { [agent] in if try await Keyring.unlock() { try await agent.send(.reload) } }
    case .showRecords: model.navigator.go(to: model.list.place, mode: .records)
    case .subscribe(let account): subscribe(account: account)
    case .unmute(let subscription): send(.unmute(subscription: subscription))
    case .signIn(let account): accounts.signIn(to: account)
    case .reconnect(let account): send(.reconnect(account: account))
    case .edit(let name): edit(subscription: name)
    case nil: break
    }
  }

  private func send(_ request: AgentRequest) {
    model.attempt { [agent] in try await agent.send(request) }
  }

  /// With no account, the form starts at that of the list.
  private func subscribe(account: String?) {
    guard accounts.commands.isSetUp else { return accounts.add() }
    edit(subscription: nil, account: account ?? model.list.place.account(in: model.status))
  }

  private func edit(subscription name: String?, account: String? = nil) {
    model.attempt { [self] in
      let form = try SubscriptionForm(editing: name, account: account, commands: accounts.commands)
      { [model] in model.showSaved(subscription: $0) }
      form.present(over: window)
    }
  }
}
