/// A field's way of naming another record, in its app's dialect.
package struct RecordLink: Sendable {
  /// As the app's developer calls it.
  package let field: String
  /// The other record's name. For Core Data this is any text, since only that record's existence shows a link.
  package let target: String

  fileprivate let member: FieldValue
  fileprivate let isInList: Bool
  fileprivate let dialect: Dialect

  /// Nothing but the other record's existence shows that this is a link.
  package var isMereText: Bool { dialect.linksByText && member.reference == nil }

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

  private var foreignKey: RecordLink? {
    guard dialect == .sqliteData, let target = parent?.recordName,
      let column = SQLiteData.foreignKey(in: [self]), let value = fields[column]
    else { return nil }
    return RecordLink(
      field: column, target: target, member: value, isInList: false, dialect: .sqliteData)
  }

  package func columns(holding key: String) -> [String] {
    displayFields.filter { $0.value.plainText == key }.map(\.name)
  }
}

extension SQLiteData {
  /// The column that names the parent of these rows, as a table's only foreign key does.
  ///
  /// A small number can stand in other columns too, so the one counts that holds the key most often,
  /// and then the one that is named most like a key.
  package static func foreignKey(in rows: [Record]) -> String? {
    var counts: [String: Int] = [:]
    for row in rows {
      guard let key = row.parent.flatMap({ parts(ofName: $0.recordName) })?.key else { continue }
      for column in row.columns(holding: key) { counts[column, default: 0] += 1 }
    }
    let most = counts.values.max()
    let candidates = counts.keys.filter { counts[$0] == most }.sorted()
    let others = candidates.filter { $0 != "id" }
    return others.first { $0.lowercased().hasSuffix("id") } ?? others.first ?? candidates.first
  }
}
