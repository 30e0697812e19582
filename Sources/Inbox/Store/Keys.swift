import CloudKitModel
import Platform

extension ZoneID {
  /// Lengths keep names apart that hold a slash themselves.
  var key: String { "\(name.utf8.count)/\(name)/\(owner ?? "")" }

  init(key: String) {
    let digits = key.utf8.prefix { $0 != UInt8(ascii: "/") }
    let rest = key.utf8.dropFirst(digits.count + 1)
    let length = Int(Substring(digits)) ?? 0
    self.init(
      name: String(decoding: rest.prefix(length), as: UTF8.self),
      owner: String(decoding: rest.dropFirst(length + 1), as: UTF8.self).nonEmpty)
  }
}

extension RecordAddress {
  /// Names the record in the store. Core Data's zones count as one, because sharing moves a record
  /// between them.
  func key(in profile: Profile) -> String {
    let home = CoreData.owns(zone) ? ZoneID(name: CoreData.zone.name, owner: zone.owner) : zone
    return "\(profile.home)/\(database.rawValue)/\(name.utf8.count)/\(name)/\(home.key)"
  }
}

extension Record {
  /// The change tag, or something that serves as one.
  package var version: String {
    changeTag ?? modified?.time.json.serialized ?? fingerprint(json.serialized)
  }
}
