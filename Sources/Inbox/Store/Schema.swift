import Platform

/// The store's formats. Step `n` turns format `n` into `n + 1`; a released step never changes.
@MainLoop
enum Schema {
  static var migrations: [(Database) throws -> Void] {
    [
      { try $0.execute(script: formatOne) }, { try FormatTwo.migrate($0) },
      { try $0.execute(script: formatThree) }, { try $0.execute(script: formatFour) },
    ]
  }

  private static let formatFour =
    """
    -- The records that a client has reached from another, with the version that it was last shown.
    CREATE TABLE related (
      id TEXT PRIMARY KEY, profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE, key TEXT NOT NULL,
      address TEXT NOT NULL, type TEXT, tag TEXT NOT NULL, seen INTEGER NOT NULL) WITHOUT ROWID;
    -- The version on which the next write is based has not been shown with its fields.
    ALTER TABLE items ADD COLUMN unseen INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE listed ADD COLUMN unseen INTEGER NOT NULL DEFAULT 0;

    -- The subscriptions as the file last had them. `since` is the local time of an edit that no feed has taken up.
    CREATE TABLE sections (
      name TEXT PRIMARY KEY, identity TEXT NOT NULL, fingerprint TEXT NOT NULL, command TEXT, since INTEGER,
      left_at INTEGER) WITHOUT ROWID;
    INSERT OR IGNORE INTO sections SELECT name, identity, fingerprint, NULL, NULL, coalesce(watches.left_at, profiles.left_at)
      FROM watches JOIN profiles ON profiles.id = profile WHERE name IS NOT NULL ORDER BY profiles.left_at, active DESC;
    -- The watch whose positions in the custom zones this one shares.
    ALTER TABLE watches ADD COLUMN leader INTEGER;
    -- Versions that the ledger has left, and an export may still need.
    CREATE TABLE released (version INTEGER PRIMARY KEY);
    """

  private static let formatThree =
    """
    -- This computer's writes that the ledger has yet to take in. Without an outcome, one is under way.
    CREATE TABLE writes (
      id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL, key TEXT NOT NULL, content TEXT NOT NULL,
      started INTEGER NOT NULL, by_agent INTEGER NOT NULL, outcome TEXT, put_off INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX writes_by_record ON writes (profile, key);

    -- The version of a record that the user was last shown in a list of records.
    CREATE TABLE listed (record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, tag TEXT NOT NULL);

    -- Items are indexed by their record's number. Keys hold random names, so in an index of keys each
    -- new item rewrote a page of its own. Every item has a row in `records`, also one that names none.
    DROP TRIGGER count_added; DROP TRIGGER count_deleted; DROP TRIGGER count_before; DROP TRIGGER count_after;
    DROP INDEX items_by_record; DROP INDEX items_open;
    ALTER TABLE items ADD record INTEGER;
    INSERT OR IGNORE INTO records (key, name)
      SELECT key, coalesce(address ->> 'recordName', '') FROM items WHERE version IS NULL;
    UPDATE items SET record = coalesce(
      (SELECT versions.record FROM versions WHERE versions.id = version), (SELECT id FROM records WHERE records.key = items.key));
    CREATE INDEX items_by_record ON items (record);
    CREATE INDEX items_open ON items (record) WHERE closed IS NULL;
    \(FormatTwo.tallyTriggers(column: "record"))

    -- The runs of three characters that the search index has, in order.
    CREATE VIRTUAL TABLE search_terms USING fts5vocab(search, instance);

    -- Text is folded differently from here on, so an index that exists is filled again.
    INSERT INTO settings SELECT 'search is outdated', '' FROM settings WHERE name = 'searched';
    DELETE FROM settings WHERE name = 'searched';
    """

  private static let formatOne =
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

    -- One user at one server. An account shows only its active profile.
    CREATE TABLE profiles (
      id INTEGER PRIMARY KEY, account TEXT NOT NULL, identity TEXT NOT NULL, user TEXT NOT NULL,
      active INTEGER NOT NULL DEFAULT 1, UNIQUE (account, identity, user));
    CREATE TABLE notes (
      profile INTEGER NOT NULL REFERENCES profiles, name TEXT NOT NULL, value TEXT NOT NULL,
      PRIMARY KEY (profile, name)) WITHOUT ROWID;
    CREATE TABLE receipts (name TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;

    -- A subscription from its baseline on.
    CREATE TABLE watches (
      id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL REFERENCES profiles,
      name TEXT NOT NULL, fingerprint TEXT NOT NULL, baseline INTEGER NOT NULL,
      spent INTEGER NOT NULL DEFAULT 0, UNIQUE (profile, name));
    CREATE TABLE cursors (
      watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, name TEXT NOT NULL,
      value TEXT NOT NULL, PRIMARY KEY (watch, name)) WITHOUT ROWID;
    CREATE TABLE ledger (
      watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, key TEXT NOT NULL,
      zone TEXT NOT NULL, name TEXT NOT NULL, type TEXT, tag TEXT NOT NULL, created INTEGER,
      modified INTEGER, standing INTEGER NOT NULL, doubted INTEGER NOT NULL DEFAULT 0,
      forget_after INTEGER, copy TEXT, UNIQUE (watch, key));
    CREATE INDEX ledger_doubted ON ledger (watch, zone) WHERE doubted;
    CREATE INDEX ledger_forgettable ON ledger (forget_after) WHERE forget_after IS NOT NULL;

    CREATE TABLE items (
      sequence INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
      profile INTEGER NOT NULL REFERENCES profiles, watch INTEGER, subscription TEXT NOT NULL,
      kind TEXT NOT NULL, reason TEXT, key TEXT NOT NULL, tag TEXT NOT NULL, address TEXT,
      type TEXT, title TEXT NOT NULL, body TEXT NOT NULL, rank INTEGER NOT NULL,
      traits TEXT NOT NULL, received INTEGER NOT NULL, silent INTEGER NOT NULL,
      missed INTEGER NOT NULL, read INTEGER NOT NULL, stage INTEGER NOT NULL,
      badge INTEGER NOT NULL DEFAULT 0, summary TEXT, command INTEGER NOT NULL,
      tries INTEGER NOT NULL DEFAULT 0);
    CREATE UNIQUE INDEX items_by_record ON items (key, watch, tag);
    CREATE TABLE copies (
      item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE, record TEXT NOT NULL);
    CREATE INDEX items_waiting ON items (profile, subscription, missed) WHERE stage = 0 AND NOT read;
    CREATE INDEX items_unread ON items (profile, key, badge) WHERE NOT read AND NOT silent;
    CREATE INDEX items_folded ON items (summary, read) WHERE summary IS NOT NULL;
    CREATE INDEX items_due ON items (subscription) WHERE command = 1;

    -- What is on screen, and under which id of which run of which daemon.
    CREATE TABLE banners (
      key TEXT PRIMARY KEY, target TEXT NOT NULL, daemon TEXT NOT NULL,
      number INTEGER NOT NULL) WITHOUT ROWID;
    """
}
