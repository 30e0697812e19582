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
    page.isCatchingUp = account?.status.state == .starting && !page.isOffline
    guard let watch = try recordLists.watch(for: settings) else { return page }
    if !watch.keepsRecords {
      try recordLists.begin(watch)
      try account?.feed?.loadRecords()
    }
    let state = try recordLists.state(of: watch)
    page.extent = state?.extent ?? .loading
    // A server that has withdrawn its indexes leaves a list that was whole as it was.
    if account?.status.state == .blocked, page.extent == .complete { page.isOffline = true }
    if page.isOffline { page.staleSince = state?.checked }
    if query.after == nil { page.total = try recordLists.count(of: watch) }
    let entries: [RecordLists.Entry]
    (entries, page.cursor) = try await self.entries(of: watch, for: query, limit: limit)
    if query.includesFields { try recordLists.noteShowing(entries) }
    page.rows = entries.map { row(for: $0, of: settings, includingFields: query.includesFields) }
    return page
  }

  /// An account whose subscriptions are blocked one by one still reaches its server.
  private func isOutOfService(_ status: AccountStatus) -> Bool {
    [.offline, .signedOut].contains(status.state) || status.waitsForKeyring
      || status.state == .blocked && status.subscriptions.isEmpty
  }

  private func entries(of watch: Watch, for query: RecordsQuery, limit: Int) async throws -> (
    [RecordLists.Entry], cursor: String?
  ) {
    let words = foldedForSearch(query.search ?? "").split(whereSeparator: \.isWhitespace)
    let positions = try recordLists.positions(
      of: watch, after: query.after, limit: words.isEmpty ? limit + 1 : .max)
    var entries: [RecordLists.Entry] = []
    for (index, position) in positions.enumerated() {
      if entries.count == limit { return (entries, positions[index - 1].text) }
      if index % 100 == 99 {
        await MainLoop.yield()
        try Task.checkCancellation()
      }
      guard let entry = try recordLists.entry(at: position, of: watch) else { continue }
      let text = words.isEmpty ? "" : foldedForSearch(searchedText(of: entry, in: watch.settings))
      if words.allSatisfy({ text.contains($0) }) { entries.append(entry) }
    }
    return (entries, words.isEmpty && positions.count > limit ? positions.last?.text : nil)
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
    let longest = record.displayFields.compactMap {
      $0.value.string == nil ? nil : $0.value.readableText.trimmed
    }.sorted { $0.utf8.count > $1.utf8.count }
    let lines =
      (templateLines(for: entry, of: settings) + [Headline.line(about: record) ?? record.name]
      + longest.prefix(2)).distinct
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
