import CloudKitModel

extension Condition {
  private static let priorities: [String: Int64] = [
    "min": 1, "low": 2, "default": 3, "high": 4, "urgent": 5, "max": 5,
  ]
  private static let messageFields = [
    "prio": "priority", "p": "priority", "tag": "tags", "msg": "message",
  ]

  /// With ntfy's other names for its fields and its priorities put into those of the record.
  package var forMessages: Condition { mappingFilters(Self.forMessages) }

  private static func forMessages(_ written: QueryFilter) -> QueryFilter {
    guard case .field(let name) = written.key else { return written }
    var filter = written
    filter.key = .field(messageFields[name] ?? name)
    guard filter.key == .field("priority") else { return filter }
    let levels = filter.value.members.compactMap(\.string).compactMap {
      priorities[$0.lowercased()] ?? Int64($0)
    }
    guard levels.count == filter.value.members.count, let first = levels.first else {
      return filter
    }
    let isList = filter.value.type == nil
    filter.value = isList ? .list(.int64, levels.map(FieldValue.int64)) : .int64(first)
    return filter
  }

}
