import CloudKitModel

extension Record {
  package static let zoneShareName: String = "cloudkit.zoneshare"
  /// The record that lists who shares this one: its own share, or else its zone's.
  package func share(beside address: RecordAddress) -> RecordAddress {
    RecordAddress(
      database: address.database, zone: address.zone,
      name: otherMembers["share"]?["recordName"].string ?? Self.zoneShareName)
  }

  /// For a share: what the participant with this user record name is called.
  package func nameOfParticipant(_ user: String) -> String? {
    let people = (otherMembers["participants"]?.elements ?? []) + [otherMembers["owner"] ?? .null]
    guard
      let identity = people.map({ $0["userIdentity"] }).first(where: {
        $0["userRecordName"].string == user
      })
    else { return nil }
    let parts = ["givenName", "familyName"].compactMap { identity["nameComponents"][$0].string }
    let name =
      parts.joined(separator: " ").trimmed.nonEmpty ?? identity["lookupInfo"]["emailAddress"].string
    return name?.withoutTerminalCodes.oneLine(limit: 80)
  }
}
