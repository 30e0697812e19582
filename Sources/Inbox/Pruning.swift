import CloudKitModel
import Platform

/// Drops what needs no more attention, a slice at a time, and gives the space back.
@MainLoop
package struct Pruning {
  /// How long a subscription may be out of the configuration and still go on where it was.
  static let sectionGrace = Duration.seconds(3600)
  /// Unread items stay for as long as they are among the newest this many.
  private static let capacity = 250_000
  /// Each deletion rewrites pages all over the indexes, so a slice is smaller here than elsewhere.
  private static let deletionsInSlice = 100
  /// A store of up to this many pages is rewritten in a few hundredths of a second.
  private static let quickRewriteLimit: Int64 = 1000
  /// A desktop that reports no closing has long dropped any banner beyond this many.
  private static let bannerLimit = 1000

  let store: Store

  private var database: Database { store.database }

  /// Nothing expires until a server has told the time.
  package var knowsTime: Bool { store.earliestNow != nil }

  /// - Parameters:
  ///   - exceptions: By subscription, where that has a `keep` of its own.
  ///   - commanded: The subscriptions that have an `on-change`, whose queues keep their items.
  package func prune(
    keeping keep: Duration, except exceptions: [String: Duration] = [:], commanded: [String]
  ) async throws {
    let now = store.earliestNow
    let last = try database.first("SELECT max(sequence) FROM items") { $0.integer() } ?? 0
    try await deleteItems(
      where: """
        (command IS NULL OR subscription NOT IN \(each: commanded)) AND (sequence <= \(last - Int64(Self.capacity))
          OR (closed IS NOT NULL OR silent) AND max(received, changed) < \(now)
        - coalesce((SELECT value FROM json_each(\(exceptions.mapValues(\.milliseconds).json)) WHERE json_each.key = subscription), \(keep.milliseconds)))
        """)
    if let now {
      try await deleteReceipts(before: now - Ledger.memory)
      try database.run("DELETE FROM writes WHERE started < \(now - Ledger.memory)")
      try database.run("DELETE FROM related WHERE seen < \(now - RelatedRecords.lifetime)")
      try await forgetRecords(at: now)
      try await deleteWhatLeftTheConfiguration(at: now, keeping: keep)
    }
    try await deleteNamelessWatches()
    try await SearchIndex(store: store).deleteDiscarded()
    try database.run("DELETE FROM unread_items WHERE count = 0")
    try database.run("DELETE FROM unread_records WHERE count = 0")
    try database.run(
      """
      DELETE FROM banners WHERE key IN (SELECT banners.key FROM banners JOIN items ON id = target ORDER BY sequence DESC LIMIT -1 OFFSET \(Self.bannerLimit))
      """)
    try await giveSpaceBack()
  }

  /// Deletes and overwrites all that belongs to these profiles. Only ``rewriteIfDue()`` also clears
  /// the scraps that SQLite leaves when it moves rows, and for a large store that is left to the caller.
  package func erase(profiles: [Int64]) async throws {
    guard !profiles.isEmpty else { return }
    try database.run("INSERT OR IGNORE INTO settings VALUES ('rewrite is due', '')")
    try database.run(
      "DELETE FROM banners WHERE (SELECT profile FROM items WHERE id = target) IN \(each: profiles)"
    )
    try await SearchIndex(store: store).discard()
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
      try delete(
        itemsWhere: "sequence BETWEEN \(range.lowerBound) AND \(range.upperBound) AND \(condition)")
    }
  }

  /// Takes items out of the history. The ledger still knows their changes, so they do not come back.
  package func forget(_ items: [Item]) throws {
    try store.commit { try delete(itemsWhere: "sequence IN \(each: items.map(\.sequence))") }
  }

  private func delete(itemsWhere condition: SQL) throws {
    let rows = try database.rows(
      "DELETE FROM items NOT INDEXED WHERE \(condition) RETURNING sequence, id, record, version, fetched"
    ) {
      (
        sequence: $0.integer(), id: $0.text(), record: $0.integer(),
        versions: [$0.optionalInteger(), $0.optionalInteger()]
      )
    }
    for version in rows.flatMap(\.versions) { store.release(version: version) }
    for row in rows where row.versions[0] == nil { try store.deleteIfUnused(record: row.record) }
    try SearchIndex(store: store).remove(rows.map(\.sequence))
    if !rows.isEmpty { store.publish(.pruned(ids: rows.map(\.id))) }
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
