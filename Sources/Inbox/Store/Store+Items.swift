import CloudKitModel
import Configuration
import Platform
import Vocabulary

extension Store {
  /// Keeps a query to the users who are signed in, of the accounts that are configured.
  static let isVisible: SQL =
    "profile IN (SELECT id FROM profiles WHERE active AND left_at IS NULL)"

  /// Keeps a query to the items about the record with this key.
  static func isAbout(_ key: String) -> SQL {
    "items.record = (SELECT id FROM records WHERE records.key = \(key))"
  }

  /// The visible items that meet `condition`, which may end in an order and a limit.
  func items(using index: SQL = "", where condition: SQL) throws -> [Item] {
    try items(from: "items \(index)", where: condition)
  }

  /// - Parameter tables: Include `items`.
  func items(from tables: SQL, where condition: SQL) throws -> [Item] {
    try database.rows(
      """
      SELECT sequence, items.id, profile, account, subscription, watch IS NOT NULL OR wording < 0, kind, reason, key,
        tag, address, type, title, body, wording, traits, urgency, changed, received, silent, missed, closed, stage
      FROM \(tables) CROSS JOIN profiles ON profiles.id = profile WHERE active AND left_at IS NULL AND \(condition)
      """
    ) { row in
      Item(
        sequence: row.integer(), id: row.text(), profile: row.integer(), account: row.text(),
        subscription: row.text(), isConfigured: row.bool(), kind: row.text(),
        reason: ChangeReason(rawValue: row.text()), key: row.text(), tag: row.text(),
        address: RecordAddress(json: try row.json()), recordType: row.optionalText(),
        title: row.text(),
        body: row.text(), wording: Item.Wording(rawValue: row.integer()) ?? .generic,
        hints: DisplayHints(json: try row.json()),
        urgency: Urgency(rawValue: row.text()) ?? .normal,
        changedAt: Timestamp(milliseconds: row.integer()),
        receivedAt: Timestamp(milliseconds: row.integer()),
        isSilent: row.bool(), isMissed: row.bool(), closure: ItemState(rawValue: row.text()),
        stage: Item.Stage(rawValue: row.text()) ?? .unannounced)
    }
  }

  /// The id of the record with this key, which is added if it is new.
  func recordID(key: String, name: String) throws -> Int64 {
    if let id = try database.first("SELECT id FROM records WHERE key = \(key)", { $0.integer() }) {
      return id
    }
    try database.run("INSERT INTO records (key, name) VALUES (\(key), \(name))")
    return database.lastRowID
  }

  /// The id of a version, which is added if it is new.
  func versionID(
    of record: Int64, tag: String, type: String?, created: Timestamp?, modified: Timestamp?
  ) throws -> Int64 {
    let added = try database.run(
      "INSERT OR IGNORE INTO versions (record, tag, type, created, modified) VALUES (\(record), \(tag), \(type), \(created), \(modified))"
    )
    if added > 0 { return database.lastRowID }
    return try database.first("SELECT id FROM versions WHERE record = \(record) AND tag = \(tag)") {
      $0.integer()
    } ?? 0
  }

  /// Stores the record's version with its contents, and returns that version's id.
  func keep(_ record: Record, key: String) throws -> Int64 {
    let version = try versionID(
      of: recordID(key: key, name: record.name), tag: record.version, type: record.type,
      created: record.created?.time, modified: record.modified?.time)
    try keepCopy(of: record, as: version)
    return version
  }

  func keepCopy(of record: Record, as version: Int64) throws {
    try database.run("INSERT OR IGNORE INTO copies VALUES (\(version), \(record.json))")
  }

  func copy(of version: Int64) throws -> Record? {
    try database.first("SELECT content FROM copies WHERE version = \(version)") {
      Record(json: try $0.json())
    }
  }
}
