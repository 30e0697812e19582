import AgentAPI
import CloudKitModel
import Harness
import Platform
import Vocabulary

/// An agent with one subscription, whose replies take time and whose writes can be refused.
@MainLoop
final class FakeAgent: AgentLink {
  var onSignal: (AgentSignal) -> Void = { _ in }
  var latency: () -> Duration = { .milliseconds(200) }
  var refuses: (_ recordKey: String) -> Bool = { _ in false }
  /// How long after a write's signal its reply comes.
  var receiptDelay: Duration?
  var isRunning = true
  /// Of every record.
  var referrers: [RecordRow] = []

  /// Oldest first.
  private(set) var items: [ItemReport] = []
  private(set) var records: [String: Record] = [:]
  /// Every text that has been written, and to which record.
  private(set) var written: [(recordKey: String, text: String)] = []
  /// The typed texts that an Undo has replaced.
  private(set) var withdrawn: [String] = []
  private(set) var markedRead: [String] = []
  private(set) var lookups = 0
  private let clock: ManualClock
  private var versions = 0
  private var itemCount = 0

  init(clock: ManualClock) { self.clock = clock }

  /// Another device creates or edits a record.
  func change(_ key: String, _ fields: [String: FieldValue] = [:]) {
    let isNew = records[key] == nil
    save(key, fields)
    let earlier = items.indices.filter { items[$0].recordKey == key && items[$0].state == .unread }
    for index in earlier { items[index].state = .superseded }
    var item = ItemReport(id: "i\(itemCount)", title: key)
    itemCount += 1
    item.account = "test"
    item.subscription = "notes"
    item.recordKey = key
    item.reason = isNew ? .created : .updated
    item.changedAt = clock.now
    items.append(item)
    if !earlier.isEmpty {
      signal(.itemsChanged(ids: earlier.map { items[$0].id }, to: .superseded))
    }
    signal(.item(item))
  }

  /// The record is deleted, and the agent no longer knows its items.
  func vanish(_ key: String) {
    let ids = items.filter { $0.recordKey == key }.map(\.id)
    records[key] = nil
    items.removeAll { $0.recordKey == key }
    signal(.itemsChanged(ids: ids, to: .removed))
    signal(.recordsChanged(subscription: "notes"))
  }

  private func save(_ key: String, _ fields: [String: FieldValue]) {
    versions += 1
    let old =
      records[key]?.fields ?? [
        "title": .string(key), "status": .string("open"), "stars": .int64(3),
      ]
    let json: JSON = [
      "recordName": key, "recordType": "Note", "recordChangeTag": "v\(versions)",
      "modified": ["timestamp": versions] as JSON,
      "fields": old.merging(fields) { $1 }.mapValues(\.json),
    ]
    records[key] = Record(json: json)
    signal(.recordsChanged(subscription: "notes"))
  }

  private func signal(_ signal: AgentSignal) { if isRunning { onSignal(signal) } }

  func reply(to request: AgentRequest) async throws -> AgentReply {
    guard isRunning else { throw AgentError.notRunning }
    switch request {
    case .record(_, _, .fields), .perform, .edit: await clock.sleep(for: latency())
    default: await clock.sleep(for: .milliseconds(1))
    }
    try Task.checkCancellation()
    guard isRunning else { throw AgentError.unanswered }
    let reply = try await answer(request)
    switch request {
    case .perform, .edit: if let receiptDelay { await clock.sleep(for: receiptDelay) }
    default: break
    }
    return reply
  }

  private func answer(_ request: AgentRequest) async throws -> AgentReply {
    switch request {
    case .revision: return AgentReply(arguments: [.uint32(AgentReply.revision)])
    case .status:
      var account = AgentStatus.Account(name: "test", .connected)
      account.subscriptions = [SubscriptionStatus(name: "notes", .connected)]
      account.environment = .development
      return AgentReply(AgentStatus(accounts: [account]))
    case .list(let filter, let cursor, let limit):
      let page = items.prefix(Int(cursor) ?? .max).enumerated().reversed().filter {
        filter.includesRead || $1.state == .unread
      }.prefix(limit)
      return AgentReply(page.map(\.element), cursor: page.last.map { String($0.offset) } ?? cursor)
    case .referrersPage:
      var page = ReferrersPage()
      page.rows = referrers
      await clock.sleep(for: latency())
      return AgentReply(page)
    case .records(let query, let limit):
      var page = openRecords
      let start = query.after.flatMap { Int($0) } ?? 0
      page.cursor = start + limit < page.rows.count ? String(start + limit) : nil
      page.rows = Array(page.rows.dropFirst(start).prefix(limit))
      return AgentReply(page)
    case .record(let id, _, let depth):
      if depth != .stored { lookups += 1 }
      var reply = RecordReply(item: try item(id), record: records[try item(id).recordKey])
      reply.actions = Self.offers
      return AgentReply(reply)
    case .actions: return AgentReply(Self.offers)
    case .markItems(let ids, let isRead):
      for index in items.indices where ids.contains(items[index].id) {
        items[index].state = isRead ? .read : .unread
      }
      if isRead { markedRead += ids }
      signal(.itemsChanged(ids: ids, to: isRead ? .read : .unread))
    case .forget(let ids, _):
      items.removeAll { ids.contains($0.id) }
      signal(.itemsChanged(ids: ids, to: .removed))
    case .perform(let id, _, let options):
      return try write(
        options.input.map { ["reply": .string($0)] } ?? ["status": .string("done")], to: id, options
      )
    case .edit(let id, let fields, let options):
      guard let (name, json) = fields[0].halves(around: ":"),
        let value = FieldValue(json: try JSON(parsing: json.after(prefix: "json=") ?? ""))
          as FieldValue?
      else { throw AgentError.invalid(fields[0]) }
      return try write([name: value], to: id, options, isUndo: !options.isFromEditor)
    default: break
    }
    return .empty
  }

  private static let offers: [ActionOffer] = {
    var reply = ActionOffer(name: "reply", label: "Reply")
    var resolve = ActionOffer(name: "resolve", label: "Resolve")
    reply.question = "Your reply"
    reply.deletes = false
    resolve.deletes = false
    return [reply, resolve]
  }()

  private var openRecords: RecordsPage {
    var page = RecordsPage()
    let open = records.values.filter { $0["status"] == .string("open") }
    page.rows = open.sorted {
      $0.modified?.time.milliseconds ?? 0 > $1.modified?.time.milliseconds ?? 0
    }.map { record in
      var row = RecordRow(id: "r-" + record.name, title: record.name)
      row.recordKey = record.name
      row.changeTag = record.changeTag
      row.changedAt = record.modified?.time
      return row
    }
    page.extent = .complete
    page.total = page.rows.count
    return page
  }

  func item(_ id: String) throws -> ItemReport {
    if let item = items.first(where: { $0.id == id }) { return item }
    guard let key = id.after(prefix: "r-"), records[key] != nil else {
      throw AgentError.unknownItem
    }
    var item = ItemReport(id: id, title: key)
    item.account = "test"
    item.subscription = "notes"
    item.recordKey = key
    item.state = .read
    return item
  }

  private func write(
    _ fields: [String: FieldValue], to id: String, _ options: ActOptions, isUndo: Bool = false
  ) throws -> AgentReply {
    let key = try item(id).recordKey
    guard !refuses(key) else { throw AgentError.failed("the server refused") }
    let isCurrent =
      try options.changeTag.map { $0 == records[key]?.changeTag } ?? (item(id).state != .superseded)
    guard isCurrent else {
      throw AgentError.conflict
    }
    let undo = fields.keys.map {
      "\($0):json=" + (records[key]?[$0] ?? .string("")).json.serialized
    }
    written += fields.values.compactMap(\.string).map { (key, $0) }
    if isUndo {
      withdrawn += fields.keys.filter { $0 != "status" }.compactMap { records[key]?[$0]?.string }
    }
    save(key, fields)
    return AgentReply(WriteReceipt(changeTag: records[key]?.changeTag, undo: undo))
  }
}
