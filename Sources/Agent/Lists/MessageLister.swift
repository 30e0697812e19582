import AgentAPI
import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform
import Rendering
import Vocabulary

/// Lists the messages that an ntfy server still has. Nothing of them is stored for that.
@MainLoop
final class MessageLister {
  private let history: History
  private let lists: RecordLists
  /// What the latest first page found, for the pages after it.
  private var inHand: (query: RecordsQuery, messages: [Record])?

  init(history: History, lists: RecordLists) {
    self.history = history
    self.lists = lists
  }

  func page(
    for query: RecordsQuery, of settings: SubscriptionSettings, from feed: any Feed,
    schema: ContainerSchema?, limit: Int
  ) async throws -> RecordsPage {
    var page = RecordsPage()
    page.extent = .complete
    guard !query.isProbe else { return page }
    var first = query
    first.after = nil
    let messages: [Record]
    if query.after != nil, let inHand, inHand.query == first {
      messages = inHand.messages
    } else {
      let cached = try await feed.messages(in: settings.source.topic).map {
        try withLongText($0, of: settings)
      }
      let all = cached.filter(settings.source.matches)
      messages = try await answer(query, about: all, of: settings, schema: schema)
      page.untested = try untestedCount(among: cached, leaving: messages, query, settings)
      page.total = all.count
      page.matching = messages.count
    }
    var rest = messages.dropFirst(max(0, Int(try cursorPosition(in: query.after ?? "") ?? 0)))
    var room = AgentReply.pageBytes
    while page.rows.count < limit, room > 0, let message = rest.popFirst() {
      page.rows.append(try row(for: message, of: settings, query))
      room -= message.approximateSize
    }
    page.cursor = rest.isEmpty ? nil : String(rest.startIndex)
    inHand = rest.isEmpty ? nil : (first, messages)
    return page
  }

  private func answer(
    _ query: RecordsQuery, about all: [Record], of settings: SubscriptionSettings,
    schema: ContainerSchema?
  ) async throws -> [Record] {
    let question = try Question(query, of: settings.source)
    if let schema { try question.check(against: schema, isTopic: true) }
    let search = WordSearch(query.search ?? "")
    var found: [Record] = []
    for message in all where question.condition.isKnownToMatch(message) {
      let text = message.displayFields.map(\.value.readableText).joined(separator: "\n")
      if try await search?.isFound(in: text) != false { found.append(message) }
    }
    let ages = found.indices.map {
      (key: $0, age: (found[$0].modified?.time.milliseconds ?? 0, Int64($0)))
    }
    return question.order(of: ages, keys: found.map(question.sortKey(of:))).map { found[$0] }
  }

  /// The subscription has read and tested the long texts since its baseline, and kept those that match.
  private func untestedCount(
    among cached: [Record], leaving found: [Record], _ query: RecordsQuery,
    _ settings: SubscriptionSettings
  ) throws -> Int {
    let baseline = try lists.watch(for: settings)?.baseline
    let asksForText =
      try query.search?.nonEmpty != nil
      || Question(query, of: settings.source).condition.testsMessageText
    let listed = Set(found.map(\.name))
    return cached.count { message in
      guard message.unreadText != nil, !listed.contains(message.name) else { return false }
      if settings.source.matches(message) { return asksForText }
      guard let baseline, let time = message.modified?.time, time >= baseline else {
        return settings.source.predicate.testsMessageText
      }
      return false
    }
  }

  /// The server only attaches a long text, and the history's copy may have it.
  private func withLongText(_ message: Record, of settings: SubscriptionSettings) throws -> Record {
    guard message.unreadText != nil,
      let item = try history.latestItem(at: address(of: message, in: settings), of: settings),
      let copy = try history.copy(of: item), copy.version == message.version
    else { return message }
    return copy
  }

  private func address(of message: Record, in settings: SubscriptionSettings) -> RecordAddress {
    RecordAddress(database: .public, zone: ZoneID(name: settings.source.topic), name: message.name)
  }

  /// It has its item's id, if the history has one.
  private func row(for record: Record, of settings: SubscriptionSettings, _ query: RecordsQuery)
    throws -> RecordRow
  {
    let address = address(of: record, in: settings)
    let item = try history.latestItem(at: address, of: settings)
    var row = RowComposer(settings: settings, query: query).row(
      id: item?.id ?? record.name, for: record, at: address)
    let message = Message(record)
    row.title = (message.title ?? message.text.plain).oneLine(limit: 200)
    row.body = message.title == nil ? "" : message.text.plain.oneLine(limit: 200)
    row.isUnread = item?.isRead == false
    return row
  }
}
