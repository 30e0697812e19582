import CloudKitModel
import Platform
import WindowModel

/// The list of a place's items, loaded a page at a time, and the search above it.
@MainLoop
final class ListPane {
  private static let firstPage = 20
  private static let nextPage = 100
  /// With more new rows than this, the list starts again in place of catching up.
  private static let mergeLimit = 1000

  /// Called when the rows have changed.
  var onChange: @MainLoop () -> Void = {}
  /// Called when the user has changed the selection.
  var onSelect: @MainLoop ([ItemRow]) -> Void = { _ in }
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
  private var isUpdating = false
  private var isFetchingOlder = false
  private var isNewestDue = false

  init(layout: Layout, agent: AgentConnection, toasts: Toasts) {
    (self.layout, self.agent, self.toasts) = (layout, agent, toasts)
    views = RowViews(factory: layout["factory"], agent: agent)
    views.rowAt = { [self] in rows.all.indices.contains($0) ? rows.all[$0] : nil }
    views.onClick = { [self] in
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

  func row(_ id: String) -> ItemRow? { rows.position(of: id).map { rows.all[$0] } }
  func redraw() { views.redraw() }

  func focus() {
    // Keys that go to a hidden widget reach no shortcut.
    guard !isEmpty else { return }
    if let id = selectedRows.first?.id { views.focus(id) } else { layout["list"].focus() }
  }

  func focusSearch() {
    layout["search"].focus()
    // An empty search has the agent bring its index up to date.
    _ = agent.bus.send(
      agent.object, "List", [.dictionary(["search": .string("")]), .string(""), .uint32(1)])
  }

  func setFolded(_ isFolded: Bool) {
    layout["back"].set("visible", isFolded)
    layout["header"].set("show-start-title-buttons", isFolded)
    layout["header"].set("show-end-title-buttons", isFolded)
  }

  // MARK: Selecting

  func moveSelection(by step: Int) {
    let selected = layout["selection"].selectedPositions
    let position = (step > 0 ? selected.last : selected.first).map { $0 + step } ?? 0
    if rows.all.indices.contains(position) { select(position) }
  }

  /// Selects an item that is shown already, if it is among the newest.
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
      let page = try await page(after: "", limit: Self.firstPage)
      (rows, cursor) = (Rows(page.rows), page.cursor)
      update { layout["ids"].setStrings(rows.ids) }
      layout["scroll"].scrollToTop()
    }
  }

  /// Asks again for as many rows as there are, keeping the scroll position.
  func reload(keepingSelection: Bool) {
    fetch { [self] in
      var (fresh, next): ([ItemRow], String?) = ([], "")
      let count = max(rows.all.count, Self.firstPage)
      while let after = next, fresh.count < count {
        let page = try await page(after: after, limit: min(count - fresh.count, 1000))
        (fresh, next) = (fresh + page.rows, page.cursor)
      }
      cursor = next
      let kept = keepingSelection ? Set(selectedRows.map(\.id)) : []
      edit { $0.replace(with: fresh, keeping: kept) }
    }
  }

  func fetchNewest() {
    guard !isNewestDue else { return }
    isNewestDue = true
    _ = SystemClock().schedule(after: .milliseconds(100)) { [self] in
      isNewestDue = false
      fetch { [self] in try await mergeNewest() }
    }
  }

  func change(_ ids: Set<String>, to state: String) {
    let selected = Set(selectedRows.map(\.id))
    edit { $0.change(ids, to: state, listsReadItems: place != .unread, selected: selected) }
    if state == "unread", !ids.isSubset(of: rows.ids) { reload(keepingSelection: true) }
  }

  private func mergeNewest() async throws {
    var (newest, next): ([ItemRow], String?) = ([], "")
    let known = Set(rows.ids)
    while let after = next, !newest.contains(where: { known.contains($0.id) }) {
      guard newest.count < Self.mergeLimit, newest.isEmpty || !known.isEmpty else {
        cursor = after
        return edit { [kept = Set(selectedRows.map(\.id))] in
          $0.replace(with: newest, keeping: kept)
        }
      }
      let page = try await page(
        after: after, limit: newest.isEmpty ? Self.firstPage : Self.nextPage)
      (newest, next) = (newest + page.rows, page.cursor)
    }
    edit { $0.merge(newest: newest) }
  }

  private func fetchOlder() {
    guard !isFetchingOlder, cursor != nil else { return }
    isFetchingOlder = true
    let task = fetch { [self] in
      guard let after = cursor else { return }
      let page = try await page(after: after, limit: Self.nextPage)
      cursor = page.cursor
      let count = rows.all.count
      let added = rows.append(page.rows)
      update { layout["ids"].splice(at: count, removing: 0, adding: added) }
    }
    spawn { [self] in
      await task.value
      isFetchingOlder = false
    }
  }

  /// The cursor is `nil` after the last page.
  private func page(after cursor: String, limit: Int) async throws -> (
    rows: [ItemRow], cursor: String?
  ) {
    let started = generation
    let page = try await agent.page(filter, after: cursor, limit: limit)
    guard started == generation else { throw CancellationError() }
    return (page.rows, page.rows.count < limit ? nil : page.cursor)
  }

  /// Runs `body` after the fetches before it, unless the list has become another meanwhile.
  @discardableResult
  private func fetch(_ body: @escaping @MainLoop () async throws -> Void) -> Task<Void, Never> {
    let started = generation
    return toasts.attempt { [self] in
      do {
        try await turnstile.pass { if started == generation { try await body() } }
      } catch let error as BusError where error.meansNoService {
        // The notice says so, and the list is loaded again when the agent is back.
        onChange()
      }
    }
  }

  // MARK: Drawing

  /// Tells GTK only of the rows that came or went, so that the rest keep their place and selection.
  private func edit(_ change: (inout Rows) -> Void) {
    let (old, wasAtTop) = (rows.ids, layout["scroll"].isAtTop)
    var edited = rows
    change(&edited)
    rows = edited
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
