import CloudKitModel
import Configuration
import FoundationEssentials
import Platform

/// All that a feed gets of the inbox: what it has seen, and where it stands in its sources. It
/// changes them only through a ``Transaction``.
@MainLoop
package struct Ledger {
  /// How long a deleted record is remembered, and any other that is short-lived.
  static let memory = Duration.seconds(31 * 86_400)

  let store: Store

  private var database: Database { store.database }

  /// Stores all that `body` does or none of it, so items and the cursor that covers them never part.
  @discardableResult
  package func commit<Value>(_ body: (Transaction) throws -> Value) throws -> Value {
    try store.commit { try body(Transaction(store: store)) }
  }

  package var recordLists: RecordLists { RecordLists(store: store) }
  package var sections: Sections { Sections(store: store) }
  package var journal: WriteJournal { WriteJournal(store: store) }

  /// Names this computer to CloudKit.
  package func deviceID() throws -> String {
    if let id = try store.setting("device") { return id }
    try database.run("INSERT OR IGNORE INTO settings VALUES ('device', \(UUID().uuidString))")
    return try deviceID()
  }

  package func noteServerTime(_ time: Timestamp) { store.noteServerTime(time) }

  package var serverNow: Timestamp { store.serverNow ?? store.clock.now }

  /// The user's profile, whether or not it is the active one. `nil` stands for nobody.
  package func profile(of account: AccountSettings, user: String?) throws -> Profile? {
    try database.first(
      """
      SELECT id, coalesce(home, id) FROM profiles WHERE account = \(account.name) AND identity = \(account.identity) AND user = \(user ?? "")
      """
    ) { Profile(id: $0.integer(), account: account.name, home: $0.integer()) }
  }

  /// The user in whose profile a note has this value.
  package func user(of account: AccountSettings, whose note: String, is value: JSON) throws
    -> String?
  {
    try database.first(
      """
      SELECT user FROM profiles JOIN notes ON profile = id
      WHERE account = \(account.name) AND identity = \(account.identity) AND name = \(note) AND value = \(value)
      """
    ) { $0.text() }
  }

  /// Something that a feed keeps for a profile.
  package func note(_ name: String, of profile: Profile) throws -> JSON {
    try database.first("SELECT value FROM notes WHERE profile = \(profile.id) AND name = \(name)") {
      try $0.json()
    } ?? .null
  }

  /// The subscription's watch, unless it has no baseline yet or now watches something else.
  package func watch(for settings: SubscriptionSettings, of profile: Profile) throws -> Watch? {
    // The ledger forgets old records, so the baseline must move on too, a day ahead of the forgetting.
    let horizon = (Self.memory - .seconds(86_400)).milliseconds
    return try database.first(
      """
      SELECT id, max(baseline, coalesce(caught_up - \(horizon), baseline)),
        EXISTS (SELECT 1 FROM cursors WHERE watch = id AND name = \(RecordLists.State.cursorName)), leader,
        (SELECT value FROM cursors WHERE watch = id AND name = \(FormerPredicate.cursorName)) FROM watches
      WHERE profile = \(profile.home) AND name = \(settings.name) AND fingerprint = \(settings.source.fingerprint)
      """
    ) {
      Watch(
        id: $0.integer(), profile: profile, settings: settings,
        baseline: Timestamp(milliseconds: $0.integer()), keepsRecords: $0.bool(),
        leader: $0.optionalInteger(),
        formerPredicates: FormerPredicate.list(in: try $0.json()))
    }
  }

  /// A watch's positions in its feeds, by the names that the feed gave them.
  package func cursors(of watch: Watch) throws -> [(name: String, value: JSON)] {
    try database.rows("SELECT name, value FROM cursors WHERE watch = \(watch.id) ORDER BY name") {
      ($0.text(), try $0.json())
    }
  }

  package func cursor(_ name: String, of watch: Watch) throws -> JSON {
    try database.first("SELECT value FROM cursors WHERE watch = \(watch.id) AND name = \(name)") {
      try $0.json()
    } ?? .null
  }

  /// Whether a transaction has claimed this receipt.
  package func has(receipt name: String) throws -> Bool {
    try database.first("SELECT 1 FROM receipts WHERE name = \(name)") { _ in true } ?? false
  }

  /// What each watch knows about a record, by the watch's id.
  package func entries(at address: RecordAddress, in profile: Profile) throws -> [Int64:
    LedgerEntry]
  {
    let rows = try database.rows(
      """
      SELECT watch, zones.key, type, tag, created, modified, standing, forget_after IS NOT NULL, keeps_copy, doubted, version
      FROM records CROSS JOIN ledger ON ledger.record = records.id CROSS JOIN versions ON versions.id = version
        CROSS JOIN zones ON zones.id = zone WHERE records.key = \(address.key(in: profile))
      """
    ) { row in
      (
        row.integer(),
        LedgerEntry(
          zone: row.text(), type: row.optionalText(), tag: row.text(), created: row.timestamp(),
          modified: row.timestamp(),
          state: LedgerEntry.State(rawValue: row.integer()) ?? .unmatched,
          isShortLived: row.bool(),
          keepsCopy: row.bool(), isDoubted: row.bool(), version: row.integer())
      )
    }
    return Dictionary(uniqueKeysWithValues: rows)
  }

  /// The server's name for the type of a record that this watch has seen.
  package func observedType(of watch: Watch) throws -> String? {
    try database.first(
      "SELECT type FROM ledger CROSS JOIN versions ON id = version WHERE watch = \(watch.id) AND tag != '' LIMIT 1"
    ) { $0.optionalText() }
  }

  /// Some of the records of a zone that are known to match. `position` is where to go on from.
  package func matches(in zone: ZoneID, for watch: Watch, after position: Int64, limit: Int) throws
    -> [(name: String, position: Int64)]
  {
    try database.rows(
      """
      SELECT name, record FROM ledger INDEXED BY ledger_by_zone CROSS JOIN records ON id = record
      WHERE \(isEntry(in: zone, of: watch)) AND record > \(position) AND standing = \(LedgerEntry.State.matched.rawValue)
      ORDER BY record LIMIT \(limit)
      """
    ) { ($0.text(), $0.integer()) }
  }

  /// Those of these watches that know of any record in the zone.
  package func watches(among ids: [Int64], knowing zone: ZoneID, in profile: Profile) throws -> Set<
    Int64
  > {
    Set(
      try database.rows(
        """
        SELECT value FROM zones CROSS JOIN json_each(\(ids.json)) WHERE profile = \(profile.home) AND zones.key = \(zone.key)
          AND EXISTS (SELECT 1 FROM ledger INDEXED BY ledger_by_zone WHERE watch = value AND zone = zones.id)
        """
      ) { $0.integer() })
  }

  /// Whether damage has taken the notes of what this computer saved on its servers.
  package var hasLostNotes: Bool { get throws { try store.setting(Repair.lostNotes) != nil } }

  /// Marks every record of a zone as in doubt until it is seen again.
  package func doubtRecords(in zone: ZoneID, for watch: Watch) async throws {
    var position: Int64 = 0
    while let slice = try database.rows(
      "SELECT record FROM ledger INDEXED BY ledger_by_zone WHERE \(isEntry(in: zone, of: watch)) AND record > \(position) ORDER BY record LIMIT 2000",
      { $0.integer() }
    ).nonEmpty {
      _ = try store.commit {
        try database.run(
          """
          UPDATE ledger SET doubted = 1 WHERE watch = \(watch.id) AND record IN \(each: slice) AND standing < \(LedgerEntry.State.gone.rawValue)
          """)
      }
      position = slice[slice.count - 1]
      await MainLoop.yield()
    }
  }

  package func doubtedRecords(in zone: ZoneID, for watch: Watch, limit: Int) throws -> [String] {
    try database.rows(
      """
      SELECT name FROM ledger INDEXED BY ledger_doubted CROSS JOIN records ON id = record WHERE \(isEntry(in: zone, of: watch)) AND doubted LIMIT \(limit)
      """
    ) { $0.text() }
  }

  /// The records of the newest unread items, leaving deletions out.
  package func newestUnreadAddresses(of profile: Profile, limit: Int) throws -> [RecordAddress] {
    guard try History(store: store).unreadCount() > 0 else { return [] }
    let addresses = try database.rows(
      """
      SELECT address FROM items INDEXED BY items_open_in_default_zone WHERE closed IS NULL AND NOT silent AND profile = \(profile.id)
        AND reason IS NOT 'deleted' AND address ->> '$.zoneID.zoneName' = '_defaultZone' ORDER BY sequence DESC LIMIT \(limit)
      """
    ) { RecordAddress(json: try $0.json()) }
    return addresses.distinct
  }

  private func isEntry(in zone: ZoneID, of watch: Watch) -> SQL {
    "watch = \(watch.id) AND zone = (SELECT id FROM zones WHERE profile = \(watch.profile.home) AND key = \(zone.key))"
  }
}
