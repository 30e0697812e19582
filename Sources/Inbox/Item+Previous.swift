import CloudKitModel
import Rendering

extension Item {
  /// The record as it was before this item's edit, if the ledger knew that.
  ///
  /// - Parameter current: The item's own version of the record.
  package func previous(from current: Record) -> Record? {
    guard let fields = hints.previousFields else { return nil }
    var record = current
    for (name, value) in fields { record.fields[name] = value }
    return record
  }
}

extension DisplayHints {
  /// How many bytes of old values an item keeps.
  private static let previousLimit = 16 << 10

  /// Keeps the old values of the fields that differ. Long texts are cut, and files lose their addresses.
  mutating func keepFields(of previous: Record, changedIn record: Record) {
    let names = record.changedFields(since: previous)
    var fields = Dictionary(
      uniqueKeysWithValues: names.map { name in (name, previous.fields[name].map(Self.reduced)) })
    var size = fields.values.reduce(0) { $0 + ($1?.json.bytes.count ?? 0) }
    for (name, value) in fields.sorted(by: { $0.key < $1.key }) where size > Self.previousLimit {
      guard let value, case let length = value.json.bytes.count,
        length > Self.previousLimit / fields.count
      else { continue }
      let start = FieldValue.string(
        value.readableText.shortened(to: max(Self.previousLimit / fields.count / 4, 2)))
      fields[name] = start
      size -= length - start.json.bytes.count
    }
    previousFields = fields
  }

  private static func reduced(_ value: FieldValue) -> FieldValue {
    value.mappingAssets { asset in
      var kept = asset
      kept.json = [
        "name": asset.json["name"].string, "size": asset.size, "fileChecksum": asset.checksum,
      ]
      return kept
    }
  }
}
