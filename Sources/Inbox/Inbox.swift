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
  package var sections: Sections { Sections(store: store) }
  package var history: History { History(store: store) }
  package var recordLists: RecordLists { RecordLists(store: store) }
  package var related: RelatedRecords { RelatedRecords(store: store) }
  package var announcements: AnnouncementQueue { AnnouncementQueue(store: store) }
  package var commands: CommandQueue { CommandQueue(store: store) }
  package var mutes: Mutes { Mutes(store: store) }
  package var pruning: Pruning { Pruning(store: store) }

  /// Has `observer` called after each commit that changed something, in place of any other.
  ///
  /// - Parameter beforeNews: Called while an unread item is about to be committed, and the disk has yet to be waited for.
  package func observe(
    beforeNews: @escaping () -> Void = {}, _ observer: @escaping ([InboxEvent]) -> Void
  ) {
    store.observer = InboxObserver(willCommitNews: beforeNews, didCommit: observer)
  }

  /// Whether opening the store at `path` would migrate it.
  package static func isOutdated(at path: String) throws -> Bool {
    try Files.exists(path)
      && (1..<Schema.migrations.count).contains(Database(path: path).formatVersion())
  }

  package func repair() throws -> Repair.Report { try store.repair() }

  package var lastRepair: Repair.Report? {
    get throws {
      try store.setting(Repair.lastReport).flatMap { Repair.Report(json: try JSON(parsing: $0)) }
    }
  }

  /// Reads the whole file, and throws if it is damaged.
  package func check() throws { try store.database.checkPages() }

  /// Whether ``check()`` takes only some hundredths of a second.
  package var isSmall: Bool {
    get throws { try store.database.first("PRAGMA page_count") { $0.integer() } ?? 0 <= 1000 }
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
