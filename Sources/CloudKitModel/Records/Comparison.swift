extension FieldValue {
  /// What a write sends to take a field of this type out of its record.
  package static func removal(ofType name: String?) -> FieldValue {
    .unrecognized(type: name, value: .null)
  }

  package var isRemoval: Bool { if case .unrecognized(_, .null) = self { true } else { false } }

  /// Whether both say the same, however a server spells it: it signs a file's address anew in each
  /// reply, may store a whole number as a fraction, and may leave an empty list out.
  package static func areEquivalent(_ left: FieldValue?, _ right: FieldValue?) -> Bool {
    essence(of: left) == essence(of: right)
  }

  private static func essence(of value: FieldValue?) -> [JSON] {
    (value?.members ?? []).compactMap { member in
      switch member {
      case .double(let number): Int64(exactly: number)?.json ?? number.json
      case .asset(let asset): asset.checksum?.json ?? asset.json["url"]
      case .reference(let target): target.recordName.json
      case .location(let place): [place.latitude, place.longitude].json
      case .unrecognized(_, .array([])): nil
      default: member.bareValue.present
      }
    }
  }
}

/// A field whose value differs between two versions of a record.
package struct FieldChange: Sendable {
  package let name: String
  package let old: FieldValue?
  package let new: FieldValue?

  /// In the order of their names.
  fileprivate static func between(_ old: [String: FieldValue], _ new: [String: FieldValue])
    -> [FieldChange]
  {
    let names = Set(old.keys).union(new.keys).filter { !FieldValue.areEquivalent(old[$0], new[$0]) }
    return names.sorted().map { FieldChange(name: $0, old: old[$0], new: new[$0]) }
  }
}

extension Record {
  /// The server's names of the fields that differ between two versions.
  package func changedFields(since old: Record) -> Set<String> {
    Set(FieldChange.between(old.fields, fields).map(\.name))
  }

  /// The same of the fields that a person sees, by their names there.
  package func displayedChanges(since old: Record) -> [FieldChange] {
    FieldChange.between(Dictionary(old.displayFields) { $1 }, Dictionary(displayFields) { $1 })
  }

  /// This record after an update with `edit`'s fields.
  package func applying(_ edit: Record) -> Record {
    var result = self
    for (name, value) in edit.fields {
      result.fields[name] = value.isRemoval ? nil : value
    }
    result.encryptedFields.formUnion(edit.encryptedFields)
    return result
  }
}
