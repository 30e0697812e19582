import AgentAPI
import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform
import Rendering
import Vocabulary

/// Answers for the Records view: the records that match a subscription now.
@MainLoop
struct RecordLister {
  /// How many bytes of records are worked through in one turn of the loop.
  private static let bytesInTurn = 128 << 10
  /// What a record counts for beside its size.
  private static let recordOverhead = 1 << 10

  let recordLists: RecordLists
  let accounts: Accounts
  let preferences: Preferences

  func page(for query: RecordsQuery, limit: Int) async throws -> RecordsPage {
    let settings = try preferences.settings.subscription(named: query.subscription)
    guard settings.source.hasRecords else {
      throw AgentError.invalid(
        "\(settings.name) follows a topic, which has no records. See: ckbell history --all --subscription \(settings.name)"
      )
    }
    let account = accounts[settings.account]
    var page = RecordsPage()
    page.isOffline =
      account.map { isOutOfService($0.status) || $0.status.failing.contains(settings.name) } ?? true
    if page.isOffline {
      page.problem = account?.status.of(subscription: settings.name).detail.nonEmpty
    }
    page.isCatchingUp = account?.status.state == .starting && !page.isOffline
    guard let watch = try recordLists.watch(for: settings) else { return page }
    if !watch.keepsRecords {
      try recordLists.begin(watch)
      try account?.feed?.loadRecords()
    }
    let state = try recordLists.state(of: watch)
    if state?.extent == .loading, page.isOffline { try account?.feed?.loadRecords() }
    page.extent = state?.extent ?? .loading
    // A server that has withdrawn its indexes leaves a list that was whole as it was.
    if account?.status.state == .blocked, page.extent == .complete { page.isOffline = true }
    if page.isOffline { page.staleSince = state?.checked }
    if query.after == nil { page.total = try recordLists.count(of: watch) }
    var shown: [RecordLists.Entry] = []
    page.cursor = try await forEachEntry(of: watch, for: query, limit: limit) { entry in
      page.rows.append(row(for: entry, of: settings, includingFields: query.includesFields))
      shown.append(entry)
    }
    if !shown.isEmpty { try recordLists.noteListing(shown, withFields: query.includesFields) }
    return page
  }

  /// An account whose subscriptions are blocked one by one still reaches its server.
  private func isOutOfService(_ status: AccountStatus) -> Bool {
    [.offline, .signedOut].contains(status.state) || status.waitsForKeyring
      || status.state == .blocked && status.subscriptions.isEmpty
  }

  /// Returns the cursor of the next page, if there is one.
  private func forEachEntry(
    of watch: Watch, for query: RecordsQuery, limit: Int, _ handle: (RecordLists.Entry) -> Void
  ) async throws -> String? {
    let search = WordSearch(query.search ?? "")
    let positions = try recordLists.positions(
      of: watch, after: query.after, limit: search == nil ? limit + 1 : .max)
    var count = 0
    var room = AgentReply.pageBytes
    var workInTurn = 0
    for (index, position) in positions.enumerated() {
      if count == limit || room <= 0 { return positions[index - 1].text }
      if workInTurn >= Self.bytesInTurn {
        await MainLoop.yield()
        try Task.checkCancellation()
        workInTurn = 0
      }
      guard let entry = try recordLists.entry(at: position, of: watch) else { continue }
      let size = entry.record.approximateSize
      workInTurn += size * (search == nil ? 1 : WordSearch.costOfByte) + Self.recordOverhead
      if let search, try await !search.isFound(in: searchedText(of: entry, in: watch.settings)) {
        continue
      }
      handle(entry)
      count += 1
      if query.includesFields { room -= size }
    }
    return search == nil && positions.count > limit ? positions.last?.text : nil
  }

  private func searchedText(of entry: RecordLists.Entry, in settings: SubscriptionSettings)
    -> String
  {
    (templateLines(for: entry, of: settings) + [entry.record.name]
      + entry.record.displayFields.map(\.value.readableText)).joined(separator: "\n")
  }

  /// A template without a field says the same of every record, and so nothing of this one.
  private func templateLines(for entry: RecordLists.Entry, of settings: SubscriptionSettings)
    -> [String]
  {
    let values = Template.Values(
      address: entry.address, record: entry.record, reason: nil, subscription: settings.name)
    return [settings.title, settings.body].compactMap { template in
      guard let template, template.namesFields, template.references.isEmpty else { return nil }
      return template.text(values).trimmed.nonEmpty
    }
  }

  private func row(
    for entry: RecordLists.Entry, of settings: SubscriptionSettings, includingFields: Bool
  ) -> RecordRow {
    let record = entry.record
    // Only the start of a text is shown, so only that is worded.
    let texts = record.displayFields.compactMap(\.value.string).sorted {
      $0.utf8.count > $1.utf8.count
    }
    let longest = texts.lazy.compactMap {
      FieldValue.string($0.shortened(to: 2000)).readableText.trimmed.nonEmpty
    }
    let lines =
      (templateLines(for: entry, of: settings) + [Headline.line(about: record) ?? record.name]
      + Array(longest.prefix(2))).distinct
    var row = RecordRow(id: entry.id, title: lines[0].shortened(to: 200))
    row.body = lines.dropFirst().first?.shortened(to: 200) ?? ""
    row.recordKey = entry.recordKey
    row.recordName = record.name
    row.recordType = record.type
    row.changeTag = record.changeTag
    row.changedAt = record.modified?.time
    row.isUnread = entry.isUnread
    row.record = includingFields ? record : nil
    return row
  }
}
