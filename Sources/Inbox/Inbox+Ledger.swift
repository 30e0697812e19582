import CloudKitModel
import Configuration
import Platform

/// How feeds report what they see. All of this belongs inside ``Inbox/commit(_:)``.
extension Inbox {
  /// How long a deleted record is remembered, and any other that its feed calls short-lived.
  static let memory = Duration.seconds(30 * 86_400)

  /// A record exists in this state.
  package func saw(
    _ record: Record, at address: RecordAddress, for watch: Watch, _ circumstances: Circumstances,
    isShortLived: Bool = false
  ) throws {
    let key = address.key
    let before = try entry(key, of: watch)
    guard before != nil || watch.source.hasType(of: record) else { return }
    let now = LedgerEntry(
      zone: address.zone.key, type: record.type, tag: record.version, created: record.created?.time,
      modified: record.modified?.time,
      standing: watch.source.matches(record) ? .matched : .unmatched)
    let verdict = Verdict(
      seeing: now, after: before, baseline: watch.baseline, firesOn: watch.settings.firesOn,
      circumstances)
    guard verdict != .outdated else { return }
    guard now != before else {
      try database.run(
        "UPDATE ledger SET doubted = 0 WHERE watch = \(watch.id) AND key = \(key) AND doubted")
      return
    }
    let copy = now.standing == .matched ? record.json.serialized : nil
    try write(
      now, at: address, of: watch, copy: watch.settings.firesOn.contains(.deleted) ? copy : nil,
      isForgettable: isShortLived)
    let change = Change(address: address, record: record, copy: copy, tag: now.tag)
    switch verdict {
    case .changed(let reason) where !circumstances.isUnannounced:
      try add(change, reason: reason, for: watch, circumstances)
    case .existing where watch.settings.deliversExisting:
      try add(change, reason: .created, for: watch, circumstances, isExisting: true)
    case .left: try withdraw(address, for: watch)
    default: break
    }
  }

  /// A record does not exist. `didMatch` is the server's word that it matched when it was deleted.
  package func sawDeletion(
    at address: RecordAddress, for watch: Watch, didMatch: Bool = false,
    _ circumstances: Circumstances
  ) throws {
    let before = try entry(address.key, of: watch)
    // After a move, the deletion from the old zone is no news.
    guard before.map({ $0.standing != .reportedGone && $0.zone == address.zone.key }) ?? didMatch
    else { return }
    let isReported = didMatch || before?.standing == .matched
    let copy = try database.first(
      "SELECT copy FROM ledger WHERE watch = \(watch.id) AND key = \(address.key)"
    ) { try $0.json() }
    var now =
      before
      ?? LedgerEntry(
        zone: address.zone.key, type: watch.source.recordType, tag: "", standing: .gone)
    now.standing = isReported ? .reportedGone : .gone
    try write(now, at: address, of: watch, copy: nil, isForgettable: true)
    // The banner is shared, and the other subscriptions may get no push for a deletion.
    try database.run(
      """
      UPDATE items SET read = 1 WHERE key = \(address.key(in: watch.profile)) AND NOT read
      AND (watch = \(watch.id) OR rank >= 0 AND reason IS NOT  \(ChangeReason.deleted.rawValue))
      """)
    guard isReported, watch.settings.firesOn.contains(.deleted), !circumstances.isUnannounced else {
      return
    }
    let record = copy.flatMap(Record.init(json:)) ?? Record(name: address.name, type: now.type)
    let change = Change(
      address: address, record: record, copy: record.json.serialized, tag: "deleted " + now.tag)
    try add(change, reason: .deleted, for: watch, circumstances)
  }

  /// Takes the record's banner back, by marking this watch's items about it as read.
  package func withdraw(_ address: RecordAddress, for watch: Watch) throws {
    try database.run(
      "UPDATE items SET read = 1 WHERE key = \(address.key(in: watch.profile)) AND watch = \(watch.id) AND NOT read"
    )
  }

  package func believesDeleted(_ address: RecordAddress, for watch: Watch) throws -> Bool {
    try entry(address.key, of: watch)?.isGone ?? false
  }

  /// Marks every record of a zone as in doubt until it is seen again.
  package func doubtRecords(in zone: ZoneID, for watch: Watch) throws {
    try database.run(
      "UPDATE ledger SET doubted = 1 WHERE watch = \(watch.id) AND zone = \(zone.key) AND standing < 2"
    )
  }

  /// Takes up to `limit` records that are still in doubt for deleted, and returns how many.
  package func sweepDoubtedRecords(
    in zone: ZoneID, for watch: Watch, limit: Int, _ circumstances: Circumstances
  ) throws -> Int {
    let names = try database.rows(
      "SELECT name FROM ledger WHERE watch = \(watch.id) AND zone = \(zone.key) AND doubted LIMIT \(limit)"
    ) { $0.text() }
    for name in names {
      try sawDeletion(
        at: RecordAddress(database: watch.source.database, zone: zone, name: name), for: watch,
        circumstances)
    }
    return names.count
  }

  /// The server's name for the type of a record that this watch has seen.
  package func observedType(of watch: Watch) throws -> String? {
    try database.first("SELECT type FROM ledger WHERE watch = \(watch.id) AND tag != '' LIMIT 1") {
      $0.optionalText()
    }
  }

  private func entry(_ key: String, of watch: Watch) throws -> LedgerEntry? {
    try database.first(
      "SELECT zone, type, tag, created, modified, standing FROM ledger WHERE watch = \(watch.id) AND key = \(key)"
    ) {
      LedgerEntry(
        zone: $0.text(), type: $0.optionalText(), tag: $0.text(), created: $0.timestamp(),
        modified: $0.timestamp(),
        standing: LedgerEntry.Standing(rawValue: $0.integer()) ?? .unmatched)
    }
  }

  private func write(
    _ entry: LedgerEntry, at address: RecordAddress, of watch: Watch, copy: String?,
    isForgettable: Bool
  ) throws {
    try database.run(
      """
      INSERT OR REPLACE INTO ledger VALUES (\(watch.id), \(address.key), \(entry.zone), \(address.name),
        \(entry.type), \(entry.tag), \(entry.created), \(entry.modified), \(entry.standing.rawValue), 0,
        \(isForgettable ? clock.now + Self.memory : nil), \(copy))
      """)
  }
}

extension ZoneID {
  /// Lengths keep names apart that hold a slash themselves.
  var key: String { "\(name.utf8.count)/\(name)/\(owner ?? "")" }
}

extension RecordAddress {
  /// Core Data's zones count as one, because sharing moves a record between them.
  var key: String {
    let home = CoreData.owns(zone) ? ZoneID(name: CoreData.zone.name, owner: zone.owner) : zone
    return "\(name.utf8.count)/\(name)/\(home.key)"
  }

  func key(in profile: Profile) -> String { "\(profile.id)/\(database.rawValue)/\(key)" }
}

extension Record {
  /// The change tag, or something that serves as one.
  package var version: String {
    changeTag ?? modified?.time.json.serialized ?? fingerprint(json.serialized)
  }
}
