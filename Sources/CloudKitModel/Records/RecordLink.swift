/// A field's way of naming another record, in its app's dialect.
package struct RecordLink: Sendable {
  /// As the app's developer calls it.
  package let field: String
  /// The other record's name. For Core Data this is any text, since only that record's existence shows a link.
  package let target: String

  fileprivate let member: FieldValue
  fileprivate let isInList: Bool
  fileprivate let dialect: Dialect

  /// Whether the server deletes this record with the other.
  package var cascades: Bool { member.reference?.action == .deleteSelf }

  /// What the field would hold to name another record in the same way.
  package func value(naming name: String) -> FieldValue {
    if let reference = member.reference {
      let value = FieldValue.reference(Reference(recordName: name, action: reference.action))
      return isInList ? .list(.reference, [value]) : value
    }
    guard dialect == .sqliteData, let key = SQLiteData.parts(ofName: name)?.key else {
      return .string(name)
    }
    if member.type == .int64, let number = Int64(key) { return .int64(number) }
    return .string(key)
  }
}

extension Record {
  package var links: [RecordLink] {
    let dialect = dialect
    let inFields = displayFields.flatMap { field, value in
      value.members.compactMap { member -> RecordLink? in
        let text = dialect.linksByText ? value.string : nil
        guard let target = member.reference?.recordName ?? text else { return nil }
        return RecordLink(
          field: field, target: target, member: member, isInList: member != value, dialect: dialect)
      }
    }
    return inFields + [foreignKey].compactMap(\.self)
  }

  /// SQLiteData makes a table's only foreign key the record's parent.
  private var foreignKey: RecordLink? {
    guard dialect == .sqliteData, let target = parent?.recordName,
      let key = SQLiteData.parts(ofName: target)?.key
    else { return nil }
    let columns = displayFields.filter { $0.value.plainText == key }
    guard let column = columns.first(where: { $0.name != "id" }) ?? columns.first else {
      return nil
    }
    return RecordLink(
      field: column.name, target: target, member: column.value, isInList: false,
      dialect: .sqliteData)
  }
}
