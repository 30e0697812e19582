import CloudKitModel
import Diagnostics
import Platform
import Vocabulary

/// What has changed in the inbox. It is published only once it has been committed.
package enum InboxEvent: Sendable {
  case added(Item)
  /// A push's own text waits for the screen while its record is looked up.
  case provisionalItemAdded
  case closed(ids: [String], as: ItemState)
  case reopened(ids: [String])
  case pruned(ids: [String])
  /// Whole histories have come into view, or gone out of it.
  case visibilityChanged
  case recordsChanged(subscription: String)
  case mutesChanged
  case commandsQueued

  /// Whether a banner may come of it.
  fileprivate var isNews: Bool {
    if case .added(let item) = self { !item.isRead } else { false }
  }
}

/// Who follows the inbox's commits.
struct InboxObserver {
  let willCommitNews: () -> Void
  let didCommit: ([InboxEvent]) -> Void
}

/// The file behind the inbox's parts: its commits, its events and its sense of time.
@MainLoop
final class Store {
  /// How many rows long work changes in one commit, so that the agent stays responsive.
  static let sliceSize = 500
  /// A backlog would otherwise push all else out of the log.
  private static let decisionsInCommit = 12

  private(set) var database: Database
  let clock: any Timekeeper
  /// A command has none.
  var observer: InboxObserver?
  private var events: [InboxEvent] = []
  private var decisions: (logged: [Event], leftOut: Int) = ([], 0)
  /// The versions that an item or a ledger entry has stopped using in this commit.
  private var released: Set<Int64> = []
  private var isCommitting = false
  /// How many exports are under way, which need the versions that the ledger had at their start.
  var pinCount: Int = 0
  private var serverTime: (time: Timestamp, uptime: Duration)?

  init(path: String, clock: any Timekeeper) throws {
    try Repair.finishIfDue(at: path, now: clock.now)
    database = try Self.open(path)
    self.clock = clock
  }

  func repair() throws -> Repair.Report {
    let path = database.path
    // Closing it later would take the new file's log for its own.
    database = try Database(path: ":memory:")
    let report = Result { try Repair.run(on: path, at: clock.now) }
    database = try (try? Self.open(path)) ?? Database(path: path)
    try commit { publish(.visibilityChanged) }
    return try report.get()
  }

  private static func open(_ path: String) throws -> Database {
    let database = try Database(path: path)
    try database.migrate(through: Schema.migrations)
    if try database.first("PRAGMA auto_vacuum", { $0.integer() }) == 0 {
      do {
        try database.execute(
          script: "PRAGMA auto_vacuum = INCREMENTAL; VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")
      } catch let error as DatabaseError where !error.isDamage {
        Log.warning("the store will give its free space back at a later start: \(error)")
      }
    }
    try database.execute(
      script:
        "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4194304")
    database.forgetStatements()
    return database
  }

  /// Stores all that `body` does or none of it, and then publishes its events. A cancelled task
  /// stores nothing, since its successor may be at work already.
  func commit<Value>(_ body: () throws -> Value) throws -> Value {
    guard !isCommitting else { return try body() }
    try Task.checkCancellation()
    isCommitting = true
    events = []
    released = []
    decisions = ([], 0)
    let result = Result {
      try database.transaction {
        let value = try body()
        for version in released { try deleteIfUnused(version: version) }
        if events.contains(where: \.isNews) { observer?.willCommitNews() }
        return value
      }
    }
    let committed = events
    isCommitting = false
    events = []
    released = []
    let value = try result.get()
    decisions.logged.forEach(EventLog.current.record)
    if decisions.leftOut > 0, let last = decisions.logged.last {
      let text = "\(decisions.leftOut) more changes made no banner, and are not listed"
      EventLog.current.record(Event(.state, text, account: last.account, at: last.time))
    }
    decisions = ([], 0)
    if !committed.isEmpty { observer?.didCommit(committed) }
    return value
  }

  /// Commits `slice` again and again, until it says that it was the last.
  func commitInSlices(_ slice: () throws -> Bool) async throws {
    while try !commit(slice) { await MainLoop.yield() }
  }

  /// Goes through the items that there are now, and commits `body` for each range of `count` sequences.
  func commitInRanges(of count: Int, _ body: (ClosedRange<Int64>) throws -> Void) async throws {
    let last = try database.first("SELECT max(sequence) FROM items") { $0.integer() } ?? 0
    var position: Int64 = 0
    try await commitInSlices {
      let end = try database.first(
        "SELECT max(sequence) FROM (SELECT sequence FROM items WHERE sequence > \(position) AND sequence <= \(last) ORDER BY sequence LIMIT \(count))"
      ) { $0.optionalInteger() }
      guard let end else { return true }
      try body(position + 1...end)
      position = end
      return false
    }
  }

  func publish(_ event: InboxEvent) { events.append(event) }

  /// Has the log told, once this commit is through, why a change makes no banner.
  func log(
    _ outcome: Event.Outcome, _ reason: String, about subject: Event.Subject, account: String
  ) {
    guard decisions.logged.count < Self.decisionsInCommit else {
      decisions.leftOut += 1
      return
    }
    decisions.logged.append(
      Event(deciding: outcome, because: reason, about: subject, account: account, at: clock.now))
  }

  /// Has the version and its copy deleted with this commit, if nothing else needs them.
  func release(version: Int64?) {
    if let version { released.insert(version) }
  }

  /// The same for one that the ledger has left, once no export needs it.
  func releaseWhenUnpinned(version: Int64?) throws {
    guard let version, pinCount > 0 else { return release(version: version) }
    try database.run("INSERT OR IGNORE INTO released VALUES (\(version))")
  }

  func releaseUnpinned() throws {
    guard pinCount == 0 else { return }
    try commit {
      for version in try database.rows("DELETE FROM released RETURNING version", { $0.integer() }) {
        release(version: version)
      }
    }
  }

  private func deleteIfUnused(version: Int64) throws {
    let needs = try database.first(
      """
      SELECT record, EXISTS (SELECT 1 FROM items WHERE version = \(version)) OR EXISTS (SELECT 1 FROM items WHERE fetched = \(version)),
        (SELECT max(keeps_copy) FROM ledger WHERE record = versions.record AND version = \(version))
      FROM versions WHERE id = \(version)
      """
    ) { (record: $0.integer(), hasItem: $0.bool(), keepsCopy: $0.optionalInteger()) }
    guard let needs else { return }
    let isInLedger = needs.keepsCopy != nil
    let ledgerKeepsCopy = needs.keepsCopy == 1
    guard !needs.hasItem, !ledgerKeepsCopy else { return }
    try database.run("DELETE FROM copies WHERE version = \(version)")
    guard !isInLedger else { return }
    try database.run("DELETE FROM versions WHERE id = \(version)")
    try deleteIfUnused(record: needs.record)
  }

  func deleteIfUnused(record: Int64) throws {
    try database.run(
      """
      DELETE FROM records WHERE id = \(record) AND NOT EXISTS (SELECT 1 FROM versions WHERE record = \(record))
        AND NOT EXISTS (SELECT 1 FROM items WHERE record = \(record))
      """)
  }

  /// Closes the open items that meet `condition`, and returns how many there were.
  @discardableResult
  func close(where condition: SQL, as closure: ItemState) throws -> Int {
    let rows = try database.rows(
      "UPDATE items SET closed = \(closure.rawValue) WHERE closed IS NULL AND \(condition) RETURNING id, wording"
    ) { (id: $0.text(), wording: Item.Wording(rawValue: $0.integer())) }
    if !rows.isEmpty {
      publish(.closed(ids: rows.filter { $0.wording != .provisional }.map(\.id), as: closure))
    }
    return rows.count
  }

  func setting(_ name: String) throws -> String? {
    try database.first("SELECT value FROM settings WHERE name = \(name)") { $0.text() }
  }

  // MARK: Time

  func noteServerTime(_ time: Timestamp) { serverTime = (time, clock.uptime) }

  /// By the server that was heard from last. No step of the local clock moves this.
  var serverNow: Timestamp? { serverTime.map { $0.time + (clock.uptime - $0.uptime) } }

  /// For noting when something was stored, so that it cannot look older than it is.
  var latestNow: Timestamp { max(clock.now, serverNow ?? clock.now) }

  /// For deciding what has expired; `nil` until a server has told the time.
  var earliestNow: Timestamp? {
    // A server tells only the second, so a local clock that is near it is the better one.
    serverNow.map { min(clock.now, $0 + .seconds(2)) }
  }
}
