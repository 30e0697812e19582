import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Rendering
import Vocabulary

/// All that the window knows, in parts that each keep their own state. Views draw it, and tell it what the user does.
@MainLoop
package final class InboxModel {
  package let views: ViewLink = ViewLink()
  package let list: ListModel
  package let record: RecordModel
  package let writes: WriteModel
  package let undo: UndoStack
  package let offers: Offers
  package let selection: Selection
  package let navigator: Navigator
  package let actions: ActionModel
  package let editors: Editors
  package let tidying: Tidying

  let agent: any AgentLink
  private let statusModel: StatusModel
  /// As the configuration has them; `nil` until they are asked for.
  private var knownActions: [ActionSettings]?

  package init(agent: any AgentLink, drafts: Drafts, clock: any Timekeeper) {
    self.agent = agent
    statusModel = StatusModel(agent: agent, clock: clock)
    list = ListModel(agent: agent, drafts: drafts, clock: clock, views: views)
    record = RecordModel(agent: agent, clock: clock, views: views)
    writes = WriteModel(agent: agent, clock: clock, drafts: drafts, views: views)
    undo = UndoStack(agent: agent, list: list, record: record, writes: writes, views: views)
    offers = Offers(
      agent: agent, status: statusModel, list: list, record: record, drafts: drafts, views: views)
    selection = Selection(
      agent: agent, list: list, record: record, writes: writes, offers: offers, views: views)
    navigator = Navigator(
      agent: agent, clock: clock, status: statusModel, list: list, record: record,
      selection: selection, views: views)
    actions = ActionModel(
      agent: agent, list: list, record: record, writes: writes, offers: offers,
      selection: selection, navigator: navigator, undo: undo, views: views)
    editors = Editors(
      list: list, record: record, writes: writes, offers: offers, undo: undo, views: views)
    tidying = Tidying(agent: agent, list: list, selection: selection, undo: undo, views: views)
    connectParts()
  }

  /// The ways back, from each part to those that are built on it.
  private func connectParts() {
    statusModel.onChange = { [unowned self] in followStatus() }
    record.onChange = { [unowned self] in
      navigator.markReadIfShown()
      editors.noteConflicts()
      views.onChange()
    }
    record.onVanish = { [list] id in
      list.edit { $0.remove([id]) }
      list.reloadDrafts()
    }
    record.onOthersText = { [unowned self] in editors.warnReply(ofChangeTo: $0) }
    record.isOwn = writes.isOwn
    writes.drafts.onFailure { [views] in
      views.onEffect(.toast(localized("Drafts cannot be saved"), detail: "\($0)"))
    }
    writes.onDraftsChange = list.reloadDrafts
    writes.onReport = { [unowned self] in actions.finish($0) }
  }

  // MARK: What to draw

  /// The last that the agent gave, which holds only while ``agentNotice`` is `nil`.
  package var status: AgentStatus { statusModel.last }
  /// Says why there is no current status.
  package var agentNotice: Notice? { statusModel.notice }

  package var sidebar: [SidebarEntry] {
    SidebarEntry.all(
      in: status, isCurrent: agentNotice == nil, drafts: writes.drafts.stems.count,
      browsed: list.place.source)
  }

  private var configuredActions: [ActionSettings] {
    if knownActions == nil, list.place.subscription != nil, let path = status.configuration {
      // A file that has a mistake gets a notice of its own.
      knownActions = (try? Settings(contentsOf: path))?.actions ?? []
    }
    return knownActions ?? []
  }

  /// Those that the list's subscription has.
  package var actionsOfList: [ActionSettings] {
    configuredActions.filter { $0.subscriptions.contains { $0 == list.place.subscription } }
  }

  package var offersRecords: Bool { status.hasRecords(list.place) }

  package var isMuted: Bool {
    status.mutedUntil != nil
      || status.subscriptions.contains {
        $0.mutedUntil != nil && [nil, $0.name].contains(list.place.subscription)
      }
  }

  /// Whether the list has an unread item, loaded or not.
  package var hasUnread: Bool {
    guard list.place.hasItems else { return false }
    let counts = sidebar.filter { $0.place == list.place || list.place == .all }.map(\.unread)
    return counts.contains { $0 > 0 }
      || (list.rows.waiting + list.rows.all).contains(where: \.isUnread)
  }

  package func picture(of id: String) async throws -> String? { try await agent.picture(of: id) }

  /// It stands above the rows, or in their place if there are none.
  package var notice: Notice? {
    if let agentNotice { return agentNotice }
    guard list.rows.all.isEmpty else {
      return Notice.aboveRows(in: list.place, records: list.records, status: status)
    }
    return list.isLoading
      ? nil
      : Notice.inPlaceOfRows(
        in: list.place, records: list.records, search: list.search, status: status)
  }

  // MARK: Following the agent

  package func handle(_ signal: AgentSignal) {
    list.handle(signal)
    record.handle(signal)
    if case .configurationChanged = signal { knownActions = nil }
    switch signal {
    case .countsChanged, .mutesChanged, .accountChanged, .configurationChanged, .itemsReset:
      statusModel.fetchSoon()
    case .item, .itemsChanged, .recordsChanged, .downloadProgress: break
    }
  }

  package func agentAppeared() {
    agentIsStarting()
    statusModel.fetchSoon()
    list.reload()
    record.refresh(after: .zero)
  }

  package func agentIsStarting() { statusModel.agentIsStarting() }

  package func agentLeft(because reason: String? = nil) { statusModel.agentLeft(because: reason) }

  package func fetchStatus() async { await statusModel.fetch() }

  private func followStatus() {
    defer { views.onChange() }
    guard agentNotice == nil else { return }
    writes.drafts.accounts = status.accounts.map(\.name)
    writes.drafts.lookAgain()
    let isGone =
      switch list.place {
      case .summary, .drafts: false
      default: !sidebar.contains { $0.place == list.place }
      }
    if isGone { navigator.go(to: .unread) }
  }

  /// Catches up by every route, as `ckbell refresh` does.
  package func refresh() {
    attempt { [self] in
      try await agent.send(.refresh(account: list.place.account(in: status)))
      record.refresh(after: .zero)
      views.onEffect(.toast(localized("Up to date")))
    }
  }

  /// A new subscription has no changes yet, so its records are what there is to see.
  package func showSaved(subscription name: String, sortedBy sort: String? = nil) {
    attempt { [self] in
      try await agent.send(.apply)
      await fetchStatus()
      guard list.place != .subscription(name) else { return }
      navigator.outlooks[.subscription(name), default: Outlook()].sort = sort
      navigator.go(
        to: .subscription(name), mode: status.hasRecords(.subscription(name)) ? .records : .changes)
    }
  }

  /// Tries once more to save the drafts that the disk has refused, and returns the question for a user who would lose them.
  package func saveDraftsForClosing() -> Prompt? {
    do { try writes.drafts.flush() } catch { return .closeUnsaved(because: error) }
    return nil
  }

  /// Starts `body`, and tells the user if it fails.
  @discardableResult
  package func attempt(_ body: @escaping @MainLoop () async throws -> Void) -> Task<Void, Never> {
    views.attempt(body)
  }
}
