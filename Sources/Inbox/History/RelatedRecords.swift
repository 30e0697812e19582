import CloudKitModel
import Platform
import Rendering

/// Gives ids to the records that a client has reached from another. Only names and change tags are kept.
@MainLoop
package struct RelatedRecords {
  /// An id ends when its record has not been reached for this long.
  static let lifetime = Duration.seconds(7 * 86_400)
  /// Not hexadecimal, so that no link can lead to one.
  private static let prefix = "x"

  let store: Store

  /// Notes that the user is shown these versions, on which their next writes are then based.
  package func noteShowing(
    _ records: [(address: RecordAddress, record: Record)], from subject: any Subject
  ) throws -> [RecordReference] {
    guard !records.isEmpty else { return [] }
    let profile = try profile(of: subject)
    let now = store.clock.now
    return try store.commit {
      try records.map { address, record in
        let reference = reference(to: (address, record), in: profile)
        // Looking at a record again writes nothing, unless it has changed or a day has passed.
        try store.database.run(
          """
          INSERT INTO related VALUES (\(reference.id), \(profile.id), \(reference.key), \(address.json), \(record.type), \(record.version), \(now))
            ON CONFLICT DO UPDATE SET profile = excluded.profile, address = excluded.address, tag = excluded.tag, seen = excluded.seen
            WHERE tag != excluded.tag OR profile != excluded.profile OR seen < \(now - .seconds(86_400))
          """)
        return reference
      }
    }
  }

  /// A reference whose id is not handed out.
  package func reference(
    to target: (address: RecordAddress, record: Record), from subject: any Subject
  ) throws -> RecordReference {
    reference(to: target, in: try profile(of: subject))
  }

  /// The copy of this very version, if one is held.
  package func copy(at address: RecordAddress, tagged tag: String, beside subject: any Subject)
    throws -> Record?
  {
    try store.database.first(
      """
      SELECT content FROM records JOIN versions ON record = records.id JOIN copies ON version = versions.id
        WHERE key = \(address.key(in: try profile(of: subject))) AND tag = \(tag)
      """
    ) { Record(json: try $0.json()) }
  }

  func reference(id: String) throws -> RecordReference? {
    guard id.hasPrefix(Self.prefix) else { return nil }
    return try store.database.first(
      """
      SELECT profile, account, key, address, type, tag, seen FROM related JOIN profiles ON profiles.id = profile
        WHERE related.id = \(id) AND active AND left_at IS NULL
      """
    ) { row in
      let profile = row.integer()
      let account = row.text()
      let key = row.text()
      guard let address = RecordAddress(json: try row.json()) else { return nil }
      return RecordReference(
        id: id, profile: profile, account: account, key: key, place: address,
        recordType: row.optionalText(),
        localizedTitle: address.name, tag: row.text(),
        changedAt: Timestamp(milliseconds: row.integer()))
    }
  }

  func noteShowing(tag: String, of id: String) throws {
    try store.database.run("UPDATE related SET tag = \(tag) WHERE id = \(id)")
  }

  private func reference(to target: (address: RecordAddress, record: Record), in profile: Profile)
    -> RecordReference
  {
    let key = target.address.key(in: profile)
    let record = target.record
    return RecordReference(
      id: Self.prefix + fingerprint(key), profile: profile.id, account: profile.account, key: key,
      place: target.address, recordType: record.type,
      localizedTitle: Headline.line(about: record) ?? record.name, tag: record.version,
      changedAt: record.modified?.time ?? store.clock.now)
  }

  private func profile(of subject: any Subject) throws -> Profile {
    let home = try store.database.first("SELECT home FROM profiles WHERE id = \(subject.profile)") {
      $0.optionalInteger()
    }
    return Profile(id: subject.profile, account: subject.account, home: home ?? subject.profile)
  }
}
