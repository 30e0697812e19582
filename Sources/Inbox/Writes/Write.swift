import CloudKitModel

/// One write to one record, which the server takes only on top of the version that it is based on.
package struct Write: Sendable, Equatable, JSONRepresentable {
  /// What became of a write.
  package enum Outcome: Sendable, Equatable {
    /// - Parameter own: The very state that the write made, which alone is silent. `nil` if somebody
    ///   else's change may be in the state that is known.
    case written(own: RecordChange?)
    case notWritten
    case unknown
  }

  package let address: RecordAddress
  /// `nil` for a new record.
  package let base: Record?
  /// The fields to write; `nil` for a deletion.
  package let edit: Record?

  package init(at address: RecordAddress, on base: Record?, edit: Record?) {
    self.address = address
    self.base = base
    self.edit = edit
  }

  init?(json: JSON) {
    guard let address = RecordAddress(json: json["address"]) else { return nil }
    self.init(at: address, on: Record(json: json["base"]), edit: Record(json: json["edit"]))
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
    if found?.version == base?.version { return .notWritten }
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
    let ours = expected.changedFields(since: before)
    let unexpected = found.changedFields(since: expected)
    guard unexpected.isDisjoint(with: edit.fields.keys) else {
      // Where the written fields have third values, ours may or may not have been there in between.
      return !ours.isEmpty && found.changedFields(since: before).isDisjoint(with: ours)
        ? .notWritten : .unknown
    }
    // A short id is one that a server gives to every web client.
    let writer = found.modified?.device ?? device
    let isAnotherDevice = writer != device && writer.count > 8
    return .written(own: unexpected.isEmpty && !isAnotherDevice ? .saved(found) : nil)
  }
}
