import AgentAPI
import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform
import Vocabulary

/// Answers every question about a list of records, whether a subscription or a source names it.
@MainLoop
final class RecordLister {
  /// How many bytes of records are worked through in one turn of the loop.
  private static let bytesInTurn = 128 << 10
  /// What a record counts for beside its size.
  private static let recordOverhead = 1 << 10
  /// A call waits no longer than this for the server, which is less than D-Bus clients do.
  private static let patience = Duration.seconds(15)

  private let inbox: Inbox
  private let accounts: Accounts
  private let preferences: Preferences
  private let clock: any Timekeeper
  private let snapshots: Snapshots
  private let messages: MessageLister
  /// By account and list. One that outlasts a call is joined by the next.
  private var catchUps: [[String]: Task<(any Error)?, Never>] = [:]

  private var lists: RecordLists { inbox.recordLists }

  init(
    inbox: Inbox, accounts: Accounts, preferences: Preferences, failures: FailureLog,
    clock: any Timekeeper
  ) {
    self.inbox = inbox
    self.accounts = accounts
    self.preferences = preferences
    self.clock = clock
    snapshots = Snapshots(lists: inbox.recordLists, failures: failures, clock: clock)
    messages = MessageLister(history: inbox.history, lists: inbox.recordLists)
  }

  func page(for query: RecordsQuery, limit: Int) async throws -> RecordsPage {
    let settings =
      try query.source.map(preferences.settings.browsing)
      ?? preferences.settings.subscription(named: query.subscription)
    let question = try Question(query, of: settings.source)
    guard let account = accounts[settings.account] else {
      throw AgentFault.accountNotRunning(settings.account)
    }
    let schema = preferences.settings.schemas[settings.account]
    guard settings.source.hasRecords else {
      guard let feed = account.feed else { throw AgentFault.accountNotRunning(settings.account) }
      return try await messages.page(
        for: query, of: settings, from: feed, schema: schema, limit: limit)
    }
    if settings.isBrowsing {
      if let problem = query.source.flatMap({
        schema.flatMap(SchemaCheck.init)?.problem(withType: $0.recordType)
      }) {
        throw ValueError(problem)
      }
      account.browse(settings)
    }
    var page = try await head(
      of: settings, in: account, catchingUp: !query.isCached && !query.isProbe && query.after == nil
    )
    guard let watch = try lists.watch(for: settings) else { return page }
    if query.isProbe {
      page.total = try lists.count(of: watch)
      return page
    }
    let (id, start) = try await snapshot(
      for: query, question, of: watch, schema: schema, noting: &page)
    try await fill(&page, from: id, startingAt: start, of: watch, for: query, limit: limit)
    return page
  }

  // MARK: How current it is

  private func head(of settings: SubscriptionSettings, in account: RunningAccount, catchingUp: Bool)
    async throws -> RecordsPage
  {
    var page = RecordsPage()
    if let watch = try lists.watch(for: settings) {
      if !watch.keepsRecords {
        try lists.begin(watch)
        try account.feed?.loadRecords()
      }
      try lists.noteAsking(for: watch)
      page.extent = try lists.state(of: watch)?.extent ?? .loading
    }
    var failure: (any Error)?
    if catchingUp, page.extent != .loading, !isOutOfService(account.status) {
      do { failure = try await catchUp(settings, in: account) } catch is DeadlineError {
        page.isCatchingUp = true
      }
    }
    let status = account.status
    // A server that has withdrawn its indexes leaves a list that was whole as it was.
    page.isOffline =
      failure != nil || isOutOfService(status) || status.failing.contains(settings.name)
      || status.state == .blocked && page.extent == .complete && !settings.isBrowsing
    page.isCatchingUp = page.isCatchingUp || status.state == .starting && !page.isOffline
    guard page.isOffline else { return page }
    page.problem = status.of(subscription: settings.name).detail.nonEmpty ?? failure.map { "\($0)" }
    page.staleSince = try lists.watch(for: settings).flatMap(lists.state(of:))?.checked
    if page.extent == .loading { try account.feed?.loadRecords() }
    return page
  }

  /// Returns why that failed, if it did.
  private func catchUp(_ settings: SubscriptionSettings, in account: RunningAccount) async throws
    -> (any Error)?
  {
    let key = [settings.account, settings.name]
    let task =
      catchUps[key]
      ?? spawn { [self] in
        defer { catchUps[key] = nil }
        do { try await account.feed?.catchUp(list: settings.name) } catch { return error }
        return nil
      }
    catchUps[key] = task
    let done = Wakeup()
    spawn {
      _ = await task.value
      done.ring()
    }
    try await clock.withDeadline(Self.patience) { await done.wait() }
    try Task.checkCancellation()
    return await task.value
  }

  /// An account whose subscriptions are blocked one by one still reaches its server.
  private func isOutOfService(_ status: AccountStatus) -> Bool {
    [.offline, .signedOut].contains(status.state) || status.waitsForKeyring
      || status.state == .blocked && status.subscriptions.isEmpty
  }

  // MARK: Its rows

  private func snapshot(
    for query: RecordsQuery, _ asked: Question, of watch: Watch, schema: ContainerSchema?,
    noting page: inout RecordsPage
  ) async throws -> (id: Int64, start: Int) {
    let cursor = try query.after.map(Self.parts(ofCursor:))
    if let cursor, snapshots.places(of: cursor.id) != nil { return (cursor.id, cursor.start) }
    guard cursor == nil || !query.includesFields else {
      throw AgentError.failed(
        "the list has waited too long for its next page to be asked for. Start it again")
    }
    var question = asked
    // Some entries may have been judged by an earlier predicate.
    if watch.hasBeenEdited {
      question.condition = Condition(allOf: [asked.condition, watch.source.predicate])
    }
    var answer: Sieve.Answer?
    let isLoaded = page.extent != .loading
    let id = try await snapshots.add(isPinned: query.includesFields) { [self] in
      var sieve = Sieve(question)
      let found = try await sieve.answer(from: lists, of: watch)
      if found.total > 0, isLoaded {
        try await check(asked, finding: found, of: watch, schema: schema)
      }
      answer = found
      return found.places
    }
    guard let cursor else {
      page.total =
        watch.hasBeenEdited && asked.condition == .always ? answer?.places.count : answer?.total
      page.matching = answer?.places.count
      return (id, 0)
    }
    let previous = answer?.places.firstIndex { $0.record == cursor.record }
    return (id, previous.map { $0 + 1 } ?? cursor.start)
  }

  private func check(
    _ question: Question, finding answer: Sieve.Answer, of watch: Watch, schema: ContainerSchema?
  ) async throws {
    guard question.condition != .always || !question.namedFields.isEmpty else { return }
    let isOwn = { (type: ContainerSchema.RecordType) in
      watch.source.recordType.map { CoreData.plain($0) == CoreData.plain(type.name) } ?? true
    }
    if let schema, let declared = schema.types.filter(isOwn).nonEmpty {
      return try question.check(
        against: ContainerSchema(types: declared, isComplete: true), isTopic: false)
    }
    var examples = try answer.examples + lists.samples(of: watch)
    if (try? question.check(against: ContainerSchema(sampling: examples), isTopic: false)) != nil {
      return
    }
    // Before it is refused, a field is looked for in every record, and in those of other lists.
    var wide = question
    wide.condition = .all(
      question.namedFields.map { .filter(QueryFilter(.field($0), .equals, .int64(0))) } + [
        question.condition
      ])
    var sieve = Sieve(wide)
    examples += try await sieve.answer(from: lists, of: watch).examples
    examples += try inbox.history.copies(of: watch.profile.account, limit: 200).filter(
      watch.source.hasType)
    try question.check(against: ContainerSchema(sampling: examples), isTopic: false)
  }

  private func fill(
    _ page: inout RecordsPage, from id: Int64, startingAt start: Int, of watch: Watch,
    for query: RecordsQuery, limit: Int
  )
    async throws
  {
    let composer = RowComposer(settings: watch.settings, query: query)
    let search = WordSearch(query.search ?? "")
    let places = snapshots.places(of: id) ?? []
    var rest = places.dropFirst(start)
    var shown: [RecordLists.Entry] = []
    var room = AgentReply.pageBytes
    var workInTurn = 0
    while shown.count < limit, room > 0, let place = rest.popFirst() {
      if workInTurn >= Self.bytesInTurn {
        await MainLoop.yield()
        try Task.checkCancellation()
        workInTurn = 0
      }
      guard var entry = try lists.entry(at: place, of: watch) else { continue }
      workInTurn +=
        entry.record.approximateSize * (search == nil ? 1 : WordSearch.costOfByte)
        + Self.recordOverhead
      if let search,
        try await !search.isFound(in: composer.searchedText(of: entry.record, at: entry.address))
      {
        continue
      }
      var row = composer.row(id: entry.id, for: entry.record, at: entry.address)
      row.recordKey = entry.recordKey
      row.isUnread = entry.isUnread
      page.rows.append(row)
      room -= row.record?.approximateSize ?? 0
      // Only its version is needed from here on.
      if entry.record.changeTag != nil { entry.record.fields = [:] }
      shown.append(entry)
    }
    if !shown.isEmpty {
      try lists.noteListing(shown, withFields: query.includesFields && query.columns.isEmpty)
    }
    guard !rest.isEmpty else { return snapshots.end(id) }
    page.cursor = "\(id) \(rest.startIndex) \(places[rest.startIndex - 1].record)"
  }

  /// A cursor also names the last record, after which a snapshot that has been made again goes on.
  private static func parts(ofCursor text: String) throws -> (id: Int64, start: Int, record: Int64)
  {
    let numbers = text.split(separator: " ").compactMap { Int64($0) }
    guard numbers.count == 3, numbers[1] > 0 else {
      throw AgentError.invalid("the cursor is not one that a reply gave")
    }
    return (numbers[0], Int(numbers[1]), numbers[2])
  }
}
