import CloudKitModel
import Platform

struct StoredZone: JSONRepresentable {
  let row: Int64
  let space: Space
  /// Empty in the public database.
  let owner: String
  let name: String
  /// Of its latest change.
  let sequence: Int64
  let isDeleted: Bool

  var isPublic: Bool { owner.isEmpty }
  var id: ZoneID { ZoneID(name: name, owner: isPublic ? "_defaultOwner" : owner) }

  var json: JSON {
    var result = id.json
    result["zoneType"] = .string(id.isDefault ? "DEFAULT_ZONE" : "REGULAR_CUSTOM_ZONE")
    return result
  }
}

extension ServerStore {
  /// The zone, if it exists. A default zone always does.
  func zone(named name: String, owner: String, in space: Space) throws -> StoredZone? {
    let found = try zones(
      where: "space = \(space) AND owner = \(owner) AND name = \(name) AND NOT deleted"
    ).first
    return try found
      ?? (name == ZoneID.default.name ? createZone(named: name, owner: owner, in: space) : nil)
  }

  func zone(row: Int64) throws -> StoredZone? {
    try zones(where: "id = \(row) AND NOT deleted").first
  }

  func allZones() throws -> [StoredZone] {
    try zones(where: "NOT deleted ORDER BY space, owner, name")
  }

  /// The zones of a user's private or shared database, deleted ones too, by their latest change.
  /// For the invited user, being invited is a change.
  func zones(of user: String, scope: DatabaseScope, in space: Space) throws -> [StoredZone] {
    guard scope == .shared else {
      return try zones(where: "space = \(space) AND owner = \(user) ORDER BY sequence")
    }
    return try database.rows(
      """
      SELECT id, space, owner, name, max(zones.sequence, shares.sequence) AS latest, deleted
      FROM zones JOIN shares ON zone = id WHERE space = \(space) AND user = \(user) ORDER BY latest
      """, Self.readZone)
  }

  func createZone(named name: String, owner: String, in space: Space) throws -> StoredZone {
    let sequence = try nextSequence()
    try database.run(
      "INSERT INTO zones (space, owner, name, sequence) VALUES (\(space), \(owner), \(name), \(sequence))"
    )
    return StoredZone(
      row: database.lastRowID, space: space, owner: owner, name: name, sequence: sequence,
      isDeleted: false)
  }

  func delete(_ zone: StoredZone) throws {
    try database.run("DELETE FROM records WHERE zone = \(zone.row)")
    try database.run("DELETE FROM dependents WHERE zone = \(zone.row)")
    try database.run(
      "UPDATE zones SET deleted = 1, sequence = \(try nextSequence()) WHERE id = \(zone.row)")
  }

  func share(_ zone: StoredZone, with user: String) throws {
    try database.run(
      "INSERT OR IGNORE INTO shares VALUES (\(zone.row), \(user), \(try nextSequence()))")
  }

  func participants(of zone: StoredZone) throws -> [String] {
    try database.rows("SELECT user FROM shares WHERE zone = \(zone.row)") { $0.text() }
  }

  private func zones(where condition: SQL) throws -> [StoredZone] {
    try database.rows(
      "SELECT id, space, owner, name, sequence, deleted FROM zones WHERE \(condition)",
      Self.readZone)
  }

  private static func readZone(_ row: inout Row) -> StoredZone? {
    let id = row.integer()
    return Space(key: row.text()).map {
      StoredZone(
        row: id, space: $0, owner: row.text(), name: row.text(), sequence: row.integer(),
        isDeleted: row.bool())
    }
  }
}
