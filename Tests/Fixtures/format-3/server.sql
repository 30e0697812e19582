-- The server beside that store. It has carried the write out. Never edit this file.
BEGIN TRANSACTION;
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
INSERT INTO settings VALUES('epoch','ff477b5f0baaa3d7');
INSERT INTO settings VALUES('secret','cad0d9779ce36daf');
CREATE TABLE zones (
  id INTEGER PRIMARY KEY, space TEXT NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL,
  sequence INTEGER NOT NULL, deleted INTEGER NOT NULL DEFAULT 0);
INSERT INTO zones VALUES(1,'iCloud.org.example.Test/development','_4c1029697ee358715d3a14a2add817c4','Zone',8,0);
INSERT INTO zones VALUES(2,'iCloud.org.example.Test/development','_4c1029697ee358715d3a14a2add817c4','_defaultZone',2,0);
CREATE TABLE shares (
  zone INTEGER NOT NULL REFERENCES zones, user TEXT NOT NULL, sequence INTEGER NOT NULL,
  PRIMARY KEY (zone, user));
CREATE TABLE records (
  sequence INTEGER PRIMARY KEY, zone INTEGER NOT NULL REFERENCES zones, name TEXT NOT NULL,
  type TEXT NOT NULL, modified INTEGER NOT NULL, content TEXT, previous TEXT,
  UNIQUE (zone, name));
INSERT INTO records VALUES(3,1,'old','Note',1798689789505,'{"created":{"deviceID":"ba12ef0c662ddc38c10ca0ef","timestamp":1798689789505,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"old"}},"modified":{"deviceID":"ba12ef0c662ddc38c10ca0ef","timestamp":1798689789505,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gk013","recordName":"old","recordType":"Note"}',NULL);
INSERT INTO records VALUES(4,1,'read','Note',1798689790992,'{"created":{"deviceID":"acd4ca0daf12c38aea4c7a36","timestamp":1798689790992,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"read"}},"modified":{"deviceID":"acd4ca0daf12c38aea4c7a36","timestamp":1798689790992,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gl5c4","recordName":"read","recordType":"Note"}',NULL);
INSERT INTO records VALUES(5,1,'unread','Note',1798689791086,'{"created":{"deviceID":"cb82ed8ac352275169180588","timestamp":1798689791086,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"unread"}},"modified":{"deviceID":"cb82ed8ac352275169180588","timestamp":1798689791086,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gl7y5","recordName":"unread","recordType":"Note"}',NULL);
INSERT INTO records VALUES(6,1,'queued','Note',1798689793147,'{"created":{"deviceID":"aecf88ad0a1b95977ad18296","timestamp":1798689793147,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"queued"}},"modified":{"deviceID":"aecf88ad0a1b95977ad18296","timestamp":1798689793147,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gmt76","recordName":"queued","recordType":"Note"}',NULL);
INSERT INTO records VALUES(8,1,'written','Note',1798689805125,'{"created":{"deviceID":"3c67935b3c5f21b1d6290251","timestamp":1798689793258,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"doubted"}},"modified":{"deviceID":"B17D3220-0E98-4CAC-8271-C610CA36025A","timestamp":1798689805125,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gw1x8","recordName":"written","recordType":"Note"}','{"created":{"deviceID":"3c67935b3c5f21b1d6290251","timestamp":1798689793258,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"fields":{"title":{"type":"STRING","value":"written"}},"modified":{"deviceID":"3c67935b3c5f21b1d6290251","timestamp":1798689793258,"userRecordName":"_4c1029697ee358715d3a14a2add817c4"},"recordChangeTag":"myb1gmwa7","recordName":"written","recordType":"Note"}');
CREATE TABLE dependents (
  zone INTEGER NOT NULL, child TEXT NOT NULL, parent TEXT NOT NULL,
  PRIMARY KEY (zone, child, parent)) WITHOUT ROWID;
CREATE TABLE assets (checksum TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE subscriptions (
  space TEXT NOT NULL, scope TEXT NOT NULL, user TEXT NOT NULL, id TEXT NOT NULL,
  content TEXT NOT NULL, PRIMARY KEY (space, scope, user, id));
INSERT INTO subscriptions VALUES('iCloud.org.example.Test/development','private','_4c1029697ee358715d3a14a2add817c4','ckbell.notes','{"firesOn":["create","update","delete"],"firesOnce":false,"notificationInfo":{"shouldBadge":false,"shouldSendContentAvailable":true},"query":{"recordType":"Note"},"subscriptionID":"ckbell.notes","subscriptionType":"query","zoneID":{"zoneName":"Zone"},"zoneWide":false}');
CREATE TABLE shapes (container TEXT NOT NULL, shape TEXT NOT NULL, PRIMARY KEY (container, shape));
INSERT INTO shapes VALUES('iCloud.org.example.Test','{"filters":[],"firesOn":["create","delete","update"],"info":{"shouldBadge":false,"shouldSendContentAvailable":true},"type":"Note"}');
CREATE TABLE devices (
  token TEXT NOT NULL, space TEXT NOT NULL, user TEXT NOT NULL, client TEXT NOT NULL,
  created INTEGER NOT NULL, PRIMARY KEY (token, space));
INSERT INTO devices VALUES('554b4447f738d555cf2617d7a896b00708c7ef380bdb714aa7de7c0bdbc880cf','iCloud.org.example.Test/development','_4c1029697ee358715d3a14a2add817c4','B17D3220-0E98-4CAC-8271-C610CA36025A',1798689789667);
CREATE TABLE sessions (
  id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, binding TEXT NOT NULL,
  serial INTEGER NOT NULL DEFAULT 0);
INSERT INTO sessions VALUES(1,'_4c1029697ee358715d3a14a2add817c4','OATTKNb112d7e727cce67ffa733cb9',34);
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO counters VALUES('sequence',8);
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('sessions',1);
CREATE INDEX zones_by_name ON zones (space, owner, name);
CREATE INDEX records_by_sequence ON records (zone, sequence);
CREATE INDEX records_by_time ON records (type, modified);
CREATE INDEX dependents_by_parent ON dependents (zone, parent);
CREATE INDEX devices_by_user ON devices (space, user);
COMMIT;
PRAGMA user_version = 1;
