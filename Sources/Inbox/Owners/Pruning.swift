import CloudKitModel
import Platform

/// Drops what needs no more attention, a slice at a time, and gives the space back.
@MainLoop
package struct Pruning {
  /// How long a subscription may be out of the configuration and still go on where it was.
  static let sectionGrace = Duration.seconds(3600)
  /// How long a list of records stays without being looked at.
  private static let listLifetime = Duration.seconds(7 * 86_400)
  /// Each deletion rewrites pages all over the indexes, so a slice is smaller here than elsewhere.
  private static let deletionsInSlice = 100
  /// A store of up to this many pages is rewritten in a few hundredths of a second.
  private static let quickRewriteLimit: Int64 = 1000
  /// A desktop that reports no closing has long dropped any banner beyond this many.
  private static let bannerLimit = 1000

  let store: Store
  /// How many items the history holds.
  package var capacity: Int = 250_000
  /// Is given the names under which files may be cached for what has just been deleted.
  package var eraseFiles: (_ stems: Set<String>) throws -> Void = { _ in }

  init(store: Store) { self.store = store }

  private var database: Database { store.database }

  /// Nothing expires until a server has told the time.
  package var knowsTime: Bool { store.earliestNow != nil }

  /// - Parameters:
  ///   - exceptions: By subscription, where that has a `keep` of its own.
  ///   - commanded: The subscriptions that have an `on-change`, whose queues keep their items.
  /// - Returns: How many unread items had to go, since the history was full.
  @discardableResult
  package func prune(
    keeping keep: Duration, except exceptions: [String: Duration] = [:], commanded: [String],
    needingCopies: [String] = []
  ) async throws -> Int {
    let now = store.earliestNow
    // A section that has just left may only be missing from a file that is half saved.
    let isFree: SQL = """
      (command IS NULL OR subscription NOT IN \(each: commanded))
        AND subscription NOT IN (SELECT name FROM sections WHERE left_at > \(store.latestNow - Self.sectionGrace))
      """
    let isDone: SQL = "(closed IS NOT NULL OR silent)"
    try await deleteItems(
      where: """
        \(isFree) AND \(isDone) AND max(received, changed) < \(now)
        - coalesce((SELECT value FROM json_each(\(exceptions.mapValues(\.milliseconds).json)) WHERE json_each.key = subscription), \(keep.milliseconds))
        """)
    _ = try await makeRoom(among: "\(isFree) AND \(isDone)")
    let lost = try await makeRoom(among: isFree)
    if let now {
      try await deleteReceipts(before: now - Ledger.memory)
      try database.run("DELETE FROM writes WHERE started < \(now - Ledger.memory)")
      try database.run("DELETE FROM related WHERE seen < \(now - RelatedRecords.lifetime)")
      try await forgetRecords(at: now)
      try await RecordLists(store: store).end(
        unaskedSince: now - Self.listLifetime, needingCopies: needingCopies)
      try await deleteWhatLeftTheConfiguration(at: now, keeping: keep)
    }
    try await deleteNamelessWatches()
    try store.releaseUnpinned()
    try await SearchIndex(store: store).deleteDiscarded()
    try database.run("DELETE FROM unread_items WHERE count = 0")
    try database.run("DELETE FROM unread_records WHERE count = 0")
    try database.run(
      """
      DELETE FROM banners WHERE key IN (SELECT banners.key FROM banners JOIN items ON id = target ORDER BY sequence DESC LIMIT -1 OFFSET \(Self.bannerLimit))
      """)
    try await giveSpaceBack()
    if try store.setting("rewrite is due") != nil { try emptyLog() }
    return lost
  }

  /// Deletes the oldest of these items while the history is too long, and returns how many that were.
  private func makeRoom(among condition: SQL) async throws -> Int {
    let excess =
      (try database.first("SELECT count(*) FROM items") { Int($0.integer()) } ?? 0) - capacity
    guard excess > 0 else { return 0 }
    var deleted = 0
    try await store.commitInRanges(of: Self.deletionsInSlice) { range in
      deleted += try delete(
        itemsWhere: """
          sequence IN (SELECT sequence FROM items NOT INDEXED WHERE sequence BETWEEN \(range.lowerBound) AND \(range.upperBound)
            AND \(condition) ORDER BY sequence LIMIT \(excess - deleted))
          """)
    }
    return deleted
  }

  /// The write-ahead log has the pages as they were before a deletion.
  package func emptyLog() throws { try database.execute(script: "PRAGMA wal_checkpoint(TRUNCATE)") }

  /// Deletes and overwrites all that belongs to these profiles. Only ``rewriteIfDue()`` also clears
  /// the scraps that SQLite leaves when it moves rows, and for a large store that is left to the caller.
  package func erase(profiles: [Int64]) async throws {
    guard !profiles.isEmpty else { return }
    try database.run("INSERT OR IGNORE INTO settings VALUES ('rewrite is due', '')")
    try database.run(
      "DELETE FROM banners WHERE (SELECT profile FROM items WHERE id = target) IN \(each: profiles)"
    )
    try await SearchIndex(store: store).discard()
    try database.run(
      "DELETE FROM sections WHERE name IN (SELECT name FROM watches WHERE profile IN \(each: profiles)) AND left_at IS NOT NULL"
    )
    try database.run(
      """
      DELETE FROM mutes WHERE subscription IN (SELECT name FROM watches WHERE profile IN \(each: profiles))
        AND subscription NOT IN (SELECT name FROM sections)
      """)
    try await delete(profiles: profiles)
    // A search may have filled it again meanwhile.
    try await SearchIndex(store: store).discard()
    try await giveSpaceBack()
    if try database.first("PRAGMA page_count", { $0.integer() }) ?? 0 <= Self.quickRewriteLimit {
      try rewriteIfDue()
    }
    try database.execute(script: "PRAGMA wal_checkpoint(TRUNCATE)")
  }

  /// Writes the file anew if anything has been erased from it. Nothing else can go on meanwhile.
  package func rewriteIfDue() throws {
    guard try store.setting("rewrite is due") != nil else { return }
    // The index keeps the letters of a deleted text until its parts are merged.
    try database.run("INSERT INTO search (search) VALUES ('optimize')")
    try database.execute(
      script:
        "VACUUM; DELETE FROM settings WHERE name = 'rewrite is due'; PRAGMA wal_checkpoint(TRUNCATE)"
    )
  }

  private func deleteWhatLeftTheConfiguration(at now: Timestamp, keeping keep: Duration)
    async throws
  {
    func profiles(goneFor duration: Duration) throws -> [Int64] {
      try database.rows("SELECT id FROM profiles WHERE left_at < \(now - duration)") {
        $0.integer()
      }
    }
    try database.run(
      "UPDATE watches SET name = NULL WHERE left_at < \(now - Self.sectionGrace) AND name IS NOT NULL"
    )
    if let expired = try profiles(goneFor: keep).nonEmpty {
      try await deleteItems(where: "profile IN \(each: expired)")
    }
    // A short `keep` must not cost an account its cursors while its section is being edited.
    try await delete(profiles: profiles(goneFor: max(keep, Self.sectionGrace)))
  }

  private func delete(profiles: [Int64]) async throws {
    guard !profiles.isEmpty else { return }
    let isTheirs: SQL = "profile IN \(each: profiles)"
    try await deleteItems(where: isTheirs)
    try database.run("UPDATE watches SET name = NULL WHERE \(isTheirs)")
    try await deleteNamelessWatches()
    try store.commit {
      for table: SQL in ["zones", "notes", "writes", "unread_items", "unread_records"] {
        try database.run("DELETE FROM \(table) WHERE \(isTheirs)")
      }
      try database.run("DELETE FROM profiles WHERE id IN \(each: profiles)")
    }
  }

  private func deleteItems(where condition: SQL) async throws {
    try await store.commitInRanges(of: Self.deletionsInSlice) { range in
      _ = try delete(
        itemsWhere: "sequence BETWEEN \(range.lowerBound) AND \(range.upperBound) AND \(condition)")
    }
  }

  /// Takes items out of the history. The ledger still knows their changes, so they do not come back.
  package func forget(_ items: [Item]) throws {
    _ = try store.commit { try delete(itemsWhere: "sequence IN \(each: items.map(\.sequence))") }
  }

  /// Returns how many there were.
  private func delete(itemsWhere condition: SQL) throws -> Int {
    let rows = try database.rows(
      "DELETE FROM items NOT INDEXED WHERE \(condition) RETURNING sequence, id, record, version, fetched, key, kind = 'topic'"
    ) {
      (
        sequence: $0.integer(), id: $0.text(), record: $0.integer(),
        versions: [$0.optionalInteger(), $0.optionalInteger()], key: $0.text(), isMessage: $0.bool()
      )
    }
    guard !rows.isEmpty else { return 0 }
    var stems = Set(rows.map(\.id))
    for row in rows {
      for version in row.versions { store.release(version: version) }
      guard
        try database.first(
          "SELECT 1 FROM items INDEXED BY items_by_record WHERE record = \(row.record) LIMIT 1",
          { $0.bool() }) == nil
      else { continue }
      stems.insert(fingerprint(row.key))
      if row.isMessage { try forgetMessage(record: row.record) }
      if row.versions[0] == nil { try store.deleteIfUnused(record: row.record) }
    }
    try SearchIndex(store: store).remove(rows.map(\.sequence))
    try database.run("INSERT OR IGNORE INTO settings VALUES ('rewrite is due', '')")
    // Before the commit, so that no kill leaves a file without its owner.
    try eraseFiles(stems)
    store.publish(.pruned(ids: rows.map(\.id)))
    return rows.count
  }

  /// Drops the ledger's copy too, so that the sender's deletion does not bring the text back.
  private func forgetMessage(record: Int64) throws {
    let versions = try database.rows(
      """
      UPDATE ledger SET keeps_copy = 0, standing = \(LedgerEntry.State.unmatched.rawValue)
        WHERE record = \(record) AND standing = \(LedgerEntry.State.matched.rawValue) RETURNING version
      """
    ) { $0.integer() }
    for version in versions { store.release(version: version) }
  }

  private func deleteReceipts(before horizon: Timestamp) async throws {
    var position = ""
    try await store.commitInSlices {
      let slice =
        "SELECT name FROM receipts WHERE name > \(position) ORDER BY name LIMIT 5000" as SQL
      guard let end = try database.first("SELECT max(name) FROM (\(slice))", { $0.optionalText() })
      else { return true }
      try database.run(
        "DELETE FROM receipts WHERE name > \(position) AND name <= \(end) AND time < \(horizon)")
      position = end
      return false
    }
  }

  /// A watch that is behind with its default zone still needs what it knew then.
  private func forgetRecords(at now: Timestamp) async throws {
    let horizons = try database.rows(
      "SELECT id, min(coalesce(caught_up, \(now)), \(now)) FROM watches"
    ) { ($0.integer(), $0.integer()) }
    for (watch, horizon) in horizons {
      try await deleteEntries(
        of: watch, using: "ledger_forgettable", where: "forget_after < \(horizon)")
    }
  }

  private func deleteNamelessWatches() async throws {
    for watch in try database.rows("SELECT id FROM watches WHERE name IS NULL", { $0.integer() }) {
      try store.commit { try Tracks(store: store).detach(watch) }
      try await deleteEntries(of: watch, using: "ledger_by_zone", where: "1")
      try database.run("DELETE FROM watches WHERE id = \(watch)")
    }
  }

  private func deleteEntries(of watch: Int64, using index: SQL, where condition: SQL) async throws {
    try await store.commitInSlices {
      let versions = try database.rows(
        """
        DELETE FROM ledger WHERE watch = \(watch) AND record IN (
          SELECT record FROM ledger INDEXED BY \(index) WHERE watch = \(watch) AND \(condition) LIMIT \(Self.deletionsInSlice))
        RETURNING version
        """
      ) { $0.integer() }
      for version in versions { store.release(version: version) }
      return versions.count < Self.deletionsInSlice
    }
  }

  private func giveSpaceBack() async throws {
    var hasShrunk = false
    // A few free pages are soon used again.
    while try database.first("PRAGMA freelist_count", { $0.integer() }) ?? 0 > 64 {
      let before = try database.first("PRAGMA page_count") { $0.integer() }
      // Each page that goes costs a search of the whole free list.
      try database.execute(script: "PRAGMA incremental_vacuum(32)")
      guard try database.first("PRAGMA page_count", { $0.integer() }) != before else { break }
      hasShrunk = true
      await MainLoop.yield()
      try Task.checkCancellation()
    }
    if hasShrunk { try database.execute(script: "PRAGMA wal_checkpoint(TRUNCATE)") }
  }
}
