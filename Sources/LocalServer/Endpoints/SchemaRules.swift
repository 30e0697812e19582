import CloudKitModel

/// What a schema forbids. Without one, nothing is.
extension LocalCloud {
  func recordType(named name: String) throws -> ContainerSchema.RecordType? {
    guard let schema = options.schema else { return nil }
    guard let type = schema.types.first(where: { $0.name == name }) else {
      throw CloudKitError(.notFound, "Did not find record type: \(name)")
    }
    return type
  }

  /// - Parameter isSubscription: One without a filter lists nothing, so it needs no index.
  func checkAgainstSchema(_ query: RecordQuery, isSubscription: Bool = false) throws {
    guard let type = try recordType(named: query.recordType) else { return }
    for filter in query.filters {
      guard case .field(let name) = filter.key else { continue }
      guard let field = type.fields.first(where: { $0.name == name }) else {
        throw CloudKitError(.badRequest, "Unknown field '\(name)'")
      }
      let element = ContainerSchema.Field(
        name: name, spelling: field.spelling, type: field.type, isList: false)
      let fits =
        filter.comparator.isForLists == field.isList
        && filter.value.members.allSatisfy(element.accepts)
      guard fits || filter.comparator.searchesTokens else {
        throw CloudKitError(
          .badRequest,
          "Invalid predicate: the filter on '\(name)' does not fit its type \(field.spelling)")
      }
    }
    guard !isSubscription || !query.filters.isEmpty,
      let (field, need) = type.missingIndex(for: query)
    else { return }
    throw CloudKitError(.badRequest, "Field '\(field)' is not marked \(need)")
  }

  /// The value as it is stored in that field of that type.
  func storable(
    _ sent: FieldValue, in name: String, ofType typeName: String, isEncrypted: Bool,
    replacing old: FieldValue?
  ) throws -> FieldValue {
    let type = try recordType(named: typeName)
    let field = type?.fields.first { $0.name == name }
    guard type == nil || field != nil else {
      throw CloudKitError(
        .badRequest,
        "Cannot create or modify field '\(name)' in record '\(typeName)' in this schema")
    }
    var value = sent
    if case .unrecognized(_, .array([])) = sent {
      // An empty list has no element to tell its type by.
      value = .list((field ?? old.flatMap { .init(name: name, holding: $0) })?.type ?? .string, [])
    }
    guard let field else { return value }
    guard field.isEncrypted == isEncrypted else {
      throw CloudKitError(
        .badRequest,
        "field '\(name)' for type '\(typeName)' is defined to be \(field.isEncrypted ? "" : "not ")encrypted"
      )
    }
    guard field.accepts(value) else {
      throw CloudKitError(
        .badRequest,
        "invalid attempt to set value type \(value.typeName ?? "") for field '\(name)' for type '\(typeName)', defined to be: \(field.spelling)"
      )
    }
    if field.type == .double, case .int64(let whole) = value { return .double(Double(whole)) }
    return value
  }
}
