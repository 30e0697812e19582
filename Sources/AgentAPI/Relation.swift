import CloudKitModel

/// What a new record of some type must hold to refer to a given one.
package struct Relation: Sendable, Hashable, JSONRepresentable {
  package let recordType: String
  package let field: String
  package let value: FieldValue

  package init(recordType: String, field: String, value: FieldValue) {
    self.recordType = recordType
    self.field = field
    self.value = value
  }

  package init?(json: JSON) {
    guard let recordType = json["recordType"].string, let field = json["field"].string,
      let value = try? JSON(parsing: json["value"].string ?? "")
    else { return nil }
    self.init(recordType: recordType, field: field, value: FieldValue(json: value))
  }

  package var json: JSON {
    ["recordType": recordType, "field": field, "value": value.json.serialized]
  }
}
