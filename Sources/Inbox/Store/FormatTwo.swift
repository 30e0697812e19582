import Diagnostics
import Platform

/// The tables of format 2, and the way to them from format 1.
///
/// The migration is one transaction. A kill leaves format 1 whole, and the next start takes it up again.
@MainLoop
enum FormatTwo {
  private static let sliceSize: Int64 = 25_000

  static func migrate(_ database: Database) throws {
    try database.execute(script: setOldTablesAside + tables + tallies + copySmallTables)
    try move("old_ledger", of: "known records", in: database, script: copyLedger)
    try move("old_items", of: "items", in: database, script: copyItems)
    try database.execute(script: dropOldTables)
  }

  /// - Parameter script: Copies the rows that the view `slice` shows.
  private static func move(_ table: String, of what: String, in database: Database, script: String)
    throws
  {
    let range = try database.first(
      SQL(stringLiteral: "SELECT min(rowid), max(rowid) FROM \(table)")
    ) { ($0.integer(), $0.integer()) }
    guard let (first, last) = range, last > 0 else { return }
    for start in stride(from: first, through: last, by: Int64.Stride(sliceSize)) {
      Log.info("upgrading the store: \((start - first) * 100 / (last - first + 1))% of the \(what)")
      try database.execute(
        script: """
          CREATE TEMP VIEW slice AS SELECT rowid AS row, * FROM \(table) WHERE rowid BETWEEN \(start) AND \(start + sliceSize - 1);
          \(script)
          DROP VIEW slice;
          """)
    }
  }

  static let searchTable: String =
    "CREATE VIRTUAL TABLE search USING fts5(text, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0);"

  private static let tables = """
    -- A signed-out profile follows the public database with the watches of its `home`.
    ALTER TABLE profiles ADD home INTEGER;
    -- When the account went out of the configuration.
    ALTER TABLE profiles ADD left_at INTEGER;

    -- A subscription from its baseline on. One without a name waits to be pruned.
    CREATE TABLE watches (
      id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL, name TEXT,
      fingerprint TEXT NOT NULL, baseline INTEGER NOT NULL, spent INTEGER NOT NULL DEFAULT 0,
      caught_up INTEGER, left_at INTEGER, UNIQUE (profile, name));
    CREATE TABLE cursors (
      watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, name TEXT NOT NULL,
      value TEXT NOT NULL, PRIMARY KEY (watch, name)) WITHOUT ROWID;

    -- A record, its versions and their contents stand once, however many watches and items need them.
    CREATE TABLE zones (id INTEGER PRIMARY KEY, profile INTEGER NOT NULL, key TEXT NOT NULL, UNIQUE (profile, key));
    CREATE TABLE records (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
    CREATE TABLE versions (
      id INTEGER PRIMARY KEY, record INTEGER NOT NULL, tag TEXT NOT NULL, type TEXT,
      created INTEGER, modified INTEGER, UNIQUE (record, tag));
    CREATE TABLE copies (version INTEGER PRIMARY KEY, content TEXT NOT NULL);
    CREATE TABLE ledger (
      record INTEGER NOT NULL, watch INTEGER NOT NULL, zone INTEGER NOT NULL, version INTEGER NOT NULL,
      standing INTEGER NOT NULL, keeps_copy INTEGER NOT NULL, doubted INTEGER NOT NULL,
      forget_after INTEGER, PRIMARY KEY (record, watch)) WITHOUT ROWID;
    CREATE INDEX ledger_by_zone ON ledger (watch, zone);
    CREATE INDEX ledger_doubted ON ledger (watch, zone) WHERE doubted;
    CREATE INDEX ledger_forgettable ON ledger (watch, forget_after) WHERE forget_after IS NOT NULL;

    CREATE TABLE items (
      sequence INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, profile INTEGER NOT NULL,
      watch INTEGER, subscription TEXT NOT NULL, kind TEXT NOT NULL, reason TEXT, key TEXT NOT NULL,
      tag TEXT NOT NULL, version INTEGER, fetched INTEGER, type TEXT, wording INTEGER NOT NULL,
      urgency TEXT NOT NULL, changed INTEGER NOT NULL, received INTEGER NOT NULL,
      silent INTEGER NOT NULL, missed INTEGER NOT NULL, closed TEXT, stage TEXT NOT NULL,
      badge INTEGER NOT NULL DEFAULT 0, summary TEXT, command TEXT, tries INTEGER NOT NULL DEFAULT 0,
      address TEXT, traits TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL);
    CREATE UNIQUE INDEX items_once ON items (version, watch, tag);
    CREATE INDEX items_by_record ON items (key);
    CREATE INDEX items_open ON items (key) WHERE closed IS NULL;
    CREATE INDEX items_open_in_default_zone ON items (profile)
      WHERE closed IS NULL AND address ->> '$.zoneID.zoneName' = '_defaultZone';
    CREATE INDEX items_fetched ON items (fetched) WHERE fetched IS NOT NULL;
    CREATE INDEX items_waiting ON items (profile, subscription, stage, missed, urgency)
      WHERE stage IN ('waiting', 'postponed') AND closed IS NULL;
    CREATE INDEX items_folded ON items (summary, closed) WHERE summary IS NOT NULL;
    CREATE INDEX items_commands ON items (command, subscription) WHERE command IS NOT NULL;

    -- The folded text of the items up to the setting `searched`, by their sequence.
    \(searchTable)

    -- Without a handle, a banner is not on screen. `due` is what a summary has yet to do there.
    CREATE TABLE banners (key TEXT PRIMARY KEY, target TEXT NOT NULL, handle TEXT, due TEXT) WITHOUT ROWID;
    -- Without a subscription a mute is for all, and without an end it lasts until it is lifted.
    CREATE TABLE mutes (subscription TEXT, ends INTEGER);

    """

  /// Triggers keep the counts, so that reading one costs the same however many items there are.
  private static let tallies = """
    CREATE TABLE unread_items (
      summary TEXT NOT NULL, profile INTEGER NOT NULL, subscription TEXT NOT NULL, count INTEGER NOT NULL,
      PRIMARY KEY (summary, profile, subscription)) WITHOUT ROWID;
    -- A scope is `all`, `badge`, or a summary's id.
    CREATE TABLE unread_records (
      scope TEXT NOT NULL, profile INTEGER NOT NULL, count INTEGER NOT NULL,
      PRIMARY KEY (scope, profile)) WITHOUT ROWID;
    \(tallyTriggers(column: "key"))

    """

  /// - Parameter column: Is equal in the items about one record.
  static func tallyTriggers(column: String) -> String {
    """
    CREATE TRIGGER count_added AFTER INSERT ON items \(tally("new", by: 1, column))
    CREATE TRIGGER count_deleted AFTER DELETE ON items \(tally("old", by: -1, column))
    CREATE TRIGGER count_before AFTER UPDATE OF closed, badge, summary, profile ON items \(tally("old", by: -1, column))
    CREATE TRIGGER count_after AFTER UPDATE OF closed, badge, summary, profile ON items \(tally("new", by: 1, column))
    """
  }

  private static func tally(_ row: String, by step: Int, _ column: String) -> String {
    let isAlone = """
      NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE \(column) = \(row).\(column) AND closed IS NULL
        AND NOT silent AND profile = \(row).profile AND sequence != \(row).sequence
      """
    let add = "ON CONFLICT DO UPDATE SET count = count + excluded.count;"
    return """
      WHEN \(row).closed IS NULL AND NOT \(row).silent BEGIN
        INSERT INTO unread_items VALUES (coalesce(\(row).summary, ''), \(row).profile, \(row).subscription, \(step)) \(add)
        INSERT INTO unread_records SELECT column1, \(row).profile, \(step)
          FROM (VALUES ('all'), (iif(\(row).badge, 'badge', NULL)), (\(row).summary))
          WHERE column1 IS NOT NULL AND \(isAlone)
            AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) \(add)
      END;
      """
  }

  private static let setOldTablesAside = """
    DROP INDEX items_by_record; DROP INDEX items_waiting; DROP INDEX items_unread; DROP INDEX items_folded;
    DROP INDEX items_due; DROP INDEX ledger_doubted; DROP INDEX ledger_forgettable;
    ALTER TABLE watches RENAME TO old_watches; ALTER TABLE cursors RENAME TO old_cursors;
    ALTER TABLE ledger RENAME TO old_ledger; ALTER TABLE items RENAME TO old_items;
    ALTER TABLE copies RENAME TO old_copies; ALTER TABLE banners RENAME TO old_banners;

    """

  private static let copySmallTables = """
    INSERT INTO sqlite_sequence SELECT substr(name, 5), seq FROM sqlite_sequence WHERE name IN ('old_watches', 'old_items');
    INSERT INTO watches (id, profile, name, fingerprint, baseline, spent)
      SELECT id, profile, name, fingerprint, baseline, spent FROM old_watches;
    INSERT INTO cursors SELECT * FROM old_cursors;
    UPDATE watches SET caught_up = (SELECT min(CAST(value AS INTEGER)) FROM cursors WHERE watch = id AND name GLOB 'time *');
    INSERT INTO banners SELECT key, target, iif(daemon = '', NULL, daemon || ' ' || number), iif(daemon = '', 'pop-up', NULL)
      FROM old_banners;
    INSERT INTO mutes SELECT NULL, nullif(CAST(value AS INTEGER), 253402300799999) FROM settings WHERE name = 'muted';
    DELETE FROM settings WHERE name = 'muted';
    CREATE TEMP TABLE prefixes (watch INTEGER PRIMARY KEY, profile INTEGER, prefix TEXT, caught_up INTEGER);
    INSERT INTO prefixes SELECT id, profile, profile || '/' || (fingerprint ->> 'database') || '/', caught_up FROM watches;

    """

  private static let copyLedger = """
    INSERT OR IGNORE INTO zones (profile, key) SELECT profile, zone FROM slice JOIN prefixes USING (watch);
    INSERT OR IGNORE INTO records (key, name) SELECT prefix || key, name FROM slice JOIN prefixes USING (watch);
    CREATE TEMP VIEW entries AS SELECT slice.*, profile, caught_up, records.id AS record
      FROM slice CROSS JOIN prefixes USING (watch) CROSS JOIN records ON records.key = prefix || slice.key;
    INSERT OR IGNORE INTO versions (record, tag, type, created, modified) SELECT record, tag, type, created, modified FROM entries;
    INSERT OR IGNORE INTO copies SELECT id, copy FROM entries CROSS JOIN versions USING (record, tag) WHERE copy IS NOT NULL;
    INSERT INTO ledger SELECT record, watch, zones.id, versions.id, standing, copy IS NOT NULL, doubted,
        coalesce(forget_after, iif(zone = '12/_defaultZone/', caught_up + 2678400000, NULL))
      FROM entries CROSS JOIN versions USING (record, tag) CROSS JOIN zones ON zones.profile = entries.profile AND zones.key = zone;
    DROP VIEW entries;
    """

  /// Format 1 does not say why an item was closed, and tags a provisional item with nothing while it stands.
  private static let copyItems = """
    INSERT OR IGNORE INTO records (key, name) SELECT key, address ->> 'recordName' FROM slice WHERE address IS NOT NULL AND rank >= 0;
    CREATE TEMP VIEW changes AS SELECT slice.*, records.id AS record, old_copies.record AS copy,
        iif(tag GLOB 'deleted *', substr(tag, 9), tag) AS version_tag
      FROM slice LEFT JOIN records ON records.key = slice.key AND rank >= 0 LEFT JOIN old_copies ON item = sequence;
    INSERT OR IGNORE INTO versions (record, tag, type, created, modified)
      SELECT record, version_tag, type, copy ->> '$.created.timestamp', copy ->> '$.modified.timestamp'
      FROM changes WHERE record IS NOT NULL;
    INSERT INTO copies SELECT versions.id, copy FROM changes
      CROSS JOIN versions ON versions.record = changes.record AND versions.tag = version_tag WHERE copy IS NOT NULL
      ON CONFLICT DO UPDATE SET content = excluded.content WHERE content ->> 'recordChangeTag' IS NOT
        (SELECT tag FROM versions WHERE id = excluded.version);
    INSERT INTO items SELECT sequence, changes.id, profile, watch, subscription, kind, reason, key, changes.tag, versions.id, NULL,
        changes.type, rank, coalesce(traits ->> 'urgency', 'normal'),
        coalesce(iif(reason = 'deleted' OR typeof(modified) != 'integer', NULL, modified), received), received, silent, missed,
        iif(read, iif(rank < 0 AND changes.tag != '', 'withdrawn', 'read'), NULL),
        CASE stage WHEN 0 THEN 'waiting' WHEN 1 THEN 'unannounced' WHEN 2 THEN 'on-banner' ELSE 'in-summary' END,
        badge, summary, CASE command WHEN 1 THEN 'due' WHEN 2 THEN 'parked' END, tries, address, traits, title, body
      FROM changes LEFT JOIN versions ON versions.record = changes.record AND versions.tag = version_tag ORDER BY sequence;
    DROP VIEW changes;
    """

  private static let dropOldTables = """
    DROP TABLE prefixes; DROP TABLE old_banners; DROP TABLE old_copies; DROP TABLE old_items;
    DROP TABLE old_ledger; DROP TABLE old_cursors; DROP TABLE old_watches;
    """
}
