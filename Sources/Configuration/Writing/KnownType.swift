import CloudKitModel

/// What is known of a record type: from the schema file, and from records that have been seen.
package struct KnownType: Sendable {
  /// As the server has it.
  package let name: String
  package let samples: [Record]
  let isOutsideAppsStore: Bool
  /// From the schema file.
  let declared: ContainerSchema.RecordType?
  private let seen: ContainerSchema.RecordType?

  /// - Parameters:
  ///   - records: Of any type, the most telling first.
  ///   - isOutsideAppsStore: No app will read the record, so it is saved as it is written.
  package init(
    name: String, schema: ContainerSchema?, records: [Record], isOutsideAppsStore: Bool = false
  ) {
    self.isOutsideAppsStore = isOutsideAppsStore
    self.name = name
    samples = records.filter { $0.type == name }
    declared = schema?.isComplete == true ? schema?.types.first { $0.name == name } : nil
    seen = ContainerSchema(sampling: samples).types.first
  }

  /// The server's names.
  package var fieldNames: [String] {
    let fields = (declared?.fields ?? []) + (seen?.fields ?? [])
    let names = fields.filter { !$0.isSystem }.map(\.name)
    // A column that is NULL shows only by its stamp.
    return (names + names.compactMap(SQLiteData.column(stampedBy:))).distinct
  }

  package var dialect: Dialect { Dialect(ofType: name, fields: fieldNames) }

  package func field(named name: String) -> ContainerSchema.Field? {
    declared?.fields.first { $0.name == name } ?? seen?.fields.first { $0.name == name }
  }
}

extension String {
  /// The name that this differs from by case, a swap of neighbours, or one letter more or less.
  package func slip(among names: [String]) -> String? {
    let mine = Array(lowercased())
    return names.first { name in
      let theirs = Array(name.lowercased())
      let start = zip(mine, theirs).prefix { $0 == $1 }.count
      let longer = (mine.count < theirs.count ? theirs : mine)[start...]
      let shorter = (mine.count < theirs.count ? mine : theirs)[start...]
      if longer.count == shorter.count + 1 {
        return longer.first?.isNumber == false && longer.dropFirst() == shorter
      }
      return longer.count == shorter.count && longer.dropFirst(2) == shorter.dropFirst(2)
        && Array(longer.prefix(2)) == shorter.prefix(2).reversed()
    }
  }
}
