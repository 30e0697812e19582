import CloudKitModel
import Platform

/// Everything that the local server keeps across a restart.
final class ServerStore {
  private static let migrations = [
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE zones (
      id INTEGER PRIMARY KEY, space TEXT NOT NULL, owner TEXT NOT NULL, name TEXT NOT NULL,
      sequence INTEGER NOT NULL, deleted INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX zones_by_name ON zones (space, owner, name);
    CREATE TABLE shares (
      zone INTEGER NOT NULL REFERENCES zones, user TEXT NOT NULL, sequence INTEGER NOT NULL,
      PRIMARY KEY (zone, user));
    CREATE TABLE records (
      sequence INTEGER PRIMARY KEY, zone INTEGER NOT NULL REFERENCES zones, name TEXT NOT NULL,
      type TEXT NOT NULL, modified INTEGER NOT NULL, content TEXT, previous TEXT,
      UNIQUE (zone, name));
    CREATE INDEX records_by_sequence ON records (zone, sequence);
    CREATE INDEX records_by_time ON records (type, modified);
    CREATE TABLE dependents (
      zone INTEGER NOT NULL, child TEXT NOT NULL, parent TEXT NOT NULL,
      PRIMARY KEY (zone, child, parent)) WITHOUT ROWID;
    CREATE INDEX dependents_by_parent ON dependents (zone, parent);
    CREATE TABLE assets (checksum TEXT PRIMARY KEY, content BLOB NOT NULL);
    CREATE TABLE subscriptions (
      space TEXT NOT NULL, scope TEXT NOT NULL, user TEXT NOT NULL, id TEXT NOT NULL,
      content TEXT NOT NULL, PRIMARY KEY (space, scope, user, id));
    CREATE TABLE shapes (container TEXT NOT NULL, shape TEXT NOT NULL, PRIMARY KEY (container, shape));
    CREATE TABLE devices (
      token TEXT NOT NULL, space TEXT NOT NULL, user TEXT NOT NULL, client TEXT NOT NULL,
      created INTEGER NOT NULL, PRIMARY KEY (token, space));
    CREATE INDEX devices_by_user ON devices (space, user);
    CREATE TABLE sessions (
      id INTEGER PRIMARY KEY AUTOINCREMENT, user TEXT NOT NULL, binding TEXT NOT NULL,
      serial INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
    """
  ]

  let database: Database
  /// Signs the URLs and tokens that the server hands out.
  private(set) var secret = ""
  /// Part of every sync token. A new one expires them all.
  private(set) var epoch = ""

  init(path: String) throws {
    database = try Database(path: path)
    try database.migrate(through: Self.migrations)
    try database.execute(script: "PRAGMA synchronous = NORMAL")
    secret = try randomSetting("secret")
    epoch = try randomSetting("epoch")
  }

  func expireSyncTokens() throws {
    try database.run("DELETE FROM settings WHERE name = 'epoch'")
    epoch = try randomSetting("epoch")
  }

  /// Counts from 1.
  func increment(_ counter: String) throws -> Int64 {
    try database.first(
      """
      INSERT INTO counters VALUES (\(counter), 1)
      ON CONFLICT DO UPDATE SET value = value + 1 RETURNING value
      """
    ) { $0.integer() } ?? 1
  }

  /// Orders all changes.
  func nextSequence() throws -> Int64 { try increment("sequence") }

  func signature(of text: String) -> String { fingerprint(secret + text) }

  private func randomSetting(_ name: String) throws -> String {
    let fresh = [UInt8].random(count: 8).hexadecimal
    try database.run("INSERT OR IGNORE INTO settings VALUES (\(name), \(fresh))")
    return try database.first("SELECT value FROM settings WHERE name = \(name)") { $0.text() }
      ?? fresh
  }
}
