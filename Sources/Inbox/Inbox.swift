import CloudKitModel
import FoundationEssentials
import Platform

/// Everything that the agent remembers: items, and the cursors and ledgers that produced them.
@MainLoop
package final class Inbox {
  private(set) var database: Database
  let clock: any Timekeeper
  var uncommitted: [Item] = []
  /// Called before a commit that adds items waits for the disk.
  package var onAdding: () -> Void = {}
  /// Called after each commit, with the items that it added to the history.
  package var onCommit: ([Item]) -> Void = { _ in }

  /// Opens the store at `path`, migrating it if it is older and refusing it if it is newer.
  package init(path: String, clock: any Timekeeper) throws {
    database = try Self.open(path)
    self.clock = clock
  }

  /// Moves a damaged store out of the way, and returns where it is now.
  package static func setAside(_ path: String, at time: Timestamp) throws -> String {
    let destination = "\(path).damaged-\(time.milliseconds)"
    for suffix in ["-wal", "-shm", ""] where Files.exists(path + suffix) {
      try Files.move(path + suffix, to: destination + suffix)
    }
    return destination
  }

  /// Sets this store aside as ``setAside(_:at:)`` does, and goes on with an empty one.
  package func startAfresh() throws -> String {
    let destination = try Self.setAside(database.path, at: clock.now)
    database = try Self.open(database.path)
    return destination
  }

  private static func open(_ path: String) throws -> Database {
    let database = try Database(path: path)
    try database.migrate(through: Schema.migrations)
    try database.execute(script: "PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 4194304")
    return database
  }

  /// Stores all that `body` does or none of it, so items and the cursor that covers them never
  /// part. A cancelled task stores nothing, since its successor may be at work already.
  package func commit<Value>(_ body: () throws -> Value) throws -> Value {
    try Task.checkCancellation()
    defer { uncommitted = [] }
    let value = try database.transaction {
      let value = try body()
      if !uncommitted.isEmpty { onAdding() }
      return value
    }
    onCommit(uncommitted)
    return value
  }

  /// Reads the whole file to see whether it is undamaged.
  package var isSound: Bool {
    (try? database.first("PRAGMA integrity_check(1)") { $0.text() }) == "ok"
  }

  package func releaseMemory() { database.releaseMemory() }

  /// Names this computer to CloudKit.
  package func deviceID() throws -> String {
    if let id = try setting("device") { return id }
    try database.run("INSERT OR IGNORE INTO settings VALUES ('device', \(UUID().uuidString))")
    return try deviceID()
  }

  /// The end of the current mute, if there is one.
  package func mutedUntil() throws -> Timestamp? {
    let end = try setting("muted").flatMap { Int64($0) }.map(Timestamp.init(milliseconds:))
    return end.flatMap { $0 > clock.now ? $0 : nil }
  }

  /// With no duration, until ``unmute()``.
  package func mute(for duration: Duration?) throws {
    let end = duration.map { clock.now + $0 } ?? Timestamp(milliseconds: .max)
    try database.run("INSERT OR REPLACE INTO settings VALUES ('muted', \(end))")
  }

  package func unmute() throws { try database.run("DELETE FROM settings WHERE name = 'muted'") }

  private func setting(_ name: String) throws -> String? {
    try database.first("SELECT value FROM settings WHERE name = \(name)") { $0.text() }
  }

  /// Notes that something has been dealt with, and returns whether that is news. A receipt is
  /// kept for a month.
  @discardableResult
  package func claim(receipt name: String) throws -> Bool {
    try database.run("INSERT OR IGNORE INTO receipts VALUES (\(name), \(clock.now))") > 0
  }

  package func discard(receipt name: String) throws {
    try database.run("DELETE FROM receipts WHERE name = \(name)")
  }

  package func receipts(startingWith prefix: String) throws -> Set<String> {
    Set(
      try database.rows(
        "SELECT name FROM receipts WHERE name BETWEEN \(prefix) AND \(prefix + "\u{10FFFF}")"
      ) { $0.text() })
  }
}
