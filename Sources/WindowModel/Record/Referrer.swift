import AgentAPI
import CloudKitModel
import Rendering

/// A record that refers to the open one, as a line of its thread.
package struct Referrer: Sendable, Hashable {
  package let id: String
  package let type: String
  package let title: String
  package let text: String
  /// Who wrote it and when, as far as that is known.
  package let byline: String

  let createdAt: Timestamp?
  /// The server deletes it with the open record.
  let cascades: Bool
  /// The server deletes it with no record at all.
  let isIndependent: Bool

  init(_ row: RecordRow, to reply: RecordReply?) {
    let record = row.record
    id = row.id
    type = record?.displayType ?? ""
    title = record.flatMap { RecordLayout($0).title }?.printableLine ?? row.title
    text = record.map { RecordLayout($0).secondLine.printableLine } ?? ""
    createdAt = record?.created?.time
    byline = [reply?.name(of: record?.created?.user), createdAt?.dateAndTime].compactMap(\.self)
      .joined(separator: " · ")
    let owners = (record?.links ?? []).filter(\.cascades).map(\.target)
    cascades = owners.contains { $0 == reply?.record?.name }
    isIndependent = owners.isEmpty
  }
}

/// The records of one type that refer to the open one, which may be none yet.
package struct RecordThread: Sendable, Hashable {
  package let type: String
  package let members: [Referrer]
  /// How another would refer to it; `nil` if none can be added.
  package let relation: Relation?
}

extension RecordReply {
  /// What to call a user; `nil` where only a hash is known.
  func name(of person: String?) -> String? {
    guard let person else { return nil }
    return person == user ? localized("You") : people[person]?.shortened(to: 80).printableLine
  }
}
