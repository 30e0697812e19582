import CloudKitModel

/// A text field of a record type, with the values that have been seen in it.
package struct SchemaField: Sendable, Equatable {
  package let recordType: String
  package let name: String
  package let isList: Bool
  package let values: [String]

  /// From a line of `ckbell schema --json`; `nil` for a field whose values can't be ticked.
  package init?(line: JSON) {
    guard let type = line["recordType"].string, let field = line["field"].string,
      let spelling = line["type"].string, spelling.contains("STRING")
    else { return nil }
    (recordType, name) = (CoreData.plain(type), CoreData.plain(field))
    isList = spelling.contains("LIST")
    values = line["values"].elements.compactMap(\.string)
  }
}

/// The ticked values of one field, which is one way to write a predicate.
package struct Checklist: Sendable, Equatable {
  package let field: String
  package let isList: Bool
  package var ticked: Set<String> = []

  package init(field: SchemaField) { (self.field, isList) = (field.name, field.isList) }

  /// `nil` for a predicate that says more than a checklist can.
  package init?(predicate: String) {
    guard let filters = (try? RecordPredicate(parsing: predicate))?.filters, filters.count == 1,
      case .field(let name) = filters[0].key,
      [.equals, .isIn, .listContains, .listContainsAny].contains(filters[0].comparator)
    else { return nil }
    let members = filters[0].value.members
    guard members.allSatisfy({ $0.string != nil }) else { return nil }
    field = CoreData.plain(name)
    isList = [.listContains, .listContainsAny].contains(filters[0].comparator)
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
