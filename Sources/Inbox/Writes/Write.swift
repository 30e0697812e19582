import CloudKitModel

/// One write to one record, which the server takes only on top of the version that it is based on.
package struct Write: Sendable, Equatable, JSONRepresentable {
  /// What became of a write.
  package enum Outcome: Sendable, Equatable {
    /// - Parameter own: The very state that the write made, which alone is silent. `nil` if somebody
    ///   else's change may be in the state that is known.
    case written(own: RecordChange?)
    /// It was never sent, was refused, or cannot arrive any more.
    case notWritten
    /// The record is still as it was, and the write may yet arrive.
    case absent
    case unknown
  }

  package enum Change: Sendable, Equatable {
    /// The record has only the fields to write.
    case save(Record)
    case delete
  }

  package let address: RecordAddress
  /// `nil` for a new record.
  package let base: Record?
  package let change: Change

  package init(at address: RecordAddress, on base: Record?, _ change: Change) {
    self.address = address
    self.base = base
    self.change = change
  }

  /// The fields that it writes, if it is no deletion.
  package var edit: Record? { if case .save(let fields) = change { fields } else { nil } }

  init?(json: JSON) {
    guard let address = RecordAddress(json: json["address"]) else { return nil }
    self.init(
      at: address, on: Record(json: json["base"]),
      Record(json: json["edit"]).map(Change.save) ?? .delete)
  }

  package var json: JSON { ["address": address, "base": base, "edit": edit] }

  /// The whole record, from a reply that may list only the written fields.
  package func completing(_ reply: Record) -> Record {
    guard let edit else { return reply }
    var whole = reply
    let expected = (base ?? reply).applying(edit)
    whole.fields.merge(expected.fields) { replied, _ in replied }
    whole.encryptedFields.formUnion(expected.encryptedFields)
    whole.type = reply.type ?? expected.type
    whole.created = reply.created ?? expected.created
    return whole
  }

  /// Settles a write that got no answer, by the record as it is now.
  ///
  /// - Parameters:
  ///   - device: This computer's id, which a server may give as that of a record's last writer.
  ///   - isAtOnce: A deletion leaves no trace of who made it, so only a prompt look takes it for ours.
  package func outcome(finding found: Record?, device: String, isAtOnce: Bool) -> Outcome {
    if found?.version == base?.version { return .absent }
    guard let edit else {
      guard let found else { return .written(own: isAtOnce ? .deleted(name: address.name) : nil) }
      return found.created?.time == base?.created?.time ? .notWritten : .unknown
    }
    // A record that has been deleted, or made anew, has no trace of the write.
    guard let found, base == nil || found.created?.time == base?.created?.time else {
      return .unknown
    }
    let before = base ?? Record(name: address.name, type: edit.type)
    let expected = before.applying(edit)
    let unexpected = found.changedFields(since: expected)
    // Whatever the written fields hold now, even their old values, ours may have been there in between.
    guard unexpected.isDisjoint(with: edit.fields.keys) else { return .unknown }
    // A short id is one that a server gives to every web client.
    let writer = found.modified?.device ?? device
    let isAnotherDevice = writer != device && writer.count > 8
    return .written(own: unexpected.isEmpty && !isAnotherDevice ? .saved(found) : nil)
  }
}
