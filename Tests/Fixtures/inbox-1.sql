-- A store of format 1, as the agent left it. Never edit this file.
BEGIN TRANSACTION;
CREATE TABLE banners (
  key TEXT PRIMARY KEY, target TEXT NOT NULL, daemon TEXT NOT NULL,
  number INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "banners" VALUES('1/private/6/second/4/Zone/','730ccd0b6ba981ed0b77b827','42ae5dad5c29c744429621106b2e1842 :1.1',3);
CREATE TABLE copies (
  item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE, record TEXT NOT NULL);
INSERT INTO "copies" VALUES(1,'{"created":{"deviceID":"a2be6ce854cde82384c2b20b","timestamp":1798182980486,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"First"}},"modified":{"deviceID":"a2be6ce854cde82384c2b20b","timestamp":1798182980486,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my2npvnq3","recordName":"first","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "copies" VALUES(2,'{"created":{"deviceID":"3cae41c882be7fd49fae53c0","timestamp":1798182981066,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"Second"}},"modified":{"deviceID":"3cae41c882be7fd49fae53c0","timestamp":1798182981066,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my2npw3u4","recordName":"second","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
CREATE TABLE cursors (
  watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, name TEXT NOT NULL,
  value TEXT NOT NULL, PRIMARY KEY (watch, name)) WITHOUT ROWID;
INSERT INTO "cursors" VALUES(1,'zone {"zoneName":"Zone"}','{"news":false,"seeding":false,"token":"NzlmNDhjODJjMmUwMDFhMCAxIDIg","zoneID":{"zoneName":"Zone"}}');
CREATE TABLE items (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
  profile INTEGER NOT NULL REFERENCES profiles, watch INTEGER, subscription TEXT NOT NULL,
  kind TEXT NOT NULL, reason TEXT, key TEXT NOT NULL, tag TEXT NOT NULL, address TEXT,
  type TEXT, title TEXT NOT NULL, body TEXT NOT NULL, rank INTEGER NOT NULL,
  traits TEXT NOT NULL, received INTEGER NOT NULL, silent INTEGER NOT NULL,
  missed INTEGER NOT NULL, read INTEGER NOT NULL, stage INTEGER NOT NULL,
  badge INTEGER NOT NULL DEFAULT 0, summary TEXT, command INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0);
INSERT INTO "items" VALUES(1,'13bd24e0f9582e10259d92db',1,1,'notes','query','created','1/private/5/first/4/Zone/','my2npvnq3','{"database":"private","recordName":"first","zoneID":{"zoneName":"Zone"}}','Note','First','First',2,'{}',1798182980502,0,0,1,2,1,NULL,0,0);
INSERT INTO "items" VALUES(2,'730ccd0b6ba981ed0b77b827',1,1,'notes','query','created','1/private/6/second/4/Zone/','my2npw3u4','{"database":"private","recordName":"second","zoneID":{"zoneName":"Zone"}}','Note','Second','Second',2,'{}',1798182981079,0,0,0,2,1,NULL,0,0);
CREATE TABLE ledger (
  watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, key TEXT NOT NULL,
  zone TEXT NOT NULL, name TEXT NOT NULL, type TEXT, tag TEXT NOT NULL, created INTEGER,
  modified INTEGER, standing INTEGER NOT NULL, doubted INTEGER NOT NULL DEFAULT 0,
  forget_after INTEGER, copy TEXT, UNIQUE (watch, key));
INSERT INTO "ledger" VALUES(1,'5/first/4/Zone/','4/Zone/','first','Note','my2npvnq3',1798182980486,1798182980486,1,0,NULL,'{"created":{"deviceID":"a2be6ce854cde82384c2b20b","timestamp":1798182980486,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"First"}},"modified":{"deviceID":"a2be6ce854cde82384c2b20b","timestamp":1798182980486,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my2npvnq3","recordName":"first","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "ledger" VALUES(1,'6/second/4/Zone/','4/Zone/','second','Note','my2npw3u4',1798182981066,1798182981066,1,0,NULL,'{"created":{"deviceID":"3cae41c882be7fd49fae53c0","timestamp":1798182981066,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"Second"}},"modified":{"deviceID":"3cae41c882be7fd49fae53c0","timestamp":1798182981066,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my2npw3u4","recordName":"second","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
CREATE TABLE notes (
  profile INTEGER NOT NULL REFERENCES profiles, name TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (profile, name)) WITHOUT ROWID;
INSERT INTO "notes" VALUES(1,'device token','{"apnsToken":"949b8d6702ed6dc87eac55aabcdbad743b6493c83abc96fa96053ec7e624ac91","renewal":1798217539027,"webcourierURL":"http://127.0.0.1:18470/aps?tok=949b8d6702ed6dc87eac55aabcdbad743b6493c83abc96fa96053ec7e624ac91&ttl=43200"}');
INSERT INTO "notes" VALUES(1,'subscriptions private','{"ckbell.notes":{"sent":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false},"stored":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false}}}');
CREATE TABLE profiles (
  id INTEGER PRIMARY KEY, account TEXT NOT NULL, identity TEXT NOT NULL, user TEXT NOT NULL,
  active INTEGER NOT NULL DEFAULT 1, UNIQUE (account, identity, user));
INSERT INTO "profiles" VALUES(1,'test','http://127.0.0.1:18470 iCloud.test development','_4c1029697ee358715d3a14a2add817c4',1);
CREATE TABLE receipts (name TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('device','5AE126C9-F9CB-41F7-A419-A80B275E80FC');
CREATE TABLE watches (
  id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL REFERENCES profiles,
  name TEXT NOT NULL, fingerprint TEXT NOT NULL, baseline INTEGER NOT NULL,
  spent INTEGER NOT NULL DEFAULT 0, UNIQUE (profile, name));
INSERT INTO "watches" VALUES(1,1,'notes','{"database":"private","filters":[],"kind":"query","type":"Note","zone":{"zoneName":"Zone"}}',1798182979009,0);
CREATE INDEX ledger_doubted ON ledger (watch, zone) WHERE doubted;
CREATE INDEX ledger_forgettable ON ledger (forget_after) WHERE forget_after IS NOT NULL;
CREATE UNIQUE INDEX items_by_record ON items (key, watch, tag);
CREATE INDEX items_waiting ON items (profile, subscription, missed) WHERE stage = 0 AND NOT read;
CREATE INDEX items_unread ON items (profile, key, badge) WHERE NOT read AND NOT silent;
CREATE INDEX items_folded ON items (summary, read) WHERE summary IS NOT NULL;
CREATE INDEX items_due ON items (subscription) WHERE command = 1;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('watches',1);
INSERT INTO "sqlite_sequence" VALUES('items',2);
COMMIT;
PRAGMA user_version = 1;
