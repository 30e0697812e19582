/// How Core Data and SwiftData lay out a container.
public enum CoreData {
  public static let prefix: String = "CD_"
  public static let zone: ZoneID = ZoneID(name: "com.apple.coredata.cloudkit.zone")
  /// The field that tells subclasses apart, since they share their root's record type.
  public static let entityField: String = "CD_entityName"
  /// Ends the name of the asset field that holds a value too large for its own field.
  public static let overflowSuffix: String = "_ckAsset"

  /// Whether `zone` is Core Data's own, or one that it made for a share.
  public static func owns(_ zone: ZoneID) -> Bool {
    zone.name.hasPrefix("com.apple.coredata.cloudkit.")
  }

  public static func prefixed(_ name: String) -> String {
    name.hasPrefix(prefix) ? name : prefix + name
  }

  public static func plain(_ name: String) -> String { name.after(prefix: prefix) ?? name }
}

extension Record {
  /// Whether the record is of `type`, for which Core Data's prefix is optional and the name of a
  /// subclass will do.
  public func isOfType(_ type: String) -> Bool {
    self.type == type || self.type == CoreData.prefixed(type)
      || fields[CoreData.entityField]?.string == CoreData.plain(type)
  }

  /// The type as the app's developer named it.
  public var displayType: String? {
    fields[CoreData.entityField]?.string ?? type.map(CoreData.plain)
  }

  /// The fields that a person cares about, sorted, under the names that the developer gave them.
  public var displayFields: [(name: String, value: FieldValue)] {
    let dialect = dialect
    return fields.compactMap { name, value -> (name: String, value: FieldValue)? in
      guard !dialect.isBookkeeping(name, beside: fields.keys) else { return nil }
      let plain = CoreData.plain(name)
      if let base = dialect.field(overflowingInto: name) {
        return holdsValue(base) ? nil : (CoreData.plain(base), value)
      }
      return holdsValue(name) || fields[name + CoreData.overflowSuffix] == nil
        ? (plain, value) : nil
    }
    .sorted { ($0.name.lowercased(), $0.name) < ($1.name.lowercased(), $1.name) }
  }

  /// The server's name of the file that holds the value of `field`, if Core Data has moved that there.
  package func overflowField(of field: String) -> String? {
    let name = CoreData.prefixed(field)
    let file = name + CoreData.overflowSuffix
    return fields[file] != nil && !holdsValue(name) ? file : nil
  }

  package func holdsValue(_ name: String) -> Bool {
    fields[name].map { $0 != .string("") && $0 != .bytes([]) } ?? false
  }

}

extension RecordQuery {
  /// This query under the server's names. `rootType` is the record type that holds the entity.
  public func inCoreData(rootType: String) -> RecordQuery {
    var query = RecordQuery(recordType: rootType, filters: filters, sorts: sorts)
    for index in filters.indices {
      if case .field(let name) = filters[index].key {
        query.filters[index].key = .field(CoreData.prefixed(name))
      }
    }
    if rootType != CoreData.prefixed(recordType) {
      query.filters.append(
        QueryFilter(.field(CoreData.entityField), .equals, .string(CoreData.plain(recordType))))
    }
    return query
  }
}
