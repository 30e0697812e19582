import CloudKitModel

/// Some of the records that refer to one, oldest first.
package struct ReferrersPage: Sendable, Equatable, JSONRepresentable {
  package var rows: [RecordRow] = []
  /// The types of these, and on the first page every other type that may refer to the record.
  package var relations: [Relation] = []
  /// `nil` after the last page.
  package var cursor: String?
  /// Why some may be missing.
  package var problem: String?

  package init() {}

  init(json: JSON) {
    rows = json["rows"].elements.map(RecordRow.init(json:))
    relations = json["relations"].elements.compactMap(Relation.init(json:))
    cursor = json["cursor"].string
    problem = json["problem"].string
  }

  package var json: JSON {
    ["rows": rows, "relations": relations, "cursor": cursor, "problem": problem]
  }
}
