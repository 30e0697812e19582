import CloudKitModel
import Platform

/// Makes a sound store of a damaged one. What is derived is rebuilt, and what can be read is carried over.
///
/// The new file takes the old one's place only once it is complete, so a kill loses nothing.
@MainLoop
package enum Repair {
  package struct Report: Sendable, JSONRepresentable {
    package let time: Timestamp
    /// The tables that could not be read whole. With none, nothing was lost.
    package let damagedTables: [String]
    package let savedItems: Int

    fileprivate init(time: Timestamp, damagedTables: [String], savedItems: Int) {
      self.time = time
      self.damagedTables = damagedTables
      self.savedItems = savedItems
    }

    init?(json: JSON) {
      guard let time = Timestamp(json: json["time"]) else { return nil }
      self.init(
        time: time, damagedTables: json["damaged"].elements.compactMap(\.string),
        savedItems: Int(json["items"].integer ?? 0))
    }

    package var json: JSON { ["time": time, "damaged": damagedTables, "items": savedItems] }
  }

  static let lastReport = "repair"
  static let lostNotes = "notes were lost"
  private static let derived = ["search", "old_search", "unread_", "sqlite_"]
  /// Tables that can be told from their unique index, with its columns.
  private static let indexed = [
    "profiles": ["id", "account", "identity", "user"], "versions": ["id", "record", "tag"],
    "zones": ["id", "profile", "key"],
  ]

  /// Nothing may write to the store meanwhile.
  package static func run(on path: String, at now: Timestamp) throws -> Report {
    let draft = path + ".repairing"
    try remove(draft)
    var report: Report
    do {
      report = try build(at: draft, from: Database(path: path), now: now)
    } catch let error as DatabaseError where !error.isLackOfRoom {
      try remove(draft)
      report = try build(at: draft, from: Database(path: ":memory:"), now: now)
    }
    try Files.move(draft, to: path + ".repaired")
    try finishIfDue(at: path, now: now, keepsDamaged: !report.damagedTables.isEmpty)
    return report
  }

  /// Puts a store that has been repaired in its place.
  static func finishIfDue(at path: String, now: Timestamp, keepsDamaged: Bool = true) throws {
    guard Files.exists(path + ".repaired") else { return }
    for suffix in ["-wal", "-shm", ""] where keepsDamaged && Files.exists(path + suffix) {
      try Files.move(path + suffix, to: "\(path).damaged-\(now.milliseconds)\(suffix)")
    }
    try remove(path)
    try Files.move(path + ".repaired", to: path)
  }

  /// Deletes the damaged stores that were set aside beside `path` before `time`.
  package static func removeSetAside(
    beside path: String, before time: Timestamp = Timestamp(milliseconds: .max)
  ) throws {
    let folder = Files.parent(of: path)
    for name in Files.names(in: folder) {
      let digits = name.after(prefix: Files.name(of: path) + ".damaged-")?.prefix(while: \.isNumber)
      if let stamp = digits.flatMap({ Int64($0) }), stamp < time.milliseconds {
        try Files.remove(folder + "/" + name)
      }
    }
  }

  private static func remove(_ path: String) throws {
    for suffix in ["-wal", "-shm", ""] { try Files.remove(path + suffix) }
  }

  private static func build(at path: String, from damaged: Database, now: Timestamp) throws
    -> Report
  {
    let found = try damaged.formatVersion()
    let format = (1...Schema.migrations.count).contains(found) ? found : Schema.migrations.count
    let sound = try Database(path: path)
    try sound.execute(script: "PRAGMA auto_vacuum = INCREMENTAL")
    try sound.migrate(through: Array(Schema.migrations.prefix(format)))
    try sound.execute(script: "PRAGMA foreign_keys = OFF; PRAGMA journal_mode = DELETE")
    let tables = try sound.rows("SELECT name FROM sqlite_schema WHERE type = 'table'") { $0.text() }
      .filter { name in !derived.contains(where: name.hasPrefix) }
    let salvage = Salvage(damaged: damaged, sound: sound)
    let broken = try sound.transaction {
      let broken = try tables.filter { try !salvage.copy($0) }
      for (table, columns) in indexed where broken.contains(table) {
        try salvage.copy(columns, of: table, fromIndex: "sqlite_autoindex_\(table)_1")
      }
      return broken
    }
    try sound.migrate(through: Schema.migrations)
    let items = try sound.first("SELECT count(*) FROM items") { Int($0.integer()) } ?? 0
    let report = Report(time: now, damagedTables: broken.sorted(), savedItems: items)
    try sound.transaction { try mend(sound, after: report) }
    try sound.execute(script: "PRAGMA wal_checkpoint(TRUNCATE)")
    return report
  }

  /// Makes the tables agree with each other again.
  private static func mend(_ store: Database, after report: Report) throws {
    try store.execute(
      script: """
        DELETE FROM settings WHERE name = 'searched';
        INSERT OR IGNORE INTO records SELECT record, key, coalesce(address ->> 'recordName', '') FROM items;
        DELETE FROM cursors WHERE watch NOT IN (SELECT id FROM watches);
        DELETE FROM ledger WHERE watch NOT IN (SELECT id FROM watches) OR record NOT IN (SELECT id FROM records)
          OR version NOT IN (SELECT id FROM versions) OR zone NOT IN (SELECT id FROM zones);
        DELETE FROM listed WHERE record NOT IN (SELECT id FROM records);
        DELETE FROM copies WHERE version NOT IN (SELECT id FROM versions);
        DELETE FROM copies WHERE version NOT IN (SELECT version FROM ledger UNION SELECT version FROM items WHERE version IS NOT NULL
          UNION SELECT fetched FROM items WHERE fetched IS NOT NULL);
        DELETE FROM sqlite_sequence WHERE name IN ('items', 'watches');
        """)
    // No number is given out again: clients hold items' cursors, and items and receipts their watch's id.
    try store.run(
      "INSERT INTO sqlite_sequence SELECT 'items', max(\(report.time), coalesce(max(sequence), 0)) FROM items"
    )
    try store.run(
      "INSERT INTO sqlite_sequence SELECT 'watches', max(\(report.time), coalesce(max(id), 0)) FROM watches"
    )
    if !Set(report.damagedTables).isDisjoint(with: [
      "ledger", "records", "versions", "zones", "receipts", "cursors",
    ]) {
      // What has been delivered is no longer all known, so only what is newer than that counts as news.
      try store.execute(
        script: """
          UPDATE watches SET baseline = max(baseline, coalesce((SELECT max(changed) + 1 FROM items WHERE watch = watches.id), 0)), leader = NULL;
          DELETE FROM cursors WHERE name != 'time';
          """)
    } else if report.damagedTables.contains("copies") {
      try store.run("DELETE FROM cursors WHERE name IN (\(RecordLists.State.cursorName), 'listed')")
      try store.run(
        "UPDATE ledger SET keeps_copy = 0 WHERE version NOT IN (SELECT version FROM copies)")
    }
    if report.damagedTables.contains("notes") {
      try store.run("INSERT OR IGNORE INTO settings VALUES (\(lostNotes), '')")
    }
    try store.run("INSERT OR REPLACE INTO settings VALUES (\(lastReport), \(report.json))")
  }
}
