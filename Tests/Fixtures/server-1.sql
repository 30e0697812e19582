BEGIN TRANSACTION;
CREATE TABLE assets (checksum TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO "counters" VALUES('sequence',8);
CREATE TABLE dependents (
  zone INTEGER NOT NULL, child TEXT NOT NULL, parent TEXT NOT NULL,
  PRIMARY KEY (zone, child, parent)) WITHOUT ROWID;
CREATE TABLE devices (
  token TEXT NOT NULL, space TEXT NOT NULL, user TEXT NOT NULL, client TEXT NOT NULL,
  created INTEGER NOT NULL, PRIMARY KEY (token, space));
INSERT INTO "devices" VALUES('27b7e3ca1ed71f5990e71c91822168a40cb28cf0af31e1681e2397c320edef24','iCloud.org.example.Test/development','_4c1029697ee358715d3a14a2add817c4','52280923-92FE-4231-AC48-3189B508F9A5',1798207095873);
CREATE TABLE records (
  sequence INTEGER PRIMARY KEY, zone INTEGER NOT NULL REFERENCES zones, name TEXT NOT NULL,
  type TEXT NOT NULL, modified INTEGER NOT NULL, content TEXT, previous TEXT,
  UNIQUE (zone, name));
INSERT INTO "records" VALUES(2,1,'old','Note',1798207094471,'{"created":{"deviceID":"250db49ddf3691835838403c","timestamp":1798207094471,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"old"}},"modified":{"deviceID":"250db49ddf3691835838403c","timestamp":1798207094471,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322q4n2","recordName":"old","recordType":"Note"}',NULL);
INSERT INTO "records" VALUES(4,1,'read','Note',1798207097421,'{"created":{"deviceID":"a974d74b8b234a5417595379","timestamp":1798207097421,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"read"}},"modified":{"deviceID":"a974d74b8b234a5417595379","timestamp":1798207097421,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322sel4","recordName":"read","recordType":"Note"}',NULL);
INSERT INTO "records" VALUES(5,1,'unread','Note',1798207097905,'{"created":{"deviceID":"0f660d7b406950337b21a236","timestamp":1798207097905,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"unread"}},"modified":{"deviceID":"0f660d7b406950337b21a236","timestamp":1798207097905,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322ss15","recordName":"unread","recordType":"Note"}',NULL);
INSERT INTO "records" VALUES(6,2,'open','Note',1798207098354,'{"created":{"deviceID":"a366418222ab4e80f4a947a7","timestamp":1798207098354,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"open"}},"modified":{"deviceID":"a366418222ab4e80f4a947a7","timestamp":1798207098354,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322t4i6","recordName":"open","recordType":"Note"}',NULL);
INSERT INTO "records" VALUES(7,1,'parked','Note',1798207098403,'{"created":{"deviceID":"91655fadc4de4dfc40870031","timestamp":1798207098403,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"parked"}},"modified":{"deviceID":"91655fadc4de4dfc40870031","timestamp":1798207098403,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322t5v7","recordName":"parked","recordType":"Note"}',NULL);
INSERT INTO "records" VALUES(8,1,'queued','Note',1798207102087,'{"created":{"deviceID":"b65e99be2d74fc8140b9b951","timestamp":1798207102087,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"queued"}},"modified":{"deviceID":"b65e99be2d74fc8140b9b951","timestamp":1798207102087,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"my322w078","recordName":"queued","recordType":"Note"}',NULL);
CREATE TABLE sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, binding TEXT NOT NULL,
  serial INTEGER NOT NULL DEFAULT 0);
INSERT INTO "sessions" VALUES(1,'_4c1029697ee358715d3a14a2add817c4','OATTKNb112d7e727cce67ffa733cb9',28);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO "settings" VALUES('epoch','4a22a613e9ee28f5');
INSERT INTO "settings" VALUES('secret','5c1da98fcce56f2b');
CREATE TABLE shapes (container TEXT NOT NULL, shape TEXT NOT NULL, PRIMARY KEY (container, shape));
INSERT INTO "shapes" VALUES('iCloud.org.example.Test','{"filters":[],"firesOn":["create","delete","update"],"info":{"shouldBadge":false,"shouldSendContentAvailable":true},"type":"Note"}');
CREATE TABLE shares (
  zone INTEGER NOT NULL REFERENCES zones, user TEXT NOT NULL, sequence INTEGER NOT NULL,
  PRIMARY KEY (zone, user));
CREATE TABLE subscriptions (
  space TEXT NOT NULL, scope TEXT NOT NULL, user TEXT NOT NULL, id TEXT NOT NULL,
  content TEXT NOT NULL, PRIMARY KEY (space, scope, user, id));
INSERT INTO "subscriptions" VALUES('iCloud.org.example.Test/development','public','_4c1029697ee358715d3a14a2add817c4','ckbell.public','{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.public","subscriptionType":"query","zoneID":{"zoneName":"_defaultZone"},"zoneWide":false}');
INSERT INTO "subscriptions" VALUES('iCloud.org.example.Test/development','private','_4c1029697ee358715d3a14a2add817c4','ckbell.notes','{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false}');
CREATE TABLE zones (
  id INTEGER PRIMARY KEY, space TEXT NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL,
  sequence INTEGER NOT NULL, deleted INTEGER NOT NULL DEFAULT 0);
INSERT INTO "zones" VALUES(1,'iCloud.org.example.Test/development','_4c1029697ee358715d3a14a2add817c4','Zone',8,0);
INSERT INTO "zones" VALUES(2,'iCloud.org.example.Test/development','','_defaultZone',6,0);
CREATE INDEX zones_by_name ON zones (space, owner, name);
CREATE INDEX records_by_sequence ON records (zone, sequence);
CREATE INDEX records_by_time ON records (type, modified);
CREATE INDEX dependents_by_parent ON dependents (zone, parent);
CREATE INDEX devices_by_user ON devices (space, user);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('sessions',1);
COMMIT;
PRAGMA user_version = 1;
