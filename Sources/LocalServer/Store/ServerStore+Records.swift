import CloudKitModel
import Platform

/// A record's latest change. A deleted record stays, without content, for the change feed.
struct StoredRecord {
  let sequence: Int64
  let zoneRow: Int64
  let name: String
  let modified: Timestamp
  let record: Record?
}

extension ServerStore {
  func record(named name: String, in zone: StoredZone) throws -> StoredRecord? {
    try records(where: "zone = \(zone.row) AND name = \(name)").first
  }

  func changes(in zone: StoredZone, after sequence: Int64, limit: Int) throws -> [StoredRecord] {
    try records(
      where: "zone = \(zone.row) AND sequence > \(sequence) ORDER BY sequence LIMIT \(limit)")
  }

  /// Newest first.
  func changes(in zone: StoredZone, after sequence: Int64, before end: Int64, limit: Int) throws
    -> [StoredRecord]
  {
    try records(
      where:
        "zone = \(zone.row) AND sequence > \(sequence) AND sequence < \(end) ORDER BY sequence DESC LIMIT \(limit)"
    )
  }

  func recordTypes(in zone: StoredZone) throws -> [String] {
    try database.rows(
      "SELECT DISTINCT type FROM records WHERE zone = \(zone.row) AND content IS NOT NULL ORDER BY type"
    ) { $0.text() }
  }

  /// - Parameter type: `nil` for every type.
  func newestRecords(in zone: StoredZone, ofType type: String?, before sequence: Int64, limit: Int)
    throws
    -> [StoredRecord]
  {
    try records(
      where: """
        zone = \(zone.row) AND content IS NOT NULL AND sequence < \(sequence)
        AND type = coalesce(\(type), type) ORDER BY sequence DESC LIMIT \(limit)
        """)
  }

  /// Records in order of modification, as an index that has caught up with `indexed` has them.
  func indexedRecords(
    ofType type: String, after position: (modified: Timestamp, sequence: Int64),
    indexed: Timestamp, limit: Int
  ) throws -> [StoredRecord] {
    try records(
      content: "CASE WHEN modified > \(indexed) THEN previous ELSE content END",
      where: """
        type = \(type) AND (modified, sequence) > (\(position.modified), \(position.sequence))
        ORDER BY modified, sequence LIMIT \(limit)
        """)
  }

  /// Saves `record`, or deletes the one called `name` when it is `nil`.
  func write(
    _ record: Record?, named name: String, type: String, in zone: StoredZone, sequence: Int64,
    at time: Timestamp
  ) throws {
    try database.run(
      """
      INSERT INTO records VALUES (\(sequence), \(zone.row), \(name), \(type), \(time), \(record?.json), NULL)
      ON CONFLICT (zone, name) DO UPDATE SET sequence = excluded.sequence, type = excluded.type,
        modified = excluded.modified, previous = content, content = excluded.content
      """)
    try database.run("UPDATE zones SET sequence = \(sequence) WHERE id = \(zone.row)")
    try database.run("DELETE FROM dependents WHERE zone = \(zone.row) AND child = \(name)")
    for parent in record?.references(.deleteSelf) ?? [] {
      try database.run("INSERT OR IGNORE INTO dependents VALUES (\(zone.row), \(name), \(parent))")
    }
  }

  /// The records that are deleted with `parent`.
  func dependents(of parent: String, in zone: StoredZone) throws -> [String] {
    try database.rows(
      "SELECT child FROM dependents WHERE zone = \(zone.row) AND parent = \(parent)"
    ) {
      $0.text()
    }
  }

  private func records(content: SQL = "content", where condition: SQL) throws -> [StoredRecord] {
    try database.rows(
      "SELECT sequence, zone, name, modified, \(content) FROM records WHERE \(condition)"
    ) {
      StoredRecord(
        sequence: $0.integer(), zoneRow: $0.integer(), name: $0.text(),
        modified: Timestamp(milliseconds: $0.integer()), record: Record(json: try $0.json()))
    }
  }
}

extension Record {
  /// The names of the records that this one refers to with `action`.
  func references(_ action: Reference.Action) -> [String] {
    fields.values.flatMap(\.members).compactMap {
      if case .reference(let target) = $0, target.action == action {
        target.recordName
      } else {
        nil
      }
    }
  }
}
