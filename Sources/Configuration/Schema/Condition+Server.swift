import CloudKitModel

extension Condition {
  /// The filters that the server can evaluate just as ckbell does. A match passes them all, so a subscription that
  /// has only these is wider, and misses nothing. `nil` when nothing can match.
  ///
  /// - Parameters:
  ///   - type: From the schema file, or as far as records show it.
  ///   - isDeclared: It is from the schema file, and so tells of the indexes.
  package func serverFilters(for type: ContainerSchema.RecordType?, isDeclared: Bool)
    -> [QueryFilter]?
  {
    necessaryFilters?.filter { filter in
      if isDeclared, type?.missingIndex(for: filter.named(asIn: type)) != nil { return false }
      switch filter.key {
      case nil:
        let texts = type?.fields.filter { $0.type == .string && !$0.isSystem } ?? []
        return texts.allSatisfy { !$0.isEncrypted && ($0.isSearchable || !isDeclared) }
      case .field(let name):
        let field = type?.field(named: name)
        return field?.isEncrypted != true && (!filter.mayFindPartOfText || field?.isList == true)
      case .system: return true
      }
    }
  }
}

extension QueryFilter {
  fileprivate func named(asIn type: ContainerSchema.RecordType?) -> QueryFilter {
    guard case .field(let name) = key, let field = type?.field(named: name) else { return self }
    var filter = self
    filter.key = .field(field.name)
    return filter
  }
}
