-- A store of format 2, as the agent left it. Never edit this file.
BEGIN TRANSACTION;
CREATE TABLE banners (key TEXT PRIMARY KEY, target TEXT NOT NULL, handle TEXT, due TEXT) WITHOUT ROWID;
CREATE TABLE copies (version INTEGER PRIMARY KEY, content TEXT NOT NULL);
INSERT INTO "copies" VALUES(1,'{"created":{"deviceID":"27b98917c28e1a9d7ca24224","timestamp":1798513117431,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"Old"}},"modified":{"deviceID":"27b98917c28e1a9d7ca24224","timestamp":1798513117431,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my849uyf3","recordName":"old","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "copies" VALUES(2,'{"created":{"deviceID":"949545b1a1d5af9aef5c8af9","timestamp":1798513121476,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"at":{"type":"TIMESTAMP","value":1893456000000},"n":{"type":"INT64","value":1},"parent":{"type":"REFERENCE","value":{"action":"NONE","recordName":"old"}},"title":{"type":"STRING","value":"First"},"where":{"type":"LOCATION","value":{"latitude":1.0,"longitude":2.0}},"x":{"type":"DOUBLE","value":2.5}},"modified":{"deviceID":"949545b1a1d5af9aef5c8af9","timestamp":1798513121476,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my849y2s4","recordName":"a","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "copies" VALUES(3,'{"created":{"deviceID":"1700614ae520525604e6e9c8","timestamp":1798513122554,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"Łódź"}},"modified":{"deviceID":"1700614ae520525604e6e9c8","timestamp":1798513122554,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my849ywq5","recordName":"b","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
CREATE TABLE cursors (
  watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, name TEXT NOT NULL,
  value TEXT NOT NULL, PRIMARY KEY (watch, name)) WITHOUT ROWID;
INSERT INTO "cursors" VALUES(1,'zone {"zoneName":"Zone"}','{"news":false,"seeding":false,"token":"ZTExOTkwMmFkYjkwYjYxNSAxIDMg","zoneID":{"zoneName":"Zone"}}');
CREATE TABLE items (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, profile INTEGER NOT NULL,
  watch INTEGER, subscription TEXT NOT NULL, kind TEXT NOT NULL, reason TEXT, key TEXT NOT NULL,
  tag TEXT NOT NULL, version INTEGER, fetched INTEGER, type TEXT, wording INTEGER NOT NULL,
  urgency TEXT NOT NULL, changed INTEGER NOT NULL, received INTEGER NOT NULL,
  silent INTEGER NOT NULL, missed INTEGER NOT NULL, closed TEXT, stage TEXT NOT NULL,
  badge INTEGER NOT NULL DEFAULT 0, summary TEXT, command TEXT, tries INTEGER NOT NULL DEFAULT 0,
  address TEXT, traits TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL);
INSERT INTO "items" VALUES(1,'fef16371c1b638a7474e2c7f',1,1,'notes','query','created','1/private/1/a/4/Zone/','my849y2s4',2,NULL,'Note',2,'normal',1798513121476,1798513121491,0,0,'read','waiting',0,NULL,NULL,0,'{"database":"private","recordName":"a","zoneID":{"zoneName":"Zone"}}','{}','First','First');
INSERT INTO "items" VALUES(2,'fef174b14e524f8e7c9d673e',1,1,'notes','query','created','1/private/1/b/4/Zone/','my849ywq5',3,NULL,'Note',2,'normal',1798513122554,1798513122565,0,0,NULL,'postponed',1,NULL,NULL,0,'{"database":"private","recordName":"b","zoneID":{"zoneName":"Zone"}}','{}','Łódź','Łódź');
CREATE TABLE ledger (
  record INTEGER NOT NULL, watch INTEGER NOT NULL, zone INTEGER NOT NULL, version INTEGER NOT NULL,
  standing INTEGER NOT NULL, keeps_copy INTEGER NOT NULL, doubted INTEGER NOT NULL,
  forget_after INTEGER, PRIMARY KEY (record, watch)) WITHOUT ROWID;
INSERT INTO "ledger" VALUES(1,1,1,1,1,1,0,NULL);
INSERT INTO "ledger" VALUES(2,1,1,2,1,1,0,NULL);
INSERT INTO "ledger" VALUES(3,1,1,3,1,1,0,NULL);
CREATE TABLE mutes (subscription TEXT, ends INTEGER);
INSERT INTO "mutes" VALUES(NULL,NULL);
CREATE TABLE notes (
  profile INTEGER NOT NULL REFERENCES profiles, name TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (profile, name)) WITHOUT ROWID;
INSERT INTO "notes" VALUES(1,'device token','{"apnsToken":"6104c8c97969e7f6a79657b4e3f51ae884514ed7c53c410617526e276934a5ca","renewal":1798547678509,"webcourierURL":"http://127.0.0.1:18472/aps?tok=6104c8c97969e7f6a79657b4e3f51ae884514ed7c53c410617526e276934a5ca&ttl=43200"}');
INSERT INTO "notes" VALUES(1,'subscriptions private','{"ckbell.notes":{"sent":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false},"stored":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false}}}');
CREATE TABLE profiles (
  id INTEGER PRIMARY KEY, account TEXT NOT NULL, identity TEXT NOT NULL, user TEXT NOT NULL,
  active INTEGER NOT NULL DEFAULT 1, home INTEGER, left_at INTEGER, UNIQUE (account, identity, user));
INSERT INTO "profiles" VALUES(1,'test','http://127.0.0.1:18472 iCloud.test development','_4c1029697ee358715d3a14a2add817c4',1,NULL,NULL);
CREATE TABLE receipts (name TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE records (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
INSERT INTO "records" VALUES(1,'1/private/3/old/4/Zone/','old');
INSERT INTO "records" VALUES(2,'1/private/1/a/4/Zone/','a');
INSERT INTO "records" VALUES(3,'1/private/1/b/4/Zone/','b');
CREATE VIRTUAL TABLE search USING fts5(text, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0);
INSERT INTO search (rowid, text) VALUES(1,'first
first
');
INSERT INTO search (rowid, text) VALUES(2,'łodz
łodz
');
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('device','33D8AAB5-C11E-4900-A4FF-F295B2F09369');
INSERT INTO "settings" VALUES('searched','2');
CREATE TABLE unread_items (
  summary TEXT NOT NULL, profile INTEGER NOT NULL, subscription TEXT NOT NULL, count INTEGER NOT NULL,
  PRIMARY KEY (summary, profile, subscription)) WITHOUT ROWID;
INSERT INTO "unread_items" VALUES('',1,'notes',1);
CREATE TABLE unread_records (
  scope TEXT NOT NULL, profile INTEGER NOT NULL, count INTEGER NOT NULL,
  PRIMARY KEY (scope, profile)) WITHOUT ROWID;
INSERT INTO "unread_records" VALUES('all',1,1);
INSERT INTO "unread_records" VALUES('badge',1,1);
CREATE TABLE versions (
  id INTEGER PRIMARY KEY, record INTEGER NOT NULL, tag TEXT NOT NULL, type TEXT,
  created INTEGER, modified INTEGER, UNIQUE (record, tag));
INSERT INTO "versions" VALUES(1,1,'my849uyf3','Note',1798513117431,1798513117431);
INSERT INTO "versions" VALUES(2,2,'my849y2s4','Note',1798513121476,1798513121476);
INSERT INTO "versions" VALUES(3,3,'my849ywq5','Note',1798513122554,1798513122554);
CREATE TABLE watches (
  id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL, name TEXT,
  fingerprint TEXT NOT NULL, baseline INTEGER NOT NULL, spent INTEGER NOT NULL DEFAULT 0,
  caught_up INTEGER, left_at INTEGER, UNIQUE (profile, name));
INSERT INTO "watches" VALUES(1,1,'notes','{"database":"private","filters":[],"kind":"query","type":"Note","zone":{"zoneName":"Zone"}}',1798513118495,0,NULL,NULL);
CREATE TABLE zones (id INTEGER PRIMARY KEY, profile INTEGER NOT NULL, key TEXT NOT NULL, UNIQUE (profile, key));
INSERT INTO "zones" VALUES(1,1,'4/Zone/');
CREATE INDEX ledger_by_zone ON ledger (watch, zone);
CREATE INDEX ledger_doubted ON ledger (watch, zone) WHERE doubted;
CREATE INDEX ledger_forgettable ON ledger (watch, forget_after) WHERE forget_after IS NOT NULL;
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
CREATE TRIGGER count_added AFTER INSERT ON items WHEN new.closed IS NULL AND NOT new.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(new.summary, ''), new.profile, new.subscription, 1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, new.profile, 1
    FROM (VALUES ('all'), (iif(new.badge, 'badge', NULL)), (new.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE key = new.key AND closed IS NULL
  AND NOT silent AND profile = new.profile AND sequence != new.sequence
      AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
CREATE TRIGGER count_deleted AFTER DELETE ON items WHEN old.closed IS NULL AND NOT old.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(old.summary, ''), old.profile, old.subscription, -1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, old.profile, -1
    FROM (VALUES ('all'), (iif(old.badge, 'badge', NULL)), (old.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE key = old.key AND closed IS NULL
  AND NOT silent AND profile = old.profile AND sequence != old.sequence
      AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
CREATE TRIGGER count_before AFTER UPDATE OF closed, badge, summary, profile ON items WHEN old.closed IS NULL AND NOT old.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(old.summary, ''), old.profile, old.subscription, -1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, old.profile, -1
    FROM (VALUES ('all'), (iif(old.badge, 'badge', NULL)), (old.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE key = old.key AND closed IS NULL
  AND NOT silent AND profile = old.profile AND sequence != old.sequence
      AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
CREATE TRIGGER count_after AFTER UPDATE OF closed, badge, summary, profile ON items WHEN new.closed IS NULL AND NOT new.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(new.summary, ''), new.profile, new.subscription, 1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, new.profile, 1
    FROM (VALUES ('all'), (iif(new.badge, 'badge', NULL)), (new.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE key = new.key AND closed IS NULL
  AND NOT silent AND profile = new.profile AND sequence != new.sequence
      AND CASE column1 WHEN 'all' THEN 1 WHEN 'badge' THEN badge ELSE summary = column1 END) ON CONFLICT DO UPDATE SET count = count + excluded.count;
END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('watches',1);
INSERT INTO "sqlite_sequence" VALUES('items',2);
COMMIT;
PRAGMA user_version = 2;
