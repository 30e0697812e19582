import CloudKitModel
import Platform

/// Everything that the agent remembers, in one file. Each of its parts has one job.
@MainLoop
package final class Inbox {
  let store: Store

  /// Opens the store at `path`, migrating it if it is older and refusing it if it is newer.
  package init(path: String, clock: any Timekeeper) throws {
    store = try Store(path: path, clock: clock)
  }

  package var ledger: Ledger { Ledger(store: store) }
  package var profiles: Profiles { Profiles(store: store) }
  package var history: History { History(store: store) }
  package var recordLists: RecordLists { RecordLists(store: store) }
  package var related: RelatedRecords { RelatedRecords(store: store) }
  package var announcements: AnnouncementQueue { AnnouncementQueue(store: store) }
  package var commands: CommandQueue { CommandQueue(store: store) }
  package var mutes: Mutes { Mutes(store: store) }
  package var pruning: Pruning { Pruning(store: store) }

  /// Has `observer` called after each commit that changed something, in place of any other.
  package func observe(_ observer: @escaping ([InboxEvent]) -> Void) { store.observer = observer }

  /// Whether opening the store at `path` would migrate it.
  package static func isOutdated(at path: String) throws -> Bool {
    try Files.exists(path)
      && (1..<Schema.migrations.count).contains(Database(path: path).formatVersion())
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
    let destination = try Self.setAside(store.database.path, at: store.clock.now)
    try store.reopen()
    try store.commit {
      // A client's cursor from the old store must not be ahead of the new items.
      try store.database.run(
        "INSERT INTO sqlite_sequence SELECT 'items', \(store.clock.now) WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'items')"
      )
      try store.database.run(
        "UPDATE sqlite_sequence SET seq = \(store.clock.now) WHERE name = 'items'")
      store.publish(.visibilityChanged)
    }
    return destination
  }

  /// Reads the whole file to see whether it is undamaged.
  package var isSound: Bool {
    (try? store.database.first("PRAGMA integrity_check(1)") { $0.text() }) == "ok"
  }

  /// Gives up the page cache and the prepared statements.
  ///
  /// - Parameter onNextUse: Called when the store is next read or written, which takes memory again.
  package func releaseMemory(onNextUse: @escaping () -> Void) {
    store.database.forgetStatements()
    store.database.onFirstStatement = onNextUse
    store.database.releaseMemory()
  }

  package static func randomID() -> String { [UInt8].random(count: 12).hexadecimal }
}
