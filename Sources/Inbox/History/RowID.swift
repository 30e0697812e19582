import CloudKitModel
import Configuration
import Platform
import Rendering

/// Names a record in a subscription's list. It is not hexadecimal, so no link can lead to it.
struct RowID: Equatable {
  let watch: Int64
  let record: Int64
  /// A record's number may be given out again, so its key is part of the id.
  private let check: String

  init(watch: Int64, record: Int64, recordKey: String) {
    self.watch = watch
    self.record = record
    check = String(recordKey.prefix(8))
  }

  init?(_ text: String) {
    guard let parts = text.after(prefix: "r")?.split(separator: "-"), parts.count == 3,
      let watch = Int64(parts[0]), let record = Int64(parts[1])
    else { return nil }
    self.init(watch: watch, record: record, recordKey: String(parts[2]))
  }

  var text: String { "r\(watch)-\(record)-\(check)" }
}

extension Store {
  /// A row's id outlives the record's matching, so that a write can be undone.
  func reference(for id: RowID) throws -> RecordReference? {
    try database.first(
      """
      SELECT profiles.id, account, watches.name, fingerprint, records.key, records.name, zones.key, tag, type, modified, content
      FROM ledger CROSS JOIN watches ON watches.id = watch CROSS JOIN records ON records.id = ledger.record
      CROSS JOIN zones ON zones.id = zone CROSS JOIN versions ON versions.id = ledger.version
      JOIN profiles ON coalesce(home, profiles.id) = watches.profile LEFT JOIN copies ON copies.version = ledger.version
      WHERE ledger.record = \(id.record) AND watch = \(id.watch) AND watches.name IS NOT NULL AND active AND profiles.left_at IS NULL
      AND (home IS NULL OR fingerprint ->> 'database' = 'public')
      """
    ) { row in
      let profile = row.integer()
      let account = row.text()
      let subscription = row.text()
      let source = try row.json()
      let key = row.text()
      let name = row.text()
      let zone = ZoneID(key: row.text())
      let tag = row.text()
      let type = row.optionalText()
      let modified = row.timestamp() ?? clock.now
      let copy = Record(json: try row.json())
      guard id == RowID(watch: id.watch, record: id.record, recordKey: fingerprint(key)),
        let scope = DatabaseScope(named: source["database"])
      else { return nil }
      return RecordReference(
        id: id.text, profile: profile, account: account, key: key,
        place: RecordAddress(database: scope, zone: zone, name: name), recordType: type,
        section: subscription.hasPrefix(SubscriptionSettings.browsingMark) ? nil : subscription,
        localizedTitle: copy.flatMap(Headline.line(about:)) ?? name,
        tag: tag, changedAt: modified)
    }
  }
}
