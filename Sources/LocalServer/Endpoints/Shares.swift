import CloudKitModel
import Platform
import Rendering

extension LocalCloud {
  /// Invites a user. With a name for either side, the zone also gets the record that lists its participants.
  func share(_ zone: StoredZone, with login: String, called name: String?, ownerName: String?)
    throws
  {
    let user = Self.userRecordName(of: login)
    try store.share(zone, with: user)
    guard name != nil || ownerName != nil else { return try announce([], in: zone, except: nil) }
    let old = try store.record(named: Record.zoneShareName, in: zone)?.record
    var share = old ?? Record(name: Record.zoneShareName, type: "cloudkit.share")
    var people = share.otherMembers["participants"]?.elements ?? []
    for (person, called) in [(zone.owner, ownerName), (user, name)] {
      guard let called else { continue }
      people.removeAll { $0["userIdentity"]["userRecordName"].string == person }
      people.append(Self.participant(person, called: called, isOwner: person == zone.owner))
    }
    share.otherMembers["participants"] = .array(people)
    share.modified = Record.Stamp(time: now, user: zone.owner)
    share.created = share.created ?? share.modified
    let sequence = try store.nextSequence()
    share.changeTag = "s" + String(sequence, radix: 36)
    try store.write(
      share, named: share.name, type: "cloudkit.share", in: zone, sequence: sequence, at: now)
    try announce(
      [Write(reason: old == nil ? .created : .updated, record: share)], in: zone, except: nil)
  }

  private static func participant(_ user: String, called name: String, isOwner: Bool) -> JSON {
    let parts = name.halves(around: " ")
    let components: JSON = ["givenName": parts?.before ?? name, "familyName": parts?.after]
    return [
      "userIdentity": ["userRecordName": user, "nameComponents": components] as JSON,
      "type": isOwner ? "OWNER" : "USER", "acceptanceStatus": "ACCEPTED",
      "permission": "READ_WRITE",
    ]
  }
}
