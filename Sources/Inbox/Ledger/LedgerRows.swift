import CloudKitModel
import Platform

/// Reads and writes the ledger's rows within one commit.
@MainLoop
final class LedgerRows {
  /// The record in hand. Its sightings by several watches come in a row, and share their work.
  private struct Subject {
    let key: String
    var entries: [Int64: LedgerEntry]
    var id: Int64?
    var version: (tag: String, id: Int64)?
    var copiedVersion: Int64?
  }

  private let store: Store
  private var subject = Subject(key: "", entries: [:])
  private var zoneIDs: [String: Int64] = [:]

  init(store: Store) { self.store = store }

  func entry(at address: RecordAddress, of watch: Watch) throws -> LedgerEntry? {
    let key = address.key(in: watch.profile)
    if subject.key != key {
      subject = Subject(
        key: key, entries: try Ledger(store: store).entries(at: address, in: watch.profile))
    }
    return subject.entries[watch.id]
  }

  private func recordID(at address: RecordAddress) throws -> Int64 {
    let id = try subject.id ?? store.recordID(key: subject.key, name: address.name)
    subject.id = id
    return id
  }

  func versionID(of entry: LedgerEntry, at address: RecordAddress) throws -> Int64 {
    if let known = subject.version, known.tag == entry.tag { return known.id }
    let id = try store.versionID(
      of: recordID(at: address), tag: entry.tag, type: entry.type, created: entry.created,
      modified: entry.modified)
    subject.version = (entry.tag, id)
    return id
  }

  func keepCopy(of record: Record, as version: Int64) throws {
    if subject.copiedVersion != version { try store.keepCopy(of: record, as: version) }
    subject.copiedVersion = version
  }

  private func zoneID(_ key: String, in profile: Profile) throws -> Int64 {
    if let id = zoneIDs[key] { return id }
    try store.database.run(
      "INSERT OR IGNORE INTO zones (profile, key) VALUES (\(profile.home), \(key))")
    zoneIDs[key] = try store.database.first(
      "SELECT id FROM zones WHERE profile = \(profile.home) AND key = \(key)"
    ) { $0.integer() }
    return zoneIDs[key] ?? 0
  }

  func write(
    _ entry: LedgerEntry, at address: RecordAddress, of watch: Watch, replacing old: LedgerEntry?
  ) throws {
    let record = try recordID(at: address)
    let zone = try zoneID(entry.zone, in: watch.profile)
    try store.database.run(
      """
      INSERT OR REPLACE INTO ledger VALUES (\(record), \(watch.id), \(zone), \(entry.version), \(entry.state.rawValue),
        \(entry.keepsCopy), 0, \(entry.isShortLived ? store.latestNow + Ledger.memory : nil))
      """)
    subject.entries[watch.id] = entry
    try store.releaseWhenUnpinned(version: old?.version)
  }
}
