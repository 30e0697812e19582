/// A container's record types: from its exported schema, or as far as some records show them.
package struct ContainerSchema: Sendable, Equatable {
  package struct Field: Sendable, Equatable {
    package let name: String
    /// As a schema file spells it, such as `LIST<STRING>`.
    package let spelling: String
    /// That of a list's elements; `nil` for a number of either kind, or a type that is not known here.
    package let type: FieldType?
    package let isList: Bool
    package var isQueryable: Bool = false
    package var isSortable: Bool = false
    package var isSearchable: Bool = false
    package var isEncrypted: Bool = false
    /// The type is only that of a value which has been seen, and a whole number may be a fraction's.
    package private(set) var isGuessed: Bool = false

    package var isSystem: Bool { name.hasPrefix("___") }
    package var isNumber: Bool { type == .int64 || type == .double || spelling.contains("NUMBER") }

    package init(name: String, spelling: String, type: FieldType?, isList: Bool) {
      self.name = name
      self.spelling = spelling
      self.type = type
      self.isList = isList
    }

    package init(name: String, _ type: FieldType, isList: Bool = false) {
      let word = type.schemaSpelling
      self.init(name: name, spelling: isList ? "LIST<\(word)>" : word, type: type, isList: isList)
    }

    /// The field that holds this value; `nil` for one of no known type.
    package init?(name: String, holding value: FieldValue) {
      if case .list(let element, _) = value {
        self.init(name: name, element, isList: true)
      } else if let type = value.type {
        self.init(name: name, type)
      } else if let (type, isList) = value.typeName.flatMap(FieldType.named(onTheWire:)) {
        self.init(name: name, type, isList: isList)
      } else {
        return nil
      }
      isGuessed = true
    }

    /// Whether the server would store `value` here.
    package func accepts(_ value: FieldValue) -> Bool {
      guard let sent = Field(name: name, holding: value), sent.isList == isList else {
        return false
      }
      switch type {
      case .double: return sent.isNumber
      case nil: return sent.isNumber || !isNumber
      default: return sent.type == type
      }
    }
  }

  package enum Right: String, Sendable, CaseIterable {
    case read = "READ"
    case create = "CREATE"
    case write = "WRITE"
  }

  package struct RecordType: Sendable, Equatable {
    package let name: String
    package var fields: [Field]
    /// The roles that have each right in the public database.
    package var grants: [Right: Set<String>] = [:]

    package init(name: String, fields: [Field]) {
      self.name = name
      self.fields = fields
    }

    /// Without the server's and the framework's own.
    package var displayFields: [Field] {
      let names = fields.map(\.name)
      let dialect = dialect
      return fields.filter {
        !$0.isSystem && !dialect.isBookkeeping($0.name, beside: names)
          && dialect.field(overflowingInto: $0.name) == nil
      }
    }

    package var dialect: Dialect { Dialect(ofType: name, fields: fields.map(\.name)) }

    /// Core Data's prefix is optional.
    package func field(named name: String) -> Field? {
      fields.first { $0.name == name } ?? fields.first { $0.name == CoreData.prefixed(name) }
    }

    /// The first key of `query` that lacks its index, and what it would have to be.
    package func missingIndex(for query: RecordQuery) -> (field: String, need: String)? {
      if query.filters.isEmpty, field(for: .system(.recordName))?.isQueryable != true {
        return (QueryKey.SystemField.recordName.schemaName, "queryable")
      }
      if let missing = query.filters.compactMap(missingIndex(for:)).first { return missing }
      let unsortable = query.sorts.first { field(for: $0.key)?.isSortable != true }
      return unsortable.map { ($0.key.schemaName, "sortable") }
    }

    /// The index that `filter` needs, if the type lacks it.
    package func missingIndex(for filter: QueryFilter) -> (field: String, need: String)? {
      guard let key = filter.key else {
        return fields.contains(where: \.isSearchable) ? nil : ("self", "searchable")
      }
      let field = field(for: key)
      if filter.comparator.searchesTokens {
        return field?.isSearchable == true ? nil : (key.schemaName, "searchable")
      }
      guard let field, field.isQueryable else { return (key.schemaName, "queryable") }
      return filter.comparator.isRange && !field.isSortable ? (key.schemaName, "sortable") : nil
    }

    private func field(for key: QueryKey) -> Field? { fields.first { $0.name == key.schemaName } }

    /// `filters` with each number sent as its field's type.
    package func typed(_ filters: [QueryFilter]) -> [QueryFilter] {
      filters.map { filter in
        guard case .field(let name) = filter.key, let type = field(named: name)?.type else {
          return filter
        }
        let members = filter.value.members.map { member -> FieldValue in
          switch (member, type) {
          case (.int64(let whole), .double): .double(Double(whole))
          case (.int64(let whole), .timestamp): .timestamp(Timestamp(milliseconds: whole))
          case (.double(let number), .int64): Int64(exactly: number).map(FieldValue.int64) ?? member
          default: member
          }
        }
        guard members.allSatisfy({ $0.type == type }), let first = members.first else {
          return filter
        }
        var result = filter
        result.value = filter.value.type == nil ? .list(type, members) : first
        return result
      }
    }
  }

  package static let sizeLimit: Int = 4 << 20

  package let types: [RecordType]
  /// Whether what it does not list does not exist. Records show only what they happen to have.
  package let isComplete: Bool
  /// The custom security roles.
  package var roles: Set<String> = []

  package init(types: [RecordType], isComplete: Bool) {
    self.types = types
    self.isComplete = isComplete
  }

  package init(sampling records: [Record]) {
    let types = records.filter { $0.type != nil }.grouped(by: \.type).map { name, members in
      let fields = members.flatMap { record in
        record.fields.compactMap { name, value in
          var field = Field(name: name, holding: value)
          field?.isEncrypted = record.encryptedFields.contains(name)
          return field
        }
      }
      return RecordType(
        name: name ?? "",
        fields: fields.grouped(by: \.name).map { _, sightings in
          var field = sightings.first { $0.type == .double } ?? sightings[0]
          field.isEncrypted = sightings.contains(where: \.isEncrypted)
          return field
        }.sorted { $0.name < $1.name })
    }
    self.init(types: types.sorted { $0.name < $1.name }, isComplete: false)
  }

  /// Core Data's prefix is optional.
  package func type(named name: String) -> RecordType? {
    types.first { $0.name == name } ?? types.first { $0.name == CoreData.prefixed(name) }
  }
}

extension FieldType {
  var schemaSpelling: String { self == .asset ? "ASSET" : rawValue }

  package func wireName(isList: Bool) -> String { isList ? rawValue + "_LIST" : rawValue }

  package static func named(onTheWire name: String) -> (type: FieldType, isList: Bool)? {
    let isList = name.hasSuffix("_LIST")
    return allCases.first { $0.wireName(isList: isList) == name }.map { ($0, isList) }
  }
}
