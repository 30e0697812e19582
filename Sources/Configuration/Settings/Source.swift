import CloudKitModel
import Platform

/// The records that a subscription watches.
package struct Source: Sendable, Equatable {
  package enum Kind: String, Sendable, CaseIterable, JSONRepresentable {
    case query, zone, database, topic
  }

  package let kind: Kind
  package let database: DatabaseScope
  /// `nil` for every zone. A topic counts as a zone.
  package let zone: ZoneID?
  package let recordType: String?
  package let predicate: Condition
  /// What its predicate says that is probably not meant.
  package let remarks: [String]

  /// What the account's schema file says of the record type.
  package internal(set) var knownType: ContainerSchema.RecordType?

  package var topic: String { zone?.name ?? "" }

  /// Changes when the watched set does.
  package var fingerprint: String {
    let parts: JSON = [
      "kind": kind, "database": database, "zone": zone, "type": recordType,
      "filters": predicate,
    ]
    return parts.serialized
  }

  /// All of a fingerprint but the predicate. Another place calls for a new baseline.
  package static func place(inFingerprint text: String) -> String {
    // What cannot be read is like no other.
    guard var parts = try? JSON(parsing: text) else { return text }
    parts["filters"] = .null
    return parts.serialized
  }

  /// The zone's owner is not compared: in the shared database, every zone of that name counts.
  package func covers(_ other: ZoneID, in scope: DatabaseScope) -> Bool {
    scope == database && !other.isScratch
      && (zone.map { $0.name == other.name } ?? (kind == .query || !other.isDefault))
  }

  /// Whether there is a list of the records that match now.
  package var hasRecords: Bool { kind != .topic }

  package func hasType(of record: Record) -> Bool { recordType.map(record.isOfType) ?? true }

  package func matches(_ record: Record) -> Bool {
    hasType(of: record) && predicate.isKnownToMatch(record)
  }

  init(_ reader: SectionReader, account: AccountSettings) throws(ConfigurationError) {
    predicate =
      try reader.value("predicate") { written in
        let text = try written.withDateOffsets()
        return
          switch account.service
        {
        case .cloudKit: try Condition(parsing: text)
        case .ntfy: try Condition(parsing: text, for: .topic).forMessages
        }
      } ?? .always
    remarks = try reader.value("predicate", Condition.remarks) ?? []
    recordType = try reader.word("record-type")
    guard let cloudKit = account.cloudKit else {

      if try reader.choice("kind") != Kind.topic {
        try reader.refuse(["kind"], because: "ntfy has only topics.")
      }
      kind = .topic
      database = .public
      zone = ZoneID(
        name: try reader.require("topic", reader.value("topic", Self.topic), example: "alerts"))
      return
    }

    kind = try reader.choice("kind") ?? .query
    database = try reader.choice("database") ?? (cloudKit.usesServerKey ? .public : .private)
    zone =
      try reader.name("zone").map { ZoneID(name: $0) } ?? (database == .public ? .default : nil)
    if cloudKit.usesServerKey, database != .public {
      throw reader.mistake(
        "database",
        "A server key reaches only the public database. Write public, or use an API token.")
    }
    try validate(reader)
  }

  private func validate(_ reader: SectionReader) throws(ConfigurationError) {
    switch (kind, database) {
    case (.topic, _):
      throw reader.mistake("kind", "Topics are for ntfy. Write query, zone or database.")
    case (.zone, .public), (.database, .public):
      throw reader.mistake(
        "kind", "The public database has only query subscriptions. Write: kind = query")
    case (_, .public) where zone != .default:
      throw reader.mistake("zone", "The public database has no custom zones. Remove this key.")
    case (.query, .shared), (.zone, .shared):
      throw reader.mistake(
        "database",
        "The shared database has only database subscriptions. Write kind = database; zone, record-type and predicate still apply."
      )
    case (.query, _):
      _ = try reader.require("record-type", recordType, example: "the name of a record type")
    case (.zone, _): _ = try reader.require("zone", zone, example: "the name of a custom zone")
    case (.database, _): break
    }
    if kind != .query, zone == .default {
      throw reader.mistake(
        "zone", "The default zone has only query subscriptions. Write: kind = query")
    }
  }

  private static func topic(_ text: String) throws -> String {
    guard text.count <= 64,
      text.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber) || $0 == "-" || $0 == "_" })
    else {
      throw ValueError(
        "A topic is up to 64 letters, digits, - and _. Write one topic, without the server.")
    }
    return text
  }
}

extension ZoneID {
  /// Where `doctor --round-trip` writes. No subscription follows it.
  package static let scratch: ZoneID = ZoneID(name: "ckbell-round-trip")

  package var isScratch: Bool { name == Self.scratch.name }
}
