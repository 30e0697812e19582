/// Records of one type that pass every filter.
public struct RecordQuery: Sendable, Hashable, JSONRepresentable {
  public struct Sort: Sendable, Hashable, JSONRepresentable {
    public var key: QueryKey
    public var isAscending: Bool
    /// Sorts a location field by its distance from here.
    public var origin: Location?

    public init(_ key: QueryKey, isAscending: Bool = true) {
      self.key = key
      self.isAscending = isAscending
    }

    public init?(json: JSON) {
      guard let key = QueryKey(in: json) else { return nil }
      self.init(key, isAscending: json["ascending"] != .bool(false))
      origin = Location(json: json["relativeLocation"])
    }

    public var json: JSON { key.added(to: ["ascending": isAscending, "relativeLocation": origin]) }
  }

  public var recordType: String
  public var filters: [QueryFilter]
  public var sorts: [Sort]

  public init(recordType: String, filters: [QueryFilter] = [], sorts: [Sort] = []) {
    self.recordType = recordType
    self.filters = filters
    self.sorts = sorts
  }

  /// Fails on any unreadable filter, since leaving one out would widen the query.
  public init?(json: JSON) {
    func entries(_ key: String) -> [JSON] {
      json[key].array ?? json[key].present.map { [$0] } ?? []
    }
    let filters = entries("filterBy").compactMap(QueryFilter.init(json:))
    let sorts = entries("sortBy").compactMap(Sort.init(json:))
    guard let type = json["recordType"].string, filters.count == entries("filterBy").count,
      sorts.count == entries("sortBy").count
    else { return nil }
    self.init(recordType: type, filters: filters, sorts: sorts)
  }

  public var json: JSON {
    ["recordType": recordType, "filterBy": filters.nonEmpty, "sortBy": sorts.nonEmpty]
  }
}

/// What a filter or a sort looks at.
public enum QueryKey: Sendable, Hashable {
  public enum SystemField: String, Sendable, CaseIterable {
    case recordName, createdTimestamp, modifiedTimestamp
    case createdUserRecordName, modifiedUserRecordName

    /// The name of the field's index in Apple's console.
    public var schemaName: String {
      switch self {
      case .recordName: "___recordID"
      case .createdTimestamp: "___createTime"
      case .modifiedTimestamp: "___modTime"
      case .createdUserRecordName: "___createdBy"
      case .modifiedUserRecordName: "___modifiedBy"
      }
    }
  }

  case field(String)
  case system(SystemField)

  init?(in json: JSON) {
    if let field = SystemField(named: json["systemFieldName"]) {
      self = .system(field)
    } else if let name = json["fieldName"].string {
      self = SystemField.allCases.first { $0.schemaName == name }.map(Self.system) ?? .field(name)
    } else {
      return nil
    }
  }

  public var schemaName: String {
    switch self {
    case .field(let name): name
    case .system(let field): field.schemaName
    }
  }

  func added(to json: JSON) -> JSON {
    var result = json
    switch self {
    case .field(let name): result["fieldName"] = name.json
    case .system(let field): result["systemFieldName"] = field.rawValue.json
    }
    return result
  }

  public func value(in record: Record) -> FieldValue? {
    func reference(_ name: String?) -> FieldValue? {
      name.map { .reference(Reference(recordName: $0)) }
    }
    return switch self {
    case .field(let name): record[name]
    case .system(.recordName): reference(record.name)
    case .system(.createdTimestamp): record.created.map { .timestamp($0.time) }
    case .system(.modifiedTimestamp): record.modified.map { .timestamp($0.time) }
    case .system(.createdUserRecordName): reference(record.created?.user)
    case .system(.modifiedUserRecordName): reference(record.modified?.user)
    }
  }
}
