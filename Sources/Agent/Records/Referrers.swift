import AgentAPI
import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform
import Vocabulary

/// Finds the records that refer to one: those that the ledger has, and those that the server can be asked for.
@MainLoop
final class Referrers {
  struct Page {
    var records: [(address: RecordAddress, record: Record)] = []
    var relations: [Relation] = []
    /// `nil` after the last page.
    var cursor: String?
    /// Why some may be missing.
    var fault: (any Error)?
  }

  /// A field through which records may refer to the one in hand.
  private struct Link: Hashable {
    let account: String
    let database: DatabaseScope
    let type: String
    let field: String
    let isList: Bool
  }

  /// A referrer, without its fields.
  private struct Entry {
    let address: RecordAddress
    let created: Int64
    let tag: String

    /// Sorts oldest first.
    var position: (Int64, String) { (created, address.name) }
  }

  /// Each costs a request.
  private static let linkLimit = 8
  /// How long a field is believed to have no index.
  private static let refusalLifetime = Duration.seconds(900)
  /// How many records are looked up at once, until their size is known.
  private static let firstBatch = 4

  private let inbox: Inbox
  private let feeds: any FeedDirectory
  private let records: RecordService
  private let preferences: Preferences
  private let clock: any Timekeeper
  private var refusedAt: [Link: Duration] = [:]
  /// What the latest first page found, for the pages after it.
  private var inHand: (key: String, entries: [Entry], fault: (any Error)?)?

  init(
    inbox: Inbox, feeds: any FeedDirectory, records: RecordService, preferences: Preferences,
    clock: any Timekeeper
  ) {
    self.inbox = inbox
    self.feeds = feeds
    self.records = records
    self.preferences = preferences
    self.clock = clock
  }

  /// Oldest first.
  func page(for subject: any Subject, after cursor: String?, limit: Int, bytes: Int) async throws
    -> Page
  {
    guard let address = subject.address, !subject.isMessage else { return Page() }
    let start = try cursor.map(Self.position(in:)) ?? (.min, "")
    let all =
      if cursor != nil, let inHand, inHand.key == subject.key { inHand } else {
        try await search(for: subject, at: address)
      }
    var rest = all.entries.drop { $0.position <= start }
    var page = Page(fault: all.fault)
    var room = bytes
    var largest = 0
    while !rest.isEmpty, page.records.count < limit, room > 0 {
      let fitting = largest == 0 ? Self.firstBatch : max(1, room / largest)
      let batch = Array(rest.prefix(min(fitting, limit - page.records.count)))
      let answers = try await contents(of: batch, beside: subject)
      for entry in batch where room > 0 {
        rest.removeFirst()
        page.cursor = "\(entry.created) \(entry.address.name)"
        page.fault = page.fault ?? answers[entry.address]?.fault
        guard let record = answers[entry.address]?.recordIfFound else { continue }
        page.records.append((entry.address, record))
        largest = max(largest, record.approximateSize)
        room -= record.approximateSize
      }
      await MainLoop.yield()
      try Task.checkCancellation()
    }
    if rest.isEmpty { page.cursor = nil }
    inHand = rest.isEmpty ? nil : all
    page.relations = try Relation.all(
      to: address.name, ofType: subject.recordType ?? "",
      among: page.records.map(\.record) + (cursor == nil ? samples(beside: subject) : []),
      schema: cursor == nil ? preferences.settings.schemas[subject.account] : nil)
    return page
  }

  private static func position(in cursor: String) throws -> (Int64, String) {
    guard let (time, name) = cursor.halves(around: " "), let created = Int64(time) else {
      throw AgentError.invalid("the cursor is not one that a reply gave")
    }
    return (created, name)
  }

  /// From the store where it has that very version, and else from the server.
  private func contents(of entries: [Entry], beside subject: any Subject) async throws
    -> [RecordAddress: RecordAnswer]
  {
    var answers: [RecordAddress: RecordAnswer] = [:]
    for entry in entries {
      answers[entry.address] = try inbox.related.copy(
        at: entry.address, tagged: entry.tag, beside: subject
      ).map(RecordAnswer.found)
    }
    let lacking = entries.map(\.address).filter { answers[$0] == nil }
    return answers.merging(await records.lookUp(lacking, beside: subject)) { $1 }
  }

  private func search(for subject: any Subject, at address: RecordAddress) async throws -> (
    key: String, entries: [Entry], fault: (any Error)?
  ) {
    var found: [String: Entry] = [:]
    func add(_ record: Record, at place: RecordAddress) {
      found[record.name] = Entry(
        address: place, created: record.created?.time.milliseconds ?? 0, tag: record.version)
    }
    try await inbox.recordLists.forEachRecord(mentioning: address.name, like: subject) {
      place, record in
      if record.links.contains(where: { $0.target == address.name }) { add(record, at: place) }
    }
    var fault: (any Error)?
    for link in try links(to: subject, at: address) {
      do {
        try await list(link, to: address, for: subject) { record in
          add(
            record,
            at: RecordAddress(database: address.database, zone: address.zone, name: record.name))
        }
      } catch let error as CloudKitError where error.isRefusal {
        refusedAt[link] = clock.uptime
      } catch {
        try Task.checkCancellation()
        fault = error
        break
      }
    }
    return (subject.key, found.values.sorted { $0.position < $1.position }, fault)
  }

  private func list(
    _ link: Link, to address: RecordAddress, for subject: any Subject, _ handle: (Record) -> Void
  ) async throws {
    let filter = QueryFilter(
      .field(link.field), link.isList ? .listContains : .equals,
      .reference(Reference(recordName: address.name)))
    let query = RecordQuery(recordType: link.type, filters: [filter])
    var continuation: String?
    repeat {
      let page = try await clock.withDeadline(.seconds(5)) { [feeds, continuation] in
        try await feeds.feed(for: subject).list(query, beside: address, continuation: continuation)
      }
      guard page.continuation == nil || page.continuation != continuation else {
        throw FeedFault.incompleteReply
      }
      page.records.forEach(handle)
      continuation = page.continuation
    } while continuation != nil
  }

  private func samples(beside subject: any Subject) throws -> [Record] {
    try inbox.history.copies(of: subject.account, limit: 200)
  }

  private func links(to subject: any Subject, at address: RecordAddress) throws -> [Link] {
    let schema =
      try preferences.settings.schemas[subject.account]
      ?? ContainerSchema(sampling: samples(beside: subject))
    refusedAt = refusedAt.filter { clock.uptime - $0.value < Self.refusalLifetime }
    let all = schema.types.flatMap { type in
      type.fields.filter {
        $0.type == .reference && !$0.isSystem && ($0.isQueryable || !schema.isComplete)
      }.map {
        Link(
          account: subject.account, database: address.database, type: type.name, field: $0.name,
          isList: $0.isList)
      }
    }
    // A field is most often named after the type that it refers to.
    let typeName = (subject.recordType ?? "").lowercased()
    let likely = all.filter { $0.field.lowercased().contains(typeName) }
    return Array((likely + all).distinct.filter { refusedAt[$0] == nil }.prefix(Self.linkLimit))
  }
}
