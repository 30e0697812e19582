import AgentAPI
import CloudKitModel
import Platform
import Vocabulary

/// Moves between lists, rows and panes.
@MainLoop
package final class Navigator {
  package private(set) var panes: Panes = Panes()
  /// By list, for those that have been looked at.
  package var outlooks: [Place: Outlook] = [:]

  private let agent: any AgentLink
  private let clock: any Timekeeper
  private let status: StatusModel
  private let list: ListModel
  private let record: RecordModel
  private let selection: Selection
  private let views: ViewLink

  init(
    agent: any AgentLink, clock: any Timekeeper, status: StatusModel, list: ListModel,
    record: RecordModel, selection: Selection, views: ViewLink
  ) {
    self.agent = agent
    self.clock = clock
    self.status = status
    self.list = list
    self.record = record
    self.selection = selection
    self.views = views
  }

  /// With no `mode`, the list is shown as it was last.
  @discardableResult
  package func go(to place: Place, mode: ListMode? = nil) -> Task<Void, Never> {
    var outlook = outlooks[place] ?? Outlook()
    outlook.mode = place.source == nil ? mode ?? outlook.mode : .records
    return go(to: place, outlook)
  }

  package func narrow(to predicate: String) {
    var outlook = list.outlook
    outlook.predicate = predicate.trimmed
    go(to: list.place, outlook)
  }

  /// The same field again reverses the order, and `nil` puts the newest change first.
  package func sort(by field: String?) {
    var outlook = list.outlook
    outlook.sort = field.map { $0 == outlook.sort ? "-" + $0 : $0 }
    go(to: list.place, outlook)
  }

  /// Throws what the agent has against the predicate, such as a field that no record has.
  package func check(predicate: String) async throws {
    guard var query = list.query else { return }
    query.predicate = predicate.trimmed.nonEmpty
    query.sort = nil
    query.columns = []
    _ = try await agent.records(query, limit: 1)
  }

  /// Every row of the list as it is filtered, loaded or not. Nothing is selected until all have come.
  package func selectAll() {
    selection.select([])
    spawn { [self, generation = list.generation] in
      await list.loadAll().value
      guard list.generation == generation, list.isWhole else { return }
      selection.select(Set(list.rows.ids))
      if panes.visible.contains(.record) {
        views.onEffect(.focus(.list))
      } else {
        turn(to: .record)
      }
    }
  }

  @discardableResult
  private func go(to place: Place, _ outlook: Outlook) -> Task<Void, Never> {
    outlooks[place] = outlook
    selection.reset()
    panes.current = .list
    defer { views.onEffect(.focus(.list)) }
    let loading = list.load(place, outlook, search: place == list.place ? list.search : "")
    return spawn { [self] in
      await loading.value
      checkRecords()
    }
  }

  package func search(for text: String) {
    guard text.trimmed != list.search else { return }
    selection.reset()
    list.load(list.place, list.outlook, search: text.trimmed)
  }

  /// An empty search has the agent bring its index up to date, while the user types.
  package func prepareSearch() {
    var filter = ItemFilter(includesRead: true)
    filter.search = ""
    spawn { [agent, filter] in _ = try? await agent.list(filter, limit: 1) }
  }

  /// Opens an item that a banner has named, and selects its row if the list has it, or All does.
  package func reveal(_ id: String) async {
    if list.rows.position(of: id) == nil { await list.load(.all, Outlook(), search: "").value }
    panes.current = .record
    if let position = list.rows.position(of: id) {
      selection.select([list.rows.all[position].id])
    } else {
      selection.select([])
      record.open(id, row: nil)
    }
    views.onChange()
  }

  package func moveSelection(by step: Int) {
    guard selection.move(by: step) else { return }
    views.onEffect(.focus(panes.visible.contains(.list) ? .list : .record))
  }

  package func showWaitingRows() {
    list.edit { $0.release() }
    selection.reset()
    views.onEffect(.focus(.list))
  }

  package func turn(to pane: Pane) {
    show(pane)
    views.onEffect(.focus(pane))
  }

  /// Leaves the focus where it is.
  func show(_ pane: Pane) {
    panes.current = pane
    markReadIfShown()
    views.onChange()
  }

  package func enterRecord() {
    if list.rows.selection.isEmpty { moveSelection(by: 1) }
    if !list.rows.selection.isEmpty { turn(to: .record) }
  }

  /// - Parameter pane: The one that has the focus.
  package func goBack(from pane: Pane) {
    if record.goBack() { return views.onEffect(.focus(.record)) }
    turn(to: pane == .list && !panes.visible.contains(.sidebar) ? .sidebar : .list)
  }

  package func goRound(from pane: Pane, by step: Int) {
    let open = Pane.allCases.filter {
      $0 != .record || record.id != nil || !list.rows.selection.isEmpty
    }
    turn(to: open[((open.firstIndex(of: pane) ?? 0) + step + open.count) % open.count])
  }

  package func resize(to width: Int) {
    guard width != panes.width else { return }
    let old = panes.visible
    panes.width = width
    guard panes.visible != old else { return }
    markReadIfShown()
    views.onChange()
  }

  /// Records that come into view are checked, unless their account has just been.
  package func checkRecords() {
    let name = list.place.account(in: status.last)
    let lastCheck = status.last.accounts.first { $0.name == name }?.lastCheck
    let age = lastCheck.map { clock.now - $0 } ?? .zero
    list.keepChecking(
      after: list.place.source == nil ? max(list.timeBetweenChecks - age, .zero) : .zero)
  }

  func markReadIfShown() {
    if panes.visible.contains(.record) { selection.recordIsInView() }
  }
}
