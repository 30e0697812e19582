import AgentAPI
import CloudKitModel
import Platform
import WindowModel

/// The list of a place's items, loaded a page at a time, and the search above it.
@MainLoop
final class ListPane {
  private static let firstPageSize = 20
  private static let laterPageSize = 100
  /// When more new rows than this arrive at once, they replace the loaded rows.
  private static let mergeLimit = 1000

  /// Called when the rows have changed.
  var onChange: @MainLoop () -> Void = {}
  /// Called when the user has changed the selection.
  var onSelect: @MainLoop ([ItemRow]) -> Void = { _ in }
  /// Called when the user has clicked a row or pressed Return on it.
  var onActivate: @MainLoop () -> Void = {}
  private(set) var place: Place = .unread
  private(set) var search: String = ""

  private let layout: Layout
  private let agent: AgentConnection
  private let toasts: Toasts
  private let views: RowViews
  private let turnstile = Turnstile()
  private var rows = Rows()
  /// `nil` once the last page has come.
  private var cursor: String?
  /// Counts the changes of place and search, so that a late reply is dropped.
  private var generation = 0
  /// Set while this class changes the selection, which GTK reports as if the user had.
  private var isUpdating = false
  private var isFetchingOlder = false
  private var isNewestFetchScheduled = false

  init(layout: Layout, agent: AgentConnection, toasts: Toasts) {
    (self.layout, self.agent, self.toasts) = (layout, agent, toasts)
    views = RowViews(factory: layout["factory"], agent: agent)
    views.rowAt = { [self] in rows.all.indices.contains($0) ? rows.all[$0] : nil }
    views.onClick = { [self] in
      // GTK selects the row only after this handler has returned.
      MainLoop.post { [self] in if selectedRows.count == 1 { activate() } }
    }
    layout["selection"].on("selection-changed") { [self] in
      if !isUpdating { onSelect(selectedRows) }
    }
    layout["list"].on("activate") { [self] in activate() }
    for signal in ["changed", "value-changed"] {
      layout["scroll"].on(signal) { [self] in if layout["scroll"].isNearEnd { fetchOlder() } }
    }
    layout["search"].on("search-changed") { [self] in
      if layout["search"].text().trimmed != search { load(place) }
    }
    layout["search"].on("activate") { [self] in moveSelection(by: 1) }
    layout["search"].on("stop-search") { [self] in
      layout["search"].set("text", "")
      focus()
    }
  }

  var isEmpty: Bool { rows.all.isEmpty }
  var filter: AgentConnection.Filter { place.filter(searching: search) }
  var selectedRows: [ItemRow] { layout["selection"].selectedPositions.compactMap(views.rowAt) }
  private var selectedIDs: Set<String> { Set(selectedRows.map(\.id)) }

  func row(_ id: String) -> ItemRow? { rows.position(of: id).map { rows.all[$0] } }
  func redraw() { views.redraw() }

  func focus() {
    // Keys that go to a hidden widget reach no shortcut.
    guard !isEmpty else { return }
    if let id = selectedRows.first?.id { views.focus(id) } else { layout["list"].focus() }
  }

  func focusSearch() {
    layout["search"].focus()
    agent.prepareSearch()
  }

  func setFolded(_ isFolded: Bool) {
    layout["back"].set("visible", isFolded)
    layout["header"].set("show-start-title-buttons", isFolded)
    layout["header"].set("show-end-title-buttons", isFolded)
  }

  // MARK: Selecting

  func moveSelection(by step: Int) {
    let selected = layout["selection"].selectedPositions
    let edge = step > 0 ? selected.last : selected.first
    let position = edge.map { $0 + step } ?? 0
    if rows.all.indices.contains(position) { select(position) }
  }

  /// Selects the row of the item that the record pane shows. If this list lacks it, All is loaded,
  /// and if it is not on the first page there either, nothing is selected.
  func reveal(_ id: String) async {
    if rows.position(of: id) == nil {
      layout["search"].set("text", "")
      await load(.all).value
    }
    isUpdating = true
    defer { isUpdating = false }
    if let position = rows.position(of: id) {
      select(position)
    } else {
      layout["selection"].unselectAll()
    }
  }

  private func select(_ position: Int) {
    layout["list"].select(position: position)
    layout["list"].scroll(toPosition: position)
    views.focus(rows.all[position].id)
  }

  private func activate() {
    onSelect(selectedRows)
    onActivate()
  }

  // MARK: Loading

  @discardableResult
  func load(_ place: Place) -> Task<Void, Never> {
    (self.place, search) = (place, layout["search"].text().trimmed)
    generation += 1
    layout["title"].set("title", place.title)
    return fetch { [self] in
      do {
        let page = try await page(after: "", limit: Self.firstPageSize)
        startAgain(with: page.rows, cursor: page.nextCursor)
      } catch let error as BusError {
        // The rows of the previous list must not pass for those of this one.
        startAgain(with: [], cursor: nil)
        throw error
      }
    }
  }

  private func startAgain(with newRows: [ItemRow], cursor: String?) {
    rows = Rows(newRows)
    self.cursor = cursor
    update { layout["ids"].setStrings(rows.ids) }
    // GTK ignores a new value for the scroll bar until it has laid the rows out.
    if !isEmpty { layout["list"].scroll(toPosition: 0) }
  }

  /// Asks again for as many rows as there are, keeping the scroll position.
  func reload(keepingSelection: Bool) {
    fetch { [self] in
      var fresh: [ItemRow] = []
      var next: String? = ""
      let count = max(rows.all.count, Self.firstPageSize)
      while let after = next, fresh.count < count {
        let limit = min(count - fresh.count, AgentConnection.batchLimit)
        let page = try await page(after: after, limit: limit)
        fresh += page.rows
        next = page.nextCursor
      }
      cursor = next
      let kept = keepingSelection ? selectedIDs : []
      edit { $0.replace(with: fresh, keeping: kept) }
    }
  }

  /// Waits a moment first, so that a burst of items costs one fetch.
  func fetchNewest() {
    guard !isNewestFetchScheduled else { return }
    isNewestFetchScheduled = true
    _ = SystemClock().schedule(after: .milliseconds(100)) { [self] in
      isNewestFetchScheduled = false
      fetch { [self] in try await mergeNewest() }
    }
  }

  func change(_ ids: Set<String>, to state: ItemState) {
    let selected = selectedIDs
    let listsReadItems = place.listsReadItems(searching: search)
    edit { $0.change(ids, to: state, listsReadItems: listsReadItems, selected: selected) }
    if state == .unread, !ids.isSubset(of: rows.ids) { reload(keepingSelection: true) }
  }

  /// Reads from the newest item down to the first one that is loaded already.
  private func mergeNewest() async throws {
    // The agent's list lacks the rows that have been read. If that is all of them, older items
    // could not be told from new ones, so the next page is loaded to mark the boundary.
    if !place.listsReadItems(searching: search), !rows.all.contains(where: \.isUnread) {
      try await appendOlderPage()
    }
    let known = Set(rows.ids)
    var page = try await page(after: "", limit: Self.firstPageSize)
    var newest = page.rows
    while let after = page.nextCursor, !page.rows.contains(where: { known.contains($0.id) }) {
      if known.isEmpty || newest.count >= Self.mergeLimit {
        cursor = after
        let selected = selectedIDs
        return edit { $0.replace(with: newest, keeping: selected) }
      }
      page = try await self.page(after: after, limit: Self.laterPageSize)
      newest += page.rows
    }
    edit { $0.merge(newest: newest) }
  }

  private func fetchOlder() {
    guard !isFetchingOlder, cursor != nil else { return }
    isFetchingOlder = true
    let task = fetch { [self] in try await appendOlderPage() }
    spawn { [self] in
      await task.value
      isFetchingOlder = false
    }
  }

  private func appendOlderPage() async throws {
    guard let after = cursor else { return }
    let page = try await page(after: after, limit: Self.laterPageSize)
    cursor = page.nextCursor
    let count = rows.all.count
    let added = rows.append(page.rows)
    update { layout["ids"].splice(at: count, removing: 0, adding: added) }
  }

  /// Throws `CancellationError` if the place or the search changes before the reply comes.
  private func page(after cursor: String, limit: Int) async throws -> AgentConnection.Page {
    let started = generation
    let page = try await agent.page(filter, after: cursor, limit: limit)
    guard started == generation else { throw CancellationError() }
    return page
  }

  /// Runs `body` after the fetches before it, unless the place or the search has changed meanwhile.
  @discardableResult
  private func fetch(_ body: @escaping @MainLoop () async throws -> Void) -> Task<Void, Never> {
    let started = generation
    return toasts.attempt { [self] in
      do {
        try await turnstile.pass { if started == generation { try await body() } }
      } catch let error as BusError where error.meansNoAgent {
        // The notice says so, and the list is loaded again when the agent is back.
        onChange()
      }
    }
  }

  // MARK: Drawing

  /// Tells GTK only of the rows that came or went, so that the rest keep their place and selection.
  private func edit(_ change: (inout Rows) -> Void) {
    let (old, wasAtTop) = (rows.ids, layout["scroll"].isAtTop)
    change(&rows)
    let splices = Splice.all(from: old, to: rows.ids)
    update {
      for splice in splices {
        layout["ids"].splice(at: splice.position, removing: splice.removed, adding: splice.added)
      }
    }
    if wasAtTop, !splices.isEmpty, !isEmpty { layout["list"].scroll(toPosition: 0) }
    views.redraw()
  }

  private func update(_ body: () -> Void) {
    isUpdating = true
    body()
    isUpdating = false
    onChange()
  }
}
