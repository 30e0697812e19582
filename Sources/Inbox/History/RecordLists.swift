import CloudKitModel
import Configuration
import Platform
import Vocabulary

/// The ledger as a list: the records that match a subscription now.
@MainLoop
package struct RecordLists {
  /// How far a watch's list has been loaded. It is one of the watch's cursors.
  package struct State: Sendable, Equatable {
    package static let cursorName: String = "records"

    package var extent: ListExtent
    /// When the list was last compared with the server.
    package var checked: Timestamp?
    /// When it was last looked at, to the hour.
    var asked: Timestamp?

    package init?(json: JSON) {
      guard let extent = ListExtent(named: json["extent"]) else { return nil }
      self.extent = extent
      checked = Timestamp(json: json["checked"])
      asked = Timestamp(json: json["asked"])
    }

    package var json: JSON { ["extent": extent, "checked": checked, "asked": asked] }
  }

  package struct Entry: Sendable {
    package let id: String
    package let address: RecordAddress
    package var record: Record
    package let recordKey: String
    package let isUnread: Bool
  }

  /// One version of a record in a list.
  package struct Place: Sendable, Hashable {
    let zone: Int64
    package let record: Int64
    let version: Int64
  }

  /// What a question needs of one record.
  package struct Excerpt: Sendable {
    package let place: Place
    package let modified: Int64
    package let type: String
    /// For each set of paths, the JSON text of what is there.
    package let parts: [String]
    /// Of the whole record, in bytes.
    package let size: Int
  }

  /// A place in the ledger's own order.
  package struct LedgerPosition: Sendable {
    fileprivate let zone: Int64
    fileprivate let record: Int64
  }

  let store: Store

  private var database: Database { store.database }
  private var ledger: Ledger { Ledger(store: store) }

  /// `nil` until the subscription has been followed, and for private records while nobody is signed in.
  package func watch(for settings: SubscriptionSettings) throws -> Watch? {
    let profile = try database.first(
      "SELECT id, coalesce(home, id) FROM profiles WHERE account = \(settings.account) AND active AND left_at IS NULL"
    ) { Profile(id: $0.integer(), account: settings.account, home: $0.integer()) }
    guard let profile, profile.id == profile.home || settings.source.database == .public else {
      return nil
    }
    return try ledger.watch(for: settings, of: profile)
  }

  package func state(of watch: Watch) throws -> State? {
    State(json: try ledger.cursor(State.cursorName, of: watch))
  }

  /// From now on the ledger keeps the watch's records, and its feed loads those that it lacks.
  package func begin(_ watch: Watch) throws {
    try ledger.commit {
      try $0.setCursor(
        State.cursorName, of: watch, to: ["extent": ListExtent.loading, "asked": store.latestNow])
    }
  }

  package func noteAsking(for watch: Watch) throws {
    guard var state = try state(of: watch),
      state.asked.map({ store.latestNow - $0 > .seconds(3600) }) ?? true
    else { return }
    state.asked = store.latestNow
    try ledger.commit { try $0.setCursor(State.cursorName, of: watch, to: state.json) }
  }

  /// Ends the lists that nobody has looked at. A subscription keeps the copies that it needs itself.
  ///
  /// - Parameter needingCopies: The subscriptions that report deletions or compare versions.
  func end(unaskedSince horizon: Timestamp, needingCopies: [String]) async throws {
    // An earlier release did not note when a list was looked at.
    try database.run(
      "UPDATE cursors SET value = json_set(value, '$.asked', \(store.latestNow)) WHERE name = \(State.cursorName) AND value ->> 'asked' IS NULL"
    )
    let stale = try database.rows(
      """
      SELECT id, watches.name FROM cursors JOIN watches ON id = watch
        WHERE cursors.name = \(State.cursorName) AND value ->> 'asked' < \(horizon)
      """
    ) { (id: $0.integer(), name: $0.text()) }
    for watch in stale {
      if watch.name.hasPrefix(SubscriptionSettings.browsingMark) {
        try database.run("UPDATE watches SET name = NULL WHERE id = \(watch.id)")
        continue
      }
      if !needingCopies.contains(watch.name) { try await dropCopies(of: watch.id) }
      try database.run(
        "DELETE FROM cursors WHERE watch = \(watch.id) AND name = \(State.cursorName)")
    }
    if !stale.isEmpty {
      try database.run("INSERT OR IGNORE INTO settings VALUES ('rewrite is due', '')")
    }
  }

  private func dropCopies(of watch: Int64) async throws {
    try database.run("DELETE FROM cursors WHERE watch = \(watch) AND name = 'listed'")
    try await store.commitInSlices {
      let versions = try database.rows(
        """
        UPDATE ledger SET keeps_copy = 0 WHERE watch = \(watch) AND record IN (
          SELECT record FROM ledger INDEXED BY ledger_by_zone WHERE watch = \(watch) AND keeps_copy LIMIT \(Store.sliceSize))
        RETURNING version
        """
      ) { $0.integer() }
      for version in versions { store.release(version: version) }
      return versions.count < Store.sliceSize
    }
  }

  /// Keeps every version that is in a list now, until ``unpin()``.
  package func pin() { store.pinCount += 1 }

  package func unpin() throws {
    store.pinCount -= 1
    try store.releaseUnpinned()
  }

  /// A few of the records that the watch has seen, from which its type can be told.
  package func samples(of watch: Watch, limit: Int = 20) throws -> [Record] {
    try database.rows(
      """
      SELECT content FROM ledger INDEXED BY ledger_by_zone CROSS JOIN copies USING (version)
        WHERE watch = \(watch.id) AND length(content) < 100000 LIMIT \(limit)
      """
    ) { Record(json: try $0.json()) }
  }

  package func count(of watch: Watch) throws -> Int {
    try database.first("SELECT count(*) FROM \(matches(of: watch))") { Int($0.integer()) } ?? 0
  }

  /// The next records in the ledger's own order, which no edit changes. SQLite picks out the parts, so that no
  /// record has to be read whole.
  package func excerpts(of watch: Watch, after last: Place?, paths: [[String]], limit: Int) throws
    -> [Excerpt]
  {
    // With two paths or more, json_extract gives an array.
    let parts = paths.map { paths -> SQL in
      paths.isEmpty ? "''" : "json_extract(content, \(list: (paths + ["$.none"]).map { "\($0)" }))"
    }
    let needsContent = paths.contains { !$0.isEmpty }
    let size: SQL = needsContent ? "length(CAST(content AS BLOB))" : "100"
    let copies: SQL = needsContent ? "CROSS JOIN copies USING (version)" : ""
    return try database.rows(
      """
      SELECT zone, ledger.record, ledger.version, coalesce(modified, 0), type, \(list: parts + [size])
      FROM ledger INDEXED BY ledger_by_zone CROSS JOIN versions ON id = ledger.version \(copies)
      WHERE watch = \(watch.id) AND (zone, ledger.record) > (\(last?.zone ?? 0), \(last?.record ?? 0))
        AND standing = \(LedgerEntry.State.matched.rawValue) AND keeps_copy ORDER BY zone, ledger.record LIMIT \(limit)
      """
    ) { row in
      Excerpt(
        place: Place(zone: row.integer(), record: row.integer(), version: row.integer()),
        modified: row.integer(),
        type: row.text(), parts: paths.map { _ in row.text() }, size: Int(row.integer()))
    }
  }

  /// That very version, or else the present one. `nil` if that is gone, and the record has left the list.
  package func entry(at position: Place, of watch: Watch) throws -> Entry? {
    try database.first(
      """
      SELECT records.key, name, zones.key, content, EXISTS (SELECT 1 FROM items INDEXED BY items_open
        WHERE items.record = records.id AND closed IS NULL AND NOT silent)
      FROM records CROSS JOIN zones CROSS JOIN copies WHERE records.id = \(position.record) AND zones.id = \(position.zone)
        AND copies.version = coalesce(
          (SELECT version FROM copies CROSS JOIN versions ON id = version WHERE version = \(position.version) AND record = records.id),
          (SELECT version FROM ledger WHERE record = records.id AND watch = \(watch.id) AND standing = \(LedgerEntry.State.matched.rawValue)))
      """
    ) { row in
      let key = fingerprint(row.text())
      let name = row.text()
      let zone = ZoneID(key: row.text())
      guard let record = Record(json: try row.json()) else { return nil }
      return Entry(
        id: RowID(watch: watch.id, record: position.record, recordKey: key).text,
        address: RecordAddress(database: watch.source.database, zone: zone, name: name),
        record: record, recordKey: key,
        isUnread: row.bool())
    }
  }

  /// Notes the versions on which the user's next writes are based: the one last shown with its fields, or
  /// else the one first listed.
  package func noteListing(_ entries: [Entry], withFields: Bool) throws {
    try store.commit {
      for entry in entries {
        try database.run(
          """
          INSERT INTO listed VALUES (\(RowID(entry.id)?.record), \(entry.record.version), \(!withFields))
            ON CONFLICT DO UPDATE SET tag = excluded.tag, unseen = 0 WHERE \(withFields) AND (tag != excluded.tag OR unseen)
          """)
      }
    }
  }

  /// Some of the matching records that have no lasting copy. In each zone, the last that the ledger met come first.
  package func uncopied(of watch: Watch, after position: LedgerPosition?, limit: Int) throws -> [(
    address: RecordAddress, position: LedgerPosition
  )] {
    try database.rows(
      """
      SELECT zones.key, name, zone, record FROM ledger INDEXED BY ledger_by_zone CROSS JOIN records ON records.id = record
      CROSS JOIN zones ON zones.id = zone WHERE watch = \(watch.id) AND standing = \(LedgerEntry.State.matched.rawValue)
      AND (NOT keeps_copy OR forget_after IS NOT NULL) AND (zone, record) < (\(position?.zone ?? .max), \(position?.record ?? .max))
      ORDER BY zone DESC, record DESC LIMIT \(limit)
      """
    ) {
      (
        RecordAddress(
          database: watch.source.database, zone: ZoneID(key: $0.text()), name: $0.text()),
        LedgerPosition(zone: $0.integer(), record: $0.integer())
      )
    }
  }

  /// The living records whose copies have `name` as a value or as a reference's target.
  ///
  /// - Parameter handle: Gets each in turn, so that they need not all be in memory.
  package func forEachRecord(
    mentioning name: String, like subject: any Subject, _ handle: (RecordAddress, Record) -> Void
  ) async throws {
    guard let scope = subject.address?.database else { return }
    let patterns = ["value", "recordName"].map { "\"\($0)\":" + name.json.serialized }
    let place = subject.key.split(separator: "/").prefix(2).joined(separator: "/") + "/*"
    var position: Int64 = 0
    while let end = try endOfSlice(after: position) {
      let rows = try database.rows(
        """
        SELECT (SELECT zones.key FROM ledger JOIN zones ON zones.id = zone WHERE record = records.id AND version = versions.id
            AND standing < \(LedgerEntry.State.gone.rawValue)) AS zone_key, content
          FROM copies CROSS JOIN versions ON versions.id = version CROSS JOIN records ON records.id = record
          WHERE version > \(position) AND version <= \(end) AND (instr(content, \(patterns[0])) OR instr(content, \(patterns[1])))
          AND key GLOB \(place) AND key != \(subject.key) AND zone_key IS NOT NULL
        """
      ) { (zone: ZoneID(key: $0.text()), record: Record(json: try $0.json())) }
      for case (let zone, let record?) in rows {
        handle(RecordAddress(database: scope, zone: zone, name: record.name), record)
      }
      position = end
      await MainLoop.yield()
      try Task.checkCancellation()
    }
  }

  /// The last of the next copies that can be searched in one turn of the loop.
  private func endOfSlice(after position: Int64) throws -> Int64? {
    var end: Int64?
    var room = 2 << 20
    while room > 0 {
      let next = try database.rows(
        "SELECT version, length(CAST(content AS BLOB)) FROM copies WHERE version > \(end ?? position) ORDER BY version LIMIT 8"
      ) { (version: $0.integer(), size: Int($0.integer())) }
      guard let last = next.last else { break }
      end = last.version
      room -= next.reduce(0) { $0 + max($1.size, 1000) }
    }
    return end
  }

  private func matches(of watch: Watch) -> SQL {
    "ledger INDEXED BY ledger_by_zone WHERE watch = \(watch.id) AND standing = \(LedgerEntry.State.matched.rawValue) AND keeps_copy"
  }
}
