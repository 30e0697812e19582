/// Whose conventions a record follows: nobody's, Core Data's and SwiftData's, or SQLiteData's.
package enum Dialect: Sendable {
  case plain, coreData, sqliteData

  /// A type's name alone does not show SQLiteData, whose names are the app's own.
  package init(ofType name: String?, fields: some Sequence<String> = [String]()) {
    if name?.hasPrefix(CoreData.prefix) == true {
      self = .coreData
    } else {
      self = fields.contains(SQLiteData.recordStamp) ? .sqliteData : .plain
    }
  }

  /// What the server calls a field that the app's developer calls `name`.
  package func serverName(of name: String) -> String {
    self == .coreData ? CoreData.prefixed(name) : name
  }

  /// Whether the framework keeps the field for itself.
  package func isBookkeeping(_ name: String, beside fields: some Collection<String>) -> Bool {
    if name == CoreData.entityField || name.hasPrefix("CD_moveReceipt") { return true }
    if name.hasPrefix(SQLiteData.prefix) { return true }
    guard self == .sqliteData, name.hasSuffix(SQLiteData.hashSuffix) else { return false }
    // A column that is itself called so has a stamp.
    return !fields.contains(SQLiteData.stamp(of: name))
  }

  /// Whether CloudKit or Core Data keeps its own books in records of this type.
  package static func isBookkeeping(type: String?) -> Bool {
    type == "cloudkit.share" || type == "CDMR"
  }

  /// The file that holds the value of `field` while that is too long for the record.
  package func overflowFile(of field: String) -> String? {
    self == .coreData ? field + CoreData.overflowSuffix : nil
  }

  /// The field whose value `file` holds.
  package func field(overflowingInto file: String) -> String? {
    guard self == .coreData, file.hasSuffix(CoreData.overflowSuffix) else { return nil }
    return String(file.dropLast(CoreData.overflowSuffix.count))
  }

  /// Whether a to-one relationship is the other record's name, as text.
  package var linksByText: Bool { self == .coreData }

  /// Whether the app's devices keep a record that has been deleted from this database.
  package func missesDeletions(in database: DatabaseScope) -> Bool {
    self == .coreData && database == .public
  }
}

/// How SQLiteData lays out a table.
package enum SQLiteData {
  fileprivate static let prefix = "sqlitedata_icloud_"
  /// The latest of the columns' stamps, in nanoseconds since 1970.
  package static let recordStamp: String = prefix + "userModificationTime"
  /// Ends the name of the field that has a blob's SHA-256.
  package static let hashSuffix: String = "_hash"

  package static func stamp(of column: String) -> String { recordStamp + "_" + column }

  package static func isStamp(_ field: String) -> Bool { field.hasPrefix(recordStamp) }

  package static func column(stampedBy field: String) -> String? {
    field.after(prefix: recordStamp + "_")
  }

  package static func recordName(key: String, table: String) -> String { key + ":" + table }

  /// The primary key and the table in a record's name.
  package static func parts(ofName name: String) -> (key: String, table: String)? {
    name.lastIndex(of: ":").map { (String(name[..<$0]), String(name[$0...].dropFirst())) }
  }
}

extension Record {
  package var dialect: Dialect { Dialect(ofType: type, fields: fields.keys) }

  package var parent: Reference? {
    get { otherMembers["parent"].flatMap(Reference.init(json:)) }
    set { otherMembers["parent"] = newValue?.json }
  }
}
