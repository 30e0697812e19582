import AgentAPI
import CloudKitModel
import Platform
import Vocabulary

/// Moving between lists, rows and panes.
extension InboxModel {
  @discardableResult
  package func go(to place: Place, mode: ListMode = .changes) -> Task<Void, Never> {
    select([])
    anchor = 0
    panes.current = .list
    defer { onEffect(.focus(.list)) }
    let loading = list.load(place, mode: mode, search: place == list.place ? list.search : "")
    return spawn { [self] in
      await loading.value
      checkRecords()
    }
  }

  package func search(for text: String) {
    guard text.trimmed != list.search else { return }
    select([])
    anchor = 0
    list.load(list.place, mode: list.mode, search: text.trimmed)
  }

  /// An empty search has the agent bring its index up to date, while the user types.
  package func prepareSearch() {
    var filter = ItemFilter(includesRead: true)
    filter.search = ""
    spawn { [agent, filter] in _ = try? await agent.list(filter, limit: 1) }
  }

  /// A new subscription has no changes yet, so its records are what there is to see.
  package func showSaved(subscription name: String) {
    attempt { [self] in
      try await agent.send(.apply)
      await fetchStatus()
      guard list.place != .subscription(name) else { return }
      go(
        to: .subscription(name), mode: status.hasRecords(.subscription(name)) ? .records : .changes)
    }
  }

  /// Opens an item that a banner has named, and selects its row if the list has it, or All does.
  package func reveal(_ id: String) async {
    if list.rows.position(of: id) == nil { await list.load(.all, mode: .changes, search: "").value }
    panes.current = .record
    if let position = list.rows.position(of: id) {
      select([list.rows.all[position].id])
    } else {
      select([])
      record.open(id, row: nil)
    }
    onChange()
  }

  package func select(_ ids: Set<String>) {
    let old = list.rows.selection
    list.edit { $0.select(ids) }
    let rows = list.rows.selected
    selectedVersions = Dictionary(
      rows.map { ($0.recordKey, selectedVersions[$0.recordKey] ?? $0) }
    ) { first, _ in first }
    if let first = rows.first { anchor = list.rows.position(of: first.id) ?? 0 }
    let single = rows.count == 1 ? rows[0] : nil
    guard list.rows.selection != old || single?.id != record.id else { return }
    chosenQuestion = nil
    sharedOffers = []
    twinOffers = []
    settledID = nil
    if writes.running.isEmpty { writes.batch = nil }
    record.open(single?.id, row: single)
    if let single, !single.twins.isEmpty {
      attempt { [self] in try await findOffers(ofTwinsOf: single) }
    }
    if rows.count > 1 { attempt { [self] in try await findOffers(of: rows) } }
  }

  package func moveSelection(by step: Int) {
    let positions = list.rows.selected.compactMap { list.rows.position(of: $0.id) }
    var position =
      (step > 0 ? positions.last : positions.first).map { $0 + step }
      ?? min(anchor, list.rows.all.count - 1)
    if position < 0, !list.rows.waiting.isEmpty {
      position = list.rows.waiting.count - 1
      list.edit { $0.release() }
    }
    guard list.rows.all.indices.contains(position) else { return }
    select([list.rows.all[position].id])
    if position > list.rows.all.count - 10 { list.loadOlder() }
    onEffect(.focus(panes.visible.contains(.list) ? .list : .record))
  }

  package func showWaitingRows() {
    list.edit { $0.release() }
    select([])
    anchor = 0
    onEffect(.focus(.list))
  }

  package func turn(to pane: Pane) {
    panes.current = pane
    markReadIfShown()
    onChange()
    onEffect(.focus(pane))
  }

  package func enterRecord() {
    if list.rows.selection.isEmpty { moveSelection(by: 1) }
    if !list.rows.selection.isEmpty { turn(to: .record) }
  }

  /// - Parameter pane: The one that has the focus.
  package func goBack(from pane: Pane) {
    if record.goBack() { return onEffect(.focus(.record)) }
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
    onChange()
  }

  /// An item is read once its record has been drawn where the user can see it.
  func markReadIfShown() {
    guard let id = record.id, id != settledID, record.reply != nil, panes.visible.contains(.record)
    else { return }
    settledID = id
    guard
      list.rows.position(of: id).map({ list.rows.all[$0].isUnread })
        ?? (record.reply?.item.state == .unread)
    else { return }
    attempt { [agent] in try await agent.mark([id], asRead: true) }
  }
}
