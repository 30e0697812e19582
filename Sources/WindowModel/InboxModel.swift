import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Rendering
import Vocabulary

/// All that the window knows. Its views draw this, and tell it what the user does.
@MainLoop
package final class InboxModel {
  /// What only a view can do.
  package enum Effect: Sendable, Equatable {
    /// `detail` is too long for a toast, and waits behind its button.
    case toast(String, detail: String? = nil, offersUndo: Bool = false)
    case focus(Pane)
    case focusDraft(Drafts.Key)
    case copy(String)

    static func toast(about error: any Error) -> Effect {
      let sentence = AgentError(error).sentence
      return .toast(sentence, detail: sentence.count > 30 ? sentence : nil)
    }
  }

  package var onChange: () -> Void = {}
  package var onEffect: (Effect) -> Void = { _ in }
  package var confirm: @MainLoop (Prompt) async -> Bool = { _ in false }
  /// Lets a program that an action starts take the focus.
  package var makeActivationToken: () -> String? = { nil }

  package let list: ListModel
  package let record: RecordModel
  package let writes: WriteModel
  package private(set) lazy var undo: UndoStack = UndoStack(
    agent: agent, list: list, record: record, writes: writes,
    onEffect: { [weak self] in self?.onEffect($0) })
  package internal(set) var panes: Panes = Panes()
  /// The last that the agent gave, which holds only while ``agentNotice`` is `nil`.
  package private(set) var status: AgentStatus = AgentStatus()
  /// Says why there is no current status.
  package private(set) var agentNotice: Notice? = .connecting
  /// By list, for those that have been looked at.
  package var outlooks: [Place: Outlook] = [:]

  var selection: Selection = Selection()
  var offers: Offers = Offers()

  let agent: any AgentLink
  let clock: any Timekeeper
  private var statusFetch: Task<Void, Never>?
  private var isStatusOutdated = false
  /// As the configuration has them; `nil` until they are asked for.
  private var knownActions: [ActionSettings]?

  package init(agent: any AgentLink, drafts: Drafts, clock: any Timekeeper) {
    self.agent = agent
    self.clock = clock
    list = ListModel(agent: agent, drafts: drafts, clock: clock)
    record = RecordModel(agent: agent, clock: clock)
    writes = WriteModel(agent: agent, clock: clock, drafts: drafts)
    list.onChange = { [unowned self] in onChange() }
    writes.onChange = list.onChange
    record.onChange = { [unowned self] in
      markReadIfShown()
      noteConflicts()
      onChange()
    }
    list.onFailure = { [unowned self] in tell(of: $0) }
    record.onFailure = list.onFailure
    record.onVanish = { [unowned self] id in
      list.edit { $0.remove([id]) }
      if list.place == .drafts { list.reload() }
    }
    writes.onDraftsChange = { [unowned self] in
      if list.place == .drafts { list.reload() }
    }
    record.onOthersText = { [unowned self] in warnReply(ofChangeTo: $0) }
    record.isOwn = writes.isOwn
    writes.onReport = { [unowned self] in finish($0) }
  }

  // MARK: What to draw

  package var sidebar: [SidebarEntry] {
    SidebarEntry.all(
      in: status, isCurrent: agentNotice == nil, drafts: writes.drafts.stems.count,
      browsed: list.place.source)
  }
  private var actions: [ActionSettings] {
    if knownActions == nil, list.place.subscription != nil, let path = status.configuration {
      // A file that has a mistake gets a notice of its own.
      knownActions = (try? Settings(contentsOf: path))?.actions ?? []
    }
    return knownActions ?? []
  }

  /// Those that the list's subscription has.
  package var actionsOfList: [ActionSettings] {
    actions.filter { $0.subscriptions.contains { $0 == list.place.subscription } }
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
      readStatus()
    case .item, .itemsChanged, .recordsChanged, .downloadProgress: break
    }
  }

  package func agentAppeared() {
    agentIsStarting()
    readStatus()
    list.reload()
    record.refresh(after: .zero)
  }

  package func agentIsStarting() {
    agentNotice = .connecting
    onChange()
  }

  package func agentLeft(because reason: String? = nil) {
    statusFetch?.cancel()
    statusFetch = nil
    agentNotice = .noAgent(reason: reason)
    onChange()
  }

  /// A burst of signals costs at most ten calls a second.
  package func readStatus() {
    isStatusOutdated = true
    guard statusFetch == nil else { return }
    statusFetch = spawn { [self] in
      while isStatusOutdated {
        isStatusOutdated = false
        await fetchStatus()
        await clock.sleep(for: .milliseconds(100))
        guard !Task.isCancelled else { return }
      }
      statusFetch = nil
    }
  }

  package func fetchStatus() async {
    let outcome = await Result(awaiting: {
      try await agent.checkRevision()
      return try await agent.status()
    })
    guard !Task.isCancelled else { return }
    switch outcome.mapError(AgentError.init) {
    case .success(let fresh):
      status = fresh
      writes.drafts.accounts = fresh.accounts.map(\.name)
      writes.drafts.lookAgain()
      agentNotice = nil
    case .failure(let error):
      agentNotice =
        error.meansNoAgent ? .noAgent(reason: nil) : .attention(for: "ckbell", error.sentence)
    }
    let isGone =
      switch list.place {
      case .summary, .drafts: false
      default: !sidebar.contains { $0.place == list.place }
      }
    if isGone, agentNotice == nil { go(to: .unread) }
    onChange()
  }

  /// Catches up by every route, as `ckbell refresh` does.
  package func refresh() {
    attempt { [self] in
      try await agent.send(.refresh(account: list.place.account(in: status)))
      record.refresh(after: .zero)
      onEffect(.toast(localized("Up to date")))
    }
  }

  /// Records that come into view are checked, unless their account has just been.
  package func checkRecords() {
    let account = status.accounts.first { $0.name == list.place.account(in: status) }
    let age = account?.lastCheck.map { clock.now - $0 } ?? .zero
    list.keepChecking(
      after: list.place.source == nil ? max(list.timeBetweenChecks - age, .zero) : .zero)
  }

  /// Starts `body`, and tells the user if it fails.
  @discardableResult
  package func attempt(_ body: @escaping @MainLoop () async throws -> Void) -> Task<Void, Never> {
    spawn { [self] in
      do { try await body() } catch { tell(of: error) }
    }
  }

  func tell(of error: any Error) {
    if !(error is CancellationError) { onEffect(.toast(about: error)) }
  }
}
