-- The tables of inbox.sqlite, as the migrations leave them. TableListingTests writes this file.

CREATE TABLE banners (key TEXT PRIMARY KEY, target TEXT NOT NULL, handle TEXT, due TEXT) WITHOUT ROWID;

CREATE TABLE copies (version INTEGER PRIMARY KEY, content TEXT NOT NULL);

CREATE TABLE cursors (
  watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, name TEXT NOT NULL,
  value TEXT NOT NULL, PRIMARY KEY (watch, name)) WITHOUT ROWID;

CREATE TABLE items (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, profile INTEGER NOT NULL,
  watch INTEGER, subscription TEXT NOT NULL, kind TEXT NOT NULL, reason TEXT, key TEXT NOT NULL,
  tag TEXT NOT NULL, version INTEGER, fetched INTEGER, type TEXT, wording INTEGER NOT NULL,
  urgency TEXT NOT NULL, changed INTEGER NOT NULL, received INTEGER NOT NULL,
  silent INTEGER NOT NULL, missed INTEGER NOT NULL, closed TEXT, stage TEXT NOT NULL,
  badge INTEGER NOT NULL DEFAULT 0, summary TEXT, command TEXT, tries INTEGER NOT NULL DEFAULT 0,
  address TEXT, traits TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL, record INTEGER, unseen INTEGER NOT NULL DEFAULT 0);

CREATE INDEX items_by_record ON items (record);

CREATE INDEX items_commands ON items (command, subscription) WHERE command IS NOT NULL;

CREATE INDEX items_fetched ON items (fetched) WHERE fetched IS NOT NULL;

CREATE INDEX items_folded ON items (summary, closed) WHERE summary IS NOT NULL;

CREATE UNIQUE INDEX items_once ON items (version, watch, tag);

CREATE INDEX items_open ON items (record) WHERE closed IS NULL;

CREATE INDEX items_open_in_default_zone ON items (profile)
  WHERE closed IS NULL AND address ->> '$.zoneID.zoneName' = '_defaultZone';

CREATE INDEX items_waiting ON items (profile, subscription, stage, missed, urgency)
  WHERE stage IN ('waiting', 'postponed') AND closed IS NULL;

CREATE TRIGGER count_added AFTER INSERT ON items WHEN new.closed IS NULL AND NOT new.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(new.summary, ''), new.profile, new.subscription, 1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, new.profile, 1
    FROM (VALUES ('all'), (iif(new.badge, 'badge', NULL)), (new.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE record = new.record AND closed IS NULL
  AND NOT silent AND profile = new.profile AND sequence != new.sequence
      AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;

CREATE TRIGGER count_after AFTER UPDATE OF closed, badge, summary, profile ON items WHEN new.closed IS NULL AND NOT new.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(new.summary, ''), new.profile, new.subscription, 1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, new.profile, 1
    FROM (VALUES ('all'), (iif(new.badge, 'badge', NULL)), (new.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE record = new.record AND closed IS NULL
  AND NOT silent AND profile = new.profile AND sequence != new.sequence
      AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;

CREATE TRIGGER count_before AFTER UPDATE OF closed, badge, summary, profile ON items WHEN old.closed IS NULL AND NOT old.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(old.summary, ''), old.profile, old.subscription, -1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, old.profile, -1
    FROM (VALUES ('all'), (iif(old.badge, 'badge', NULL)), (old.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE record = old.record AND closed IS NULL
  AND NOT silent AND profile = old.profile AND sequence != old.sequence
      AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;

CREATE TRIGGER count_deleted AFTER DELETE ON items WHEN old.closed IS NULL AND NOT old.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(old.summary, ''), old.profile, old.subscription, -1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, old.profile, -1
    FROM (VALUES ('all'), (iif(old.badge, 'badge', NULL)), (old.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE record = old.record AND closed IS NULL
  AND NOT silent AND profile = old.profile AND sequence != old.sequence
      AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;

CREATE TABLE ledger (
  record INTEGER NOT NULL, watch INTEGER NOT NULL, zone INTEGER NOT NULL, version INTEGER NOT NULL,
  standing INTEGER NOT NULL, keeps_copy INTEGER NOT NULL, doubted INTEGER NOT NULL,
  forget_after INTEGER, PRIMARY KEY (record, watch)) WITHOUT ROWID;

CREATE INDEX ledger_by_zone ON ledger (watch, zone);

CREATE INDEX ledger_doubted ON ledger (watch, zone) WHERE doubted;

CREATE INDEX ledger_forgettable ON ledger (watch, forget_after) WHERE forget_after IS NOT NULL;

CREATE TABLE listed (record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, tag TEXT NOT NULL, unseen INTEGER NOT NULL DEFAULT 0);

CREATE TABLE mutes (subscription TEXT, ends INTEGER);

CREATE TABLE notes (
  profile INTEGER NOT NULL REFERENCES profiles, name TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (profile, name)) WITHOUT ROWID;

CREATE TABLE profiles (
  id INTEGER PRIMARY KEY, account TEXT NOT NULL, identity TEXT NOT NULL, user TEXT NOT NULL,
  active INTEGER NOT NULL DEFAULT 1, home INTEGER, left_at INTEGER, UNIQUE (account, identity, user));

CREATE TABLE receipts (name TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE records (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL);

CREATE TABLE related (
  id TEXT PRIMARY KEY, profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE, key TEXT NOT NULL,
  address TEXT NOT NULL, type TEXT, tag TEXT NOT NULL, seen INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE released (version INTEGER PRIMARY KEY);

CREATE VIRTUAL TABLE search USING fts5(text, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0);

CREATE VIRTUAL TABLE search_terms USING fts5vocab(search, instance);

CREATE TABLE sections (
  name TEXT PRIMARY KEY, identity TEXT NOT NULL, fingerprint TEXT NOT NULL, command TEXT, since INTEGER,
  left_at INTEGER) WITHOUT ROWID;

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE unread_items (
  summary TEXT NOT NULL, profile INTEGER NOT NULL, subscription TEXT NOT NULL, count INTEGER NOT NULL,
  PRIMARY KEY (summary, profile, subscription)) WITHOUT ROWID;

CREATE TABLE unread_records (
  scope TEXT NOT NULL, profile INTEGER NOT NULL, count INTEGER NOT NULL,
  PRIMARY KEY (scope, profile)) WITHOUT ROWID;

CREATE TABLE versions (
  id INTEGER PRIMARY KEY, record INTEGER NOT NULL, tag TEXT NOT NULL, type TEXT,
  created INTEGER, modified INTEGER, UNIQUE (record, tag));

CREATE TABLE watches (
  id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL, name TEXT,
  fingerprint TEXT NOT NULL, baseline INTEGER NOT NULL, spent INTEGER NOT NULL DEFAULT 0,
  caught_up INTEGER, left_at INTEGER, leader INTEGER, UNIQUE (profile, name));

CREATE TABLE writes (
  id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL, key TEXT NOT NULL, content TEXT NOT NULL,
  started INTEGER NOT NULL, by_agent INTEGER NOT NULL, outcome TEXT, put_off INTEGER NOT NULL DEFAULT 0);

CREATE INDEX writes_by_record ON writes (profile, key);

CREATE TABLE zones (id INTEGER PRIMARY KEY, profile INTEGER NOT NULL, key TEXT NOT NULL, UNIQUE (profile, key));
