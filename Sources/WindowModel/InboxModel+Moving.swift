import AgentAPI
import CloudKitModel
import Platform
import Vocabulary

/// Moving between lists, rows and panes.
extension InboxModel {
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
    select([])
    spawn { [self, generation = list.generation] in
      await list.loadAll().value
      guard list.generation == generation, list.isWhole else { return }
      select(Set(list.rows.ids))
      if panes.visible.contains(.record) { onEffect(.focus(.list)) } else { turn(to: .record) }
    }
  }

  @discardableResult
  private func go(to place: Place, _ outlook: Outlook) -> Task<Void, Never> {
    outlooks[place] = outlook
    select([])
    selection.anchor = 0
    panes.current = .list
    defer { onEffect(.focus(.list)) }
    let loading = list.load(place, outlook, search: place == list.place ? list.search : "")
    return spawn { [self] in
      await loading.value
      checkRecords()
    }
  }

  package func search(for text: String) {
    guard text.trimmed != list.search else { return }
    select([])
    selection.anchor = 0
    list.load(list.place, list.outlook, search: text.trimmed)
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
    if list.rows.position(of: id) == nil { await list.load(.all, Outlook(), search: "").value }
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
    selection.take(rows)
    if let first = rows.first { selection.anchor = list.rows.position(of: first.id) ?? 0 }
    let single = rows.count == 1 && rows[0].hasRecord ? rows[0] : nil
    guard list.rows.selection != old || single?.id != record.startID else { return }
    offers = Offers()
    selection.settledID = nil
    if writes.running.isEmpty { writes.batch = nil }
    record.open(single?.id, row: single)
    if let single, !single.twins.isEmpty {
      attempt { [self] in try await findOffers(ofTwinsOf: single) }
    }
    if rows.count > 1 { attempt { [self] in try await findOffers(of: rows) } }
  }

  package func moveSelection(by step: Int) {
    let positions = list.rows.all.indices.filter {
      list.rows.selection.contains(list.rows.all[$0].id)
    }
    var position =
      (step > 0 ? positions.last : positions.first).map { $0 + step }
      ?? min(selection.anchor, list.rows.all.count - 1)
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
    selection.anchor = 0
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
    guard let id = record.id, !record.isAway, id != selection.settledID, record.reply != nil,
      panes.visible.contains(.record)
    else { return }
    selection.settledID = id
    guard
      list.rows.position(of: id).map({ list.rows.all[$0].isUnread })
        ?? (record.reply?.item.state == .unread)
    else { return }
    attempt { [agent] in try await agent.mark([id], asRead: true) }
  }
}
