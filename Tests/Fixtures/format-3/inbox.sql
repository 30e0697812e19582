-- A store of format 3, as release 0.3.0 left it when it was killed during a write. Never edit this file.
BEGIN TRANSACTION;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO settings VALUES('device','B17D3220-0E98-4CAC-8271-C610CA36025A');
CREATE TABLE profiles (
  id INTEGER PRIMARY KEY, account TEXT NOT NULL, identity TEXT NOT NULL, user TEXT NOT NULL,
  active INTEGER NOT NULL DEFAULT 1, home INTEGER, left_at INTEGER, UNIQUE (account, identity, user));
INSERT INTO profiles VALUES(1,'test','http://127.0.0.1:18470 iCloud.org.example.Test development','_4c1029697ee358715d3a14a2add817c4',1,NULL,NULL);
CREATE TABLE notes (
  profile INTEGER NOT NULL REFERENCES profiles, name TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (profile, name)) WITHOUT ROWID;
INSERT INTO notes VALUES(1,'device token','{"apnsToken":"554b4447f738d555cf2617d7a896b00708c7ef380bdb714aa7de7c0bdbc880cf","renewal":1798724349673,"webcourierURL":"http://127.0.0.1:18470/aps?tok=554b4447f738d555cf2617d7a896b00708c7ef380bdb714aa7de7c0bdbc880cf&ttl=43200"}');
INSERT INTO notes VALUES(1,'subscriptions private','{"ckbell.notes":{"sent":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false},"stored":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false}}}');
CREATE TABLE receipts (name TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE watches (
  id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL, name TEXT,
  fingerprint TEXT NOT NULL, baseline INTEGER NOT NULL, spent INTEGER NOT NULL DEFAULT 0,
  caught_up INTEGER, left_at INTEGER, UNIQUE (profile, name));
INSERT INTO watches VALUES(1,1,'notes','{"database":"private","filters":[],"kind":"query","type":"Note","zone":{"zoneName":"Zone"}}',1798689789643,0,NULL,NULL);
CREATE TABLE cursors (
  watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, name TEXT NOT NULL,
  value TEXT NOT NULL, PRIMARY KEY (watch, name)) WITHOUT ROWID;
INSERT INTO cursors VALUES(1,'records','{"checked":1798689794816,"extent":"complete"}');
INSERT INTO cursors VALUES(1,'zone {"zoneName":"Zone"}','{"news":false,"seeding":false,"token":"ZmY0NzdiNWYwYmFhYTNkNyAxIDcg","zoneID":{"zoneName":"Zone"}}');
CREATE TABLE zones (id INTEGER PRIMARY KEY, profile INTEGER NOT NULL, key TEXT NOT NULL, UNIQUE (profile, key));
INSERT INTO zones VALUES(1,1,'4/Zone/');
CREATE TABLE records (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL);
INSERT INTO records VALUES(1,'1/private/3/old/4/Zone/','old');
INSERT INTO records VALUES(2,'1/private/4/read/4/Zone/','read');
INSERT INTO records VALUES(3,'1/private/6/unread/4/Zone/','unread');
INSERT INTO records VALUES(4,'1/private/6/queued/4/Zone/','queued');
INSERT INTO records VALUES(5,'1/private/7/written/4/Zone/','written');
CREATE TABLE versions (
  id INTEGER PRIMARY KEY, record INTEGER NOT NULL, tag TEXT NOT NULL, type TEXT,
  created INTEGER, modified INTEGER, UNIQUE (record, tag));
INSERT INTO versions VALUES(1,1,'myb1gk013','Note',1798689789505,1798689789505);
INSERT INTO versions VALUES(2,2,'myb1gl5c4','Note',1798689790992,1798689790992);
INSERT INTO versions VALUES(3,3,'myb1gl7y5','Note',1798689791086,1798689791086);
INSERT INTO versions VALUES(4,4,'myb1gmt76','Note',1798689793147,1798689793147);
INSERT INTO versions VALUES(5,5,'myb1gmwa7','Note',1798689793258,1798689793258);
CREATE TABLE copies (version INTEGER PRIMARY KEY, content TEXT NOT NULL);
INSERT INTO copies VALUES(1,'{"created":{"deviceID":"ba12ef0c662ddc38c10ca0ef","timestamp":1798689789505,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"old"}},"modified":{"deviceID":"ba12ef0c662ddc38c10ca0ef","timestamp":1798689789505,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gk013","recordName":"old","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO copies VALUES(2,'{"created":{"deviceID":"acd4ca0daf12c38aea4c7a36","timestamp":1798689790992,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"read"}},"modified":{"deviceID":"acd4ca0daf12c38aea4c7a36","timestamp":1798689790992,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gl5c4","recordName":"read","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO copies VALUES(3,'{"created":{"deviceID":"cb82ed8ac352275169180588","timestamp":1798689791086,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"unread"}},"modified":{"deviceID":"cb82ed8ac352275169180588","timestamp":1798689791086,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gl7y5","recordName":"unread","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO copies VALUES(4,'{"created":{"deviceID":"aecf88ad0a1b95977ad18296","timestamp":1798689793147,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"queued"}},"modified":{"deviceID":"aecf88ad0a1b95977ad18296","timestamp":1798689793147,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gmt76","recordName":"queued","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO copies VALUES(5,'{"created":{"deviceID":"3c67935b3c5f21b1d6290251","timestamp":1798689793258,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"written"}},"modified":{"deviceID":"3c67935b3c5f21b1d6290251","timestamp":1798689793258,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gmwa7","recordName":"written","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
CREATE TABLE ledger (
  record INTEGER NOT NULL, watch INTEGER NOT NULL, zone INTEGER NOT NULL, version INTEGER NOT NULL,
  standing INTEGER NOT NULL, keeps_copy INTEGER NOT NULL, doubted INTEGER NOT NULL,
  forget_after INTEGER, PRIMARY KEY (record, watch)) WITHOUT ROWID;
INSERT INTO ledger VALUES(1,1,1,1,1,1,0,NULL);
INSERT INTO ledger VALUES(2,1,1,2,1,1,0,NULL);
INSERT INTO ledger VALUES(3,1,1,3,1,1,0,NULL);
INSERT INTO ledger VALUES(4,1,1,4,1,1,0,NULL);
INSERT INTO ledger VALUES(5,1,1,5,1,1,0,NULL);
CREATE TABLE items (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, profile INTEGER NOT NULL,
  watch INTEGER, subscription TEXT NOT NULL, kind TEXT NOT NULL, reason TEXT, key TEXT NOT NULL,
  tag TEXT NOT NULL, version INTEGER, fetched INTEGER, type TEXT, wording INTEGER NOT NULL,
  urgency TEXT NOT NULL, changed INTEGER NOT NULL, received INTEGER NOT NULL,
  silent INTEGER NOT NULL, missed INTEGER NOT NULL, closed TEXT, stage TEXT NOT NULL,
  badge INTEGER NOT NULL DEFAULT 0, summary TEXT, command TEXT, tries INTEGER NOT NULL DEFAULT 0,
  address TEXT, traits TEXT NOT NULL, title TEXT NOT NULL, body TEXT NOT NULL, record INTEGER);
INSERT INTO items VALUES(1,'291070f36a394e89546ec37a',1,1,'notes','query','created','1/private/4/read/4/Zone/','myb1gl5c4',2,NULL,'Note',2,'normal',1798689790992,1798689791016,0,0,'read','on-banner',1,NULL,NULL,0,'{"database":"private","recordName":"read","zoneID":{"zoneName":"Zone"}}','{"typeName":"Note","user":"you"}','read','read',2);
INSERT INTO items VALUES(2,'291072033ad66f9c78fafd88',1,1,'notes','query','created','1/private/6/unread/4/Zone/','myb1gl7y5',3,NULL,'Note',2,'normal',1798689791086,1798689791109,0,0,NULL,'unannounced',1,NULL,NULL,0,'{"database":"private","recordName":"unread","zoneID":{"zoneName":"Zone"}}','{"typeName":"Note","user":"you"}','unread','unread',3);
INSERT INTO items VALUES(3,'291092f9752abf26ca5bab3e',1,1,'notes','query','created','1/private/6/queued/4/Zone/','myb1gmt76',4,NULL,'Note',2,'normal',1798689793147,1798689793167,0,0,NULL,'on-banner',1,NULL,'due',0,'{"database":"private","recordName":"queued","zoneID":{"zoneName":"Zone"}}','{"typeName":"Note","user":"you"}','queued','queued',4);
INSERT INTO items VALUES(4,'2910939ff4e41dc654f9504d',1,1,'notes','query','created','1/private/7/written/4/Zone/','myb1gmwa7',5,NULL,'Note',2,'normal',1798689793258,1798689793275,0,0,NULL,'on-banner',1,NULL,'due',0,'{"database":"private","recordName":"written","zoneID":{"zoneName":"Zone"}}','{"typeName":"Note","user":"you"}','written','written',5);
CREATE TABLE banners (key TEXT PRIMARY KEY, target TEXT NOT NULL, handle TEXT, due TEXT) WITHOUT ROWID;
CREATE TABLE mutes (subscription TEXT, ends INTEGER);
CREATE TABLE unread_items (
  summary TEXT NOT NULL, profile INTEGER NOT NULL, subscription TEXT NOT NULL, count INTEGER NOT NULL,
  PRIMARY KEY (summary, profile, subscription)) WITHOUT ROWID;
INSERT INTO unread_items VALUES('',1,'notes',3);
CREATE TABLE unread_records (
  scope TEXT NOT NULL, profile INTEGER NOT NULL, count INTEGER NOT NULL,
  PRIMARY KEY (scope, profile)) WITHOUT ROWID;
INSERT INTO unread_records VALUES('all',1,3);
INSERT INTO unread_records VALUES('badge',1,3);
CREATE TABLE writes (
  id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL, key TEXT NOT NULL, content TEXT NOT NULL,
  started INTEGER NOT NULL, by_agent INTEGER NOT NULL, outcome TEXT, put_off INTEGER NOT NULL DEFAULT 0);
INSERT INTO writes VALUES(1,1,'1/private/7/written/4/Zone/','{"address":{"database":"private","recordName":"written","zoneID":{"zoneName":"Zone"}},"base":{"created":{"deviceID":"3c67935b3c5f21b1d6290251","timestamp":1798689793258,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"written"}},"modified":{"deviceID":"3c67935b3c5f21b1d6290251","timestamp":1798689793258,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gmwa7","recordName":"written","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}},"edit":{"fields":{"title":{"type":"STRING","value":"doubted"}},"recordName":"written","recordType":"Note"}}',1798689805121,1,NULL,0);
CREATE TABLE listed (record INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, tag TEXT NOT NULL);
INSERT INTO listed VALUES(1,'myb1gk013');
INSERT INTO listed VALUES(2,'myb1gl5c4');
INSERT INTO listed VALUES(3,'myb1gl7y5');
INSERT INTO listed VALUES(4,'myb1gmt76');
INSERT INTO listed VALUES(5,'myb1gmwa7');
CREATE VIRTUAL TABLE search USING fts5(text, tokenize = 'trigram case_sensitive 1', detail = none, columnsize = 0);
CREATE VIRTUAL TABLE search_terms USING fts5vocab(search, instance);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('watches',1);
INSERT INTO sqlite_sequence VALUES('items',4);
INSERT INTO sqlite_sequence VALUES('writes',1);
CREATE INDEX ledger_by_zone ON ledger (watch, zone);
CREATE INDEX ledger_doubted ON ledger (watch, zone) WHERE doubted;
CREATE INDEX ledger_forgettable ON ledger (watch, forget_after) WHERE forget_after IS NOT NULL;
CREATE UNIQUE INDEX items_once ON items (version, watch, tag);
CREATE INDEX items_open_in_default_zone ON items (profile)
  WHERE closed IS NULL AND address ->> '$.zoneID.zoneName' = '_defaultZone';
CREATE INDEX items_fetched ON items (fetched) WHERE fetched IS NOT NULL;
CREATE INDEX items_waiting ON items (profile, subscription, stage, missed, urgency)
  WHERE stage IN ('waiting', 'postponed') AND closed IS NULL;
CREATE INDEX items_folded ON items (summary, closed) WHERE summary IS NOT NULL;
CREATE INDEX items_commands ON items (command, subscription) WHERE command IS NOT NULL;
CREATE INDEX writes_by_record ON writes (profile, key);
CREATE INDEX items_by_record ON items (record);
CREATE INDEX items_open ON items (record) WHERE closed IS NULL;
CREATE TRIGGER count_added AFTER INSERT ON items WHEN new.closed IS NULL AND NOT new.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(new.summary, ''), new.profile, new.subscription, 1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, new.profile, 1
    FROM (VALUES ('all'), (iif(new.badge, 'badge', NULL)), (new.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE record = new.record AND closed IS NULL
  AND NOT silent AND profile = new.profile AND sequence != new.sequence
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
CREATE TRIGGER count_before AFTER UPDATE OF closed, badge, summary, profile ON items WHEN old.closed IS NULL AND NOT old.silent BEGIN
  INSERT INTO unread_items VALUES (coalesce(old.summary, ''), old.profile, old.subscription, -1) ON CONFLICT DO UPDATE SET count = count + excluded.count;
  INSERT INTO unread_records SELECT column1, old.profile, -1
    FROM (VALUES ('all'), (iif(old.badge, 'badge', NULL)), (old.summary))
    WHERE column1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE record = old.record AND closed IS NULL
  AND NOT silent AND profile = old.profile AND sequence != old.sequence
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
COMMIT;
PRAGMA user_version = 3;
