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
  /// The field by which it refers.
  package let field: String?
  let createdAt: Timestamp?
  /// The server deletes it with the open record.
  let cascades: Bool

  init(_ row: RecordRow, to reply: RecordReply?) {
    let record = row.record
    let link = record?.displayFields.lazy.compactMap { name, value in
      value.members.compactMap(\.reference).first { $0.recordName == reply?.record?.name }.map {
        (name, $0)
      }
    }.first
    id = row.id
    type = record?.displayType ?? ""
    title = record.flatMap { RecordLayout($0).title }?.printableLine ?? row.title
    text = record.map { RecordLayout($0).secondLine.printableLine } ?? ""
    createdAt = record?.created?.time
    byline = [reply?.name(of: record?.created?.user), createdAt?.dateAndTime].compactMap(\.self)
      .joined(separator: " · ")
    field = link?.0 ?? record?.displayFields.first { $0.value.string == reply?.record?.name }?.name
    cascades = link?.1.action == .deleteSelf
  }
}

extension RecordReply {
  /// What to call a user; `nil` where only a hash is known.
  func name(of person: String?) -> String? {
    guard let person else { return nil }
    return person == user ? localized("You") : people[person]?.shortened(to: 80).printableLine
  }
}
