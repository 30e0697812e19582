import CloudKitModel
import FoundationEssentials

extension Record {
  /// Where `field` leads from this record at `address`. Core Data keeps a link as its target's name.
  package func target(of field: String, from address: RecordAddress) -> RecordAddress? {
    switch self[field]?.members.first {
    case .reference(let reference):
      let zone = ZoneID(name: reference.zone?.name ?? address.zone.name, owner: address.zone.owner)
      return RecordAddress(database: address.database, zone: zone, name: reference.recordName)
    case .string(let name)
    where dialect.linksByText && (1...255).contains(name.utf8.count):
      return RecordAddress(database: address.database, zone: address.zone, name: name)
    default:
      guard dialect == .sqliteData, let key = links.first(where: { $0.field == field }) else {
        return nil
      }
      return RecordAddress(database: address.database, zone: address.zone, name: key.target)
    }
  }

  /// The fields that look as if they lead to other records, under their plain names.
  package var linkingFields: [String] {
    links.filter { !$0.isMereText || UUID(uuidString: $0.target) != nil }.map(\.field).distinct
  }
}
