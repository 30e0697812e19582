import CloudKitModel

/// A text field of a record type, with the values that have been seen in it.
package struct SchemaField: Sendable, Equatable {
  package let name: String
  package let isList: Bool
  package let values: [String]

  /// From a line of `ckbell schema --json`; `nil` for a field whose values can't be ticked.
  package init?(line: JSON) {
    guard let field = line["field"].string, let type = line["type"].string, type.contains("STRING")
    else { return nil }
    name = CoreData.plain(field)
    isList = type.contains("LIST")
    values = line["values"].elements.compactMap(\.string)
  }
}

/// The ticked values of one field, which is one way to write a predicate.
package struct Checklist: Sendable, Equatable {
  package let field: String
  package let isList: Bool
  package var ticked: Set<String> = []

  package init(field: SchemaField) {
    self.field = field.name
    isList = field.isList
  }

  /// `nil` for a predicate that says more than a checklist can.
  package init?(predicate: String) {
    // While the user types, a predicate that does not parse is normal. The preview reports it.
    guard let filters = (try? RecordPredicate(parsing: predicate))?.filters,
      filters.count == 1, let filter = filters.first, case .field(let name) = filter.key
    else { return nil }
    switch filter.comparator {
    case .equals, .isIn: isList = false
    case .listContains, .listContainsAny: isList = true
    default: return nil
    }
    let members = filter.value.members
    guard members.allSatisfy({ $0.string != nil }) else { return nil }
    field = CoreData.plain(name)
    ticked = Set(members.compactMap(\.string))
  }

  /// Empty, which matches every record, while nothing is ticked.
  package var predicate: String {
    guard !ticked.isEmpty else { return "" }
    let escapes: [Unicode.Scalar: String] = [
      "\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t",
    ]
    let values = ticked.sorted().map { "'" + $0.replacingScalars { escapes[$0] } + "'" }
    return "\(isList ? "ANY " : "")\(field) IN {\(values.joined(separator: ", "))}"
  }
}
