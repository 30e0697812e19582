BEGIN TRANSACTION;
CREATE TABLE banners (
  key TEXT PRIMARY KEY, target TEXT NOT NULL, daemon TEXT NOT NULL,
  number INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "banners" VALUES('1/private/6/parked/4/Zone/','b5fb3833ec4350a3d782d513','f0e5b2554a4e5a90dd1b56c46b2e7675 :1.1',5);
INSERT INTO "banners" VALUES('1/private/6/unread/4/Zone/','b5fb313be0fda1ef7895691b','f0e5b2554a4e5a90dd1b56c46b2e7675 :1.1',3);
INSERT INTO "banners" VALUES('1/public/4/open/12/_defaultZone/','b5fb38e84e5097567bc1c8ca','f0e5b2554a4e5a90dd1b56c46b2e7675 :1.1',4);
CREATE TABLE copies (
  item INTEGER PRIMARY KEY REFERENCES items ON DELETE CASCADE, record TEXT NOT NULL);
INSERT INTO "copies" VALUES(1,'{"created":{"deviceID":"a974d74b8b234a5417595379","timestamp":1798207097421,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"read"}},"modified":{"deviceID":"a974d74b8b234a5417595379","timestamp":1798207097421,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322sel4","recordName":"read","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "copies" VALUES(2,'{"created":{"deviceID":"0f660d7b406950337b21a236","timestamp":1798207097905,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"unread"}},"modified":{"deviceID":"0f660d7b406950337b21a236","timestamp":1798207097905,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322ss15","recordName":"unread","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "copies" VALUES(3,'{"created":{"deviceID":"a366418222ab4e80f4a947a7","timestamp":1798207098354,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"open"}},"modified":{"deviceID":"a366418222ab4e80f4a947a7","timestamp":1798207098354,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322t4i6","recordName":"open","recordType":"Note","zoneID":{"ownerRecordName":"_defaultOwner","zoneName":"_defaultZone"}}');
INSERT INTO "copies" VALUES(4,'{"created":{"deviceID":"91655fadc4de4dfc40870031","timestamp":1798207098403,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"parked"}},"modified":{"deviceID":"91655fadc4de4dfc40870031","timestamp":1798207098403,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322t5v7","recordName":"parked","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "copies" VALUES(5,'{"created":{"deviceID":"b65e99be2d74fc8140b9b951","timestamp":1798207102087,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"queued"}},"modified":{"deviceID":"b65e99be2d74fc8140b9b951","timestamp":1798207102087,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322w078","recordName":"queued","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
CREATE TABLE cursors (
  watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, name TEXT NOT NULL,
  value TEXT NOT NULL, PRIMARY KEY (watch, name)) WITHOUT ROWID;
INSERT INTO "cursors" VALUES(1,'zone {"zoneName":"Zone"}','{"news":false,"seeding":false,"token":"NGEyMmE2MTNlOWVlMjhmNSAxIDIg","zoneID":{"zoneName":"Zone"}}');
INSERT INTO "cursors" VALUES(2,'time Note','1798207095000');
CREATE TABLE items (
  sequence INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE,
  profile INTEGER NOT NULL REFERENCES profiles, watch INTEGER, subscription TEXT NOT NULL,
  kind TEXT NOT NULL, reason TEXT, key TEXT NOT NULL, tag TEXT NOT NULL, address TEXT,
  type TEXT, title TEXT NOT NULL, body TEXT NOT NULL, rank INTEGER NOT NULL,
  traits TEXT NOT NULL, received INTEGER NOT NULL, silent INTEGER NOT NULL,
  missed INTEGER NOT NULL, read INTEGER NOT NULL, stage INTEGER NOT NULL,
  badge INTEGER NOT NULL DEFAULT 0, summary TEXT, command INTEGER NOT NULL,
  tries INTEGER NOT NULL DEFAULT 0);
INSERT INTO "items" VALUES(1,'b5fb29af9c7125ac00c08148',1,1,'notes','query','created','1/private/4/read/4/Zone/','my322sel4','{"database":"private","recordName":"read","zoneID":{"zoneName":"Zone"}}','Note','read','read',2,'{}',1798207097436,0,0,1,2,1,NULL,0,0);
INSERT INTO "items" VALUES(2,'b5fb313be0fda1ef7895691b',1,1,'notes','query','created','1/private/6/unread/4/Zone/','my322ss15','{"database":"private","recordName":"unread","zoneID":{"zoneName":"Zone"}}','Note','unread','unread',2,'{}',1798207097920,0,0,0,2,1,NULL,0,0);
INSERT INTO "items" VALUES(3,'b5fb38e84e5097567bc1c8ca',1,2,'public','query','created','1/public/4/open/12/_defaultZone/','my322t4i6','{"database":"public","recordName":"open","zoneID":{"zoneName":"_defaultZone"}}','Note','open','open',2,'{}',1798207098371,0,0,0,2,1,NULL,0,0);
INSERT INTO "items" VALUES(4,'b5fb3833ec4350a3d782d513',1,1,'notes','query','created','1/private/6/parked/4/Zone/','my322t5v7','{"database":"private","recordName":"parked","zoneID":{"zoneName":"Zone"}}','Note','parked','parked',2,'{}',1798207098412,0,0,0,2,1,NULL,2,10);
INSERT INTO "items" VALUES(5,'b5fb7219f3f01191847630d4',1,1,'notes','query','created','1/private/6/queued/4/Zone/','my322w078','{"database":"private","recordName":"queued","zoneID":{"zoneName":"Zone"}}','Note','queued','queued',2,'{}',1798207102102,0,0,0,1,1,NULL,1,2);
CREATE TABLE ledger (
  watch INTEGER NOT NULL REFERENCES watches ON DELETE CASCADE, key TEXT NOT NULL,
  zone TEXT NOT NULL, name TEXT NOT NULL, type TEXT, tag TEXT NOT NULL, created INTEGER,
  modified INTEGER, standing INTEGER NOT NULL, doubted INTEGER NOT NULL DEFAULT 0,
  forget_after INTEGER, copy TEXT, UNIQUE (watch, key));
INSERT INTO "ledger" VALUES(1,'3/old/4/Zone/','4/Zone/','old','Note','my322q4n2',1798207094471,1798207094471,1,0,NULL,'{"created":{"deviceID":"250db49ddf3691835838403c","timestamp":1798207094471,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"old"}},"modified":{"deviceID":"250db49ddf3691835838403c","timestamp":1798207094471,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322q4n2","recordName":"old","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "ledger" VALUES(1,'4/read/4/Zone/','4/Zone/','read','Note','my322sel4',1798207097421,1798207097421,1,0,NULL,'{"created":{"deviceID":"a974d74b8b234a5417595379","timestamp":1798207097421,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"read"}},"modified":{"deviceID":"a974d74b8b234a5417595379","timestamp":1798207097421,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322sel4","recordName":"read","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "ledger" VALUES(1,'6/unread/4/Zone/','4/Zone/','unread','Note','my322ss15',1798207097905,1798207097905,1,0,NULL,'{"created":{"deviceID":"0f660d7b406950337b21a236","timestamp":1798207097905,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"unread"}},"modified":{"deviceID":"0f660d7b406950337b21a236","timestamp":1798207097905,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322ss15","recordName":"unread","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "ledger" VALUES(2,'4/open/12/_defaultZone/','12/_defaultZone/','open','Note','my322t4i6',1798207098354,1798207098354,1,0,NULL,'{"created":{"deviceID":"a366418222ab4e80f4a947a7","timestamp":1798207098354,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"open"}},"modified":{"deviceID":"a366418222ab4e80f4a947a7","timestamp":1798207098354,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322t4i6","recordName":"open","recordType":"Note","zoneID":{"ownerRecordName":"_defaultOwner","zoneName":"_defaultZone"}}');
INSERT INTO "ledger" VALUES(1,'6/parked/4/Zone/','4/Zone/','parked','Note','my322t5v7',1798207098403,1798207098403,1,0,NULL,'{"created":{"deviceID":"91655fadc4de4dfc40870031","timestamp":1798207098403,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"parked"}},"modified":{"deviceID":"91655fadc4de4dfc40870031","timestamp":1798207098403,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322t5v7","recordName":"parked","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
INSERT INTO "ledger" VALUES(1,'6/queued/4/Zone/','4/Zone/','queued','Note','my322w078',1798207102087,1798207102087,1,0,NULL,'{"created":{"deviceID":"b65e99be2d74fc8140b9b951","timestamp":1798207102087,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"deleted":false,"fields":{"title":{"type":"STRING","value":"queued"}},"modified":{"deviceID":"b65e99be2d74fc8140b9b951","timestamp":1798207102087,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322w078","recordName":"queued","recordType":"Note","zoneID":{"ownerRecordName":"_4c1029697ee358715d3a14a2add817c4","zoneName":"Zone"}}');
CREATE TABLE notes (
  profile INTEGER NOT NULL REFERENCES profiles, name TEXT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (profile, name)) WITHOUT ROWID;
INSERT INTO "notes" VALUES(1,'device token','{"apnsToken":"27b7e3ca1ed71f5990e71c91822168a40cb28cf0af31e1681e2397c320edef24","renewal":1798241655875,"webcourierURL":"http://127.0.0.1:18470/aps?tok=27b7e3ca1ed71f5990e71c91822168a40cb28cf0af31e1681e2397c320edef24&ttl=43200"}');
INSERT INTO "notes" VALUES(1,'subscriptions private','{"ckbell.notes":{"sent":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false},"stored":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false}}}');
INSERT INTO "notes" VALUES(1,'subscriptions public','{"ckbell.public":{"sent":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.public","subscriptionType":"query","zoneID":{"zoneName":"_defaultZone"},"zoneWide":false},"stored":{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.public","subscriptionType":"query","zoneID":{"zoneName":"_defaultZone"},"zoneWide":false}}}');
CREATE TABLE profiles (
  id INTEGER PRIMARY KEY, account TEXT NOT NULL, identity TEXT NOT NULL, user TEXT NOT NULL,
  active INTEGER NOT NULL DEFAULT 1, UNIQUE (account, identity, user));
INSERT INTO "profiles" VALUES(1,'test','http://127.0.0.1:18470 iCloud.org.example.Test development','_4c1029697ee358715d3a14a2add817c4',1);
CREATE TABLE receipts (name TEXT PRIMARY KEY, time INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('device','52280923-92FE-4231-AC48-3189B508F9A5');
INSERT INTO "settings" VALUES('muted','253402300799999');
CREATE TABLE watches (
  id INTEGER PRIMARY KEY AUTOINCREMENT, profile INTEGER NOT NULL REFERENCES profiles,
  name TEXT NOT NULL, fingerprint TEXT NOT NULL, baseline INTEGER NOT NULL,
  spent INTEGER NOT NULL DEFAULT 0, UNIQUE (profile, name));
INSERT INTO "watches" VALUES(1,1,'notes','{"database":"private","filters":[],"kind":"query","type":"Note","zone":{"zoneName":"Zone"}}',1798207094918,0);
INSERT INTO "watches" VALUES(2,1,'public','{"database":"public","filters":[],"kind":"query","type":"Note","zone":{"zoneName":"_defaultZone"}}',1798207094918,0);
CREATE INDEX ledger_doubted ON ledger (watch, zone) WHERE doubted;
CREATE INDEX ledger_forgettable ON ledger (forget_after) WHERE forget_after IS NOT NULL;
CREATE UNIQUE INDEX items_by_record ON items (key, watch, tag);
CREATE INDEX items_waiting ON items (profile, subscription, missed) WHERE stage = 0 AND NOT read;
CREATE INDEX items_unread ON items (profile, key, badge) WHERE NOT read AND NOT silent;
CREATE INDEX items_folded ON items (summary, read) WHERE summary IS NOT NULL;
CREATE INDEX items_due ON items (subscription) WHERE command = 1;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('watches',2);
INSERT INTO "sqlite_sequence" VALUES('items',5);
COMMIT;
PRAGMA user_version = 1;
