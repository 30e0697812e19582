import AgentAPI
import CloudKitModel
import Platform
import Vocabulary

/// One list, loaded a page at a time and kept current.
@MainLoop
package final class ListModel {
  private static let firstPageSize = 20
  private static let laterPageSize = 100
  /// How often Records are compared with the server, for each 200 of them.
  private static let checkInterval = Duration.seconds(60)

  package private(set) var place: Place = .unread
  package private(set) var outlook: Outlook = Outlook()
  package private(set) var search: String = ""
  package private(set) var rows: Rows = Rows()
  /// What is known of the Records as a whole, while they are shown.
  package private(set) var records: RecordsPage?
  package private(set) var isLoading: Bool = true
  /// Counts the lists that have been shown, each of which starts at its top.
  package private(set) var generation: Int = 0
  /// How many rows the view has room for, while it is scrolled to its top.
  package var room: Int = 0
  /// Items that are being forgotten.
  var hidden: Set<String> = []

  private let agent: any AgentLink
  private let drafts: Drafts
  private let clock: any Timekeeper
  private let views: ViewLink
  private let lock = AsyncLock()
  /// `nil` once the last page has come.
  private var cursor: String?
  private var fetches: [Int: Task<Void, Never>] = [:]
  private var fetchCount = 0
  private var isFetchingOlder = false
  private var refreshTimer: Registration?
  private var needsReload = false
  private var checking: Task<Void, Never>?

  init(agent: any AgentLink, drafts: Drafts, clock: any Timekeeper, views: ViewLink) {
    self.agent = agent
    self.drafts = drafts
    self.clock = clock
    self.views = views
  }

  package var mode: ListMode { outlook.mode }

  /// `nil` unless Records are shown.
  var query: RecordsQuery? {
    guard mode == .records,
      var query = place.subscription.map(RecordsQuery.init(subscription:))
        ?? place.source.map(RecordsQuery.init(source:))
    else { return nil }
    query.predicate = outlook.predicate.nonEmpty
    query.sort = outlook.sort
    query.search = search.nonEmpty
    query.columns = outlook.columns
    query.isCached = true
    return query
  }

  var filter: ItemFilter { place.filter(searching: search) }

  func edit(_ change: (inout Rows) -> Void) {
    change(&rows)
    views.onChange()
  }

  /// The rows of a search stay until the next one's are in, so that the list does not flicker.
  @discardableResult
  func load(_ place: Place, _ outlook: Outlook, search: String) -> Task<Void, Never> {
    for task in fetches.values { task.cancel() }
    if (place, outlook.mode) != (self.place, mode) {
      checking?.cancel()
      rows = Rows()
      records = nil
    }
    self.place = place
    self.outlook = outlook
    self.search = search
    isLoading = true
    cursor = nil
    edit { $0.select([]) }
    return fetch { [self] in
      defer { if !Task.isCancelled { isLoading = false } }
      let page = try await page(after: nil, limit: Self.firstPageSize)
      let selection = rows.selection
      if selection.isEmpty {
        rows = Rows(page.rows)
      } else {
        rows.replace(with: page.rows, keepsLeaving: false)
      }
      cursor = page.cursor
      generation += 1
    }
  }

  package func loadOlder() {
    guard !isFetchingOlder, cursor != nil else { return }
    isFetchingOlder = true
    let task = fetch { [self] in try await appendOlderPage() }
    spawn { [self] in
      await task.value
      isFetchingOlder = false
    }
  }

  /// Loads every row that is left.
  func loadAll() -> Task<Void, Never> {
    fetch { [self] in
      while cursor != nil { try await appendOlderPage(limit: AgentReply.pageLimit) }
    }
  }

  var isWhole: Bool { cursor == nil && !isLoading }

  /// CloudKit sends no push when a record stops matching, so Records are checked for as long as they are shown.
  func keepChecking(after delay: Duration) {
    checking?.cancel()
    guard var probe = query else { return }
    probe.isCached = false
    checking = spawn { [self, probe] in
      await clock.sleep(for: delay)
      while !Task.isCancelled {
        // The list's notice tells of a failure.
        if (try? await agent.records(probe, limit: 1)) != nil, !Task.isCancelled { reload() }
        await clock.sleep(for: timeBetweenChecks)
      }
    }
  }

  var timeBetweenChecks: Duration { Self.checkInterval * ((records?.total ?? 0) / 200 + 1) }

  func handle(_ signal: AgentSignal) {
    guard place != .drafts else { return }
    switch (signal, mode) {
    case (.item, .changes): refreshSoon(wholly: false)
    case (.itemsChanged(let ids, let state), .changes):
      edit { $0.change(Set(ids), to: state, listsReadItems: filter.includesRead) }
      if state == .unread, !rows.knownIDs.isSuperset(of: ids) { refreshSoon(wholly: true) }
    case (.recordsChanged(let name), .records)
    where name == place.subscription || place.source != nil:
      refreshSoon(wholly: true)
    case (.itemsChanged, .records), (.accountChanged, .records), (.configurationChanged, .records):
      refreshSoon(wholly: true)
    case (.itemsReset, _): reload(holdsStill: false)
    default: break
    }
  }

  /// Asks again for as many rows as there are.
  ///
  /// - Parameter holdsStill: While a row is selected, those that no longer belong stay too.
  @discardableResult
  func reload(holdsStill: Bool = true) -> Task<Void, Never> {
    fetch { [self] in
      let count = max(rows.knownIDs.count + Self.firstPageSize, Self.firstPageSize)
      var fresh: [ListRow] = []
      var next: String?
      var isShort = true
      while isShort {
        let page = try await page(
          after: next,
          limit: min(max(count - fresh.count, Self.firstPageSize), AgentReply.pageLimit))
        fresh = fresh + page.rows
        next = page.cursor
        // Many new rows must not make the selected one look as if it had gone.
        let selectedTime = rows.selected.last?.changedAt
        let isAboveSelection =
          selectedTime.map { time in fresh.last?.changedAt.map { $0 > time } == true } == true
        isShort = next != nil && fresh.count < count + (isAboveSelection ? AgentReply.pageLimit : 0)
      }
      // The margin is for the rows that are new. Left over, it would let the list grow at each reload.
      if next != nil, cursor != nil, let last = rows.all.last,
        let end = fresh.firstIndex(where: { $0.id == last.id && $0.changedAt == last.changedAt })
      {
        fresh.removeSubrange((end + 1)...)
      } else {
        cursor = next
      }
      rows.replace(with: fresh, keepsLeaving: holdsStill)
      isLoading = false
    }
  }

  func reloadDrafts() { if place == .drafts { reload() } }

  /// Waits a moment first, so that a burst of changes costs one fetch.
  private func refreshSoon(wholly: Bool) {
    needsReload = needsReload || wholly
    guard refreshTimer == nil else { return }
    refreshTimer = clock.schedule(after: .milliseconds(100)) { [self] in
      if needsReload { reload() } else { fetch { [self] in try await addNewest() } }
      refreshTimer = nil
      needsReload = false
    }
  }

  /// Reads from the newest item down to the first one that is loaded already.
  private func addNewest() async throws {
    // The agent's list lacks the rows that have been read. If that is all of them, older items
    // could not be told from new ones, so the next page is loaded to mark the boundary.
    if !filter.includesRead, !(rows.waiting + rows.all).contains(where: \.isUnread) {
      try await appendOlderPage()
    }
    let known = rows.knownIDs
    var page = try await page(after: nil, limit: Self.firstPageSize)
    var newest = page.rows
    while let after = page.cursor, !page.rows.contains(where: { known.contains($0.id) }) {
      if known.isEmpty || newest.count >= AgentReply.pageLimit {
        cursor = after
        return rows.replace(with: newest, keepsLeaving: true)
      }
      page = try await self.page(after: after, limit: Self.laterPageSize)
      newest += page.rows
    }
    rows.add(newest: newest)
  }

  private func appendOlderPage(limit: Int = laterPageSize) async throws {
    guard let cursor else { return }
    let page = try await page(after: cursor, limit: limit)
    self.cursor = page.cursor
    rows.append(page.rows)
  }

  private func page(after cursor: String?, limit: Int) async throws -> (
    rows: [ListRow], cursor: String?
  ) {
    if place == .drafts { return (try await draftRows(), nil) }
    guard var query else {
      let page = try await agent.list(filter, after: cursor ?? "", limit: limit)
      try Task.checkCancellation()
      let rows = page.items.filter {
        !hidden.contains($0.id) && !Dialect.isBookkeeping(type: $0.recordType)
      }.map {
        ListRow($0, namesSubscription: place.subscription == nil)
      }
      return (rows, page.items.count < limit ? nil : page.cursor)
    }

    query.after = cursor
    let page = try await agent.records(query, limit: limit)
    try Task.checkCancellation()
    if cursor == nil { records = page }
    return (page.rows.map { ListRow($0, showing: query.columns) }, page.cursor)
  }

  /// A draft whose record the agent no longer knows has a row all the same.
  private func draftRows() async throws -> [ListRow] {
    var rows: [ListRow] = []
    for (_, entries) in drafts.all.grouped(by: \.stem) {
      var reply: RecordReply?
      if let id = entries[0].itemID { reply = try? await agent.record(id, .stored) }
      try Task.checkCancellation()
      rows.append(ListRow(entries[0], about: reply))
    }
    return rows
  }

  /// Runs `body` after the fetches before it, unless another list is asked for first.
  @discardableResult
  private func fetch(_ body: @escaping @MainLoop () async throws -> Void) -> Task<Void, Never> {
    fetchCount += 1
    let task = spawn { [self, number = fetchCount] in
      defer { fetches[number] = nil }
      do {
        try await lock.withLock {
          try Task.checkCancellation()
          try await body()
        }
      } catch {
        // The notice says that there is no agent, and the list is loaded again when it is back.
        if !Task.isCancelled, (error as? AgentError)?.meansNoAgent != true { views.tell(of: error) }
      }
      if !Task.isCancelled { edit { $0.admit(within: room) } }
    }
    fetches[fetchCount] = task
    return task
  }
}
