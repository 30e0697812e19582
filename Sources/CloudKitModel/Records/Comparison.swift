extension FieldValue {
  /// What a write sends to take a field out of its record.
  package static let removal: FieldValue = .unrecognized(type: nil, value: .null)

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

extension Record {
  /// The server's names of the fields that differ between two versions.
  package func changedFields(since old: Record) -> Set<String> {
    Set(fields.keys).union(old.fields.keys).filter {
      !FieldValue.areEquivalent(fields[$0], old.fields[$0])
    }
  }

  /// This record after an update with `edit`'s fields.
  package func applying(_ edit: Record) -> Record {
    var result = self
    for (name, value) in edit.fields {
      result.fields[name] = value.bareValue == .null ? nil : value
    }
    result.encryptedFields.formUnion(edit.encryptedFields)
    return result
  }
}
