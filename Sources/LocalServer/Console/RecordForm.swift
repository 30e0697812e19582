import CloudKitModel

/// A record as the console's editor holds it.
struct RecordForm {
  var name = ""
  var type = ""
  /// Empty for a new record.
  var changeTag = ""
  var fields = "{\n  \"title\": \"Hello\"\n}"
  var isDeletion = false

  init(_ record: Record?) {
    guard let record else { return }
    name = record.name
    type = record.type ?? ""
    changeTag = record.changeTag ?? ""
    let lines = record.fields.sorted { $0.key < $1.key }.map { name, value in
      // The type is left out where the plain value reads back the same.
      let isPlain =
        FieldValue(json: ["value": value.bareValue]) == value && value.bareValue.object == nil
      return "  \(name.json.serialized): \((isPlain ? value.bareValue : value.json).serialized)"
    }
    fields = "{\n\(lines.joined(separator: ",\n"))\n}"
  }

  init(submitted form: [String: String]) {
    name = form["name"] ?? ""
    type = form["type"]?.trimmed ?? ""
    changeTag = form["tag"] ?? ""
    fields = form["fields"] ?? ""
    isDeletion = form["delete"] != nil
  }

  /// Sends only what differs from `old`, so that untouched assets need no new receipt.
  func operation(on old: Record?) throws -> JSON {
    var record: JSON = [
      "recordName": name.nonEmpty, "recordType": type, "recordChangeTag": changeTag.nonEmpty,
    ]
    guard !isDeletion else { return ["operationType": "delete", "record": record] }
    guard let entered = try JSON(parsing: fields).object else {
      throw CloudKitError(.badRequest, "the fields must be a JSON object")
    }
    for name in Set(entered.keys).union(old?.fields.keys.map(\.self) ?? []) {
      let content = entered[name] ?? .null
      var field = content["value"] == .null ? .object(["value": content]) : content
      if old?.encryptedFields.contains(name) == true { field["isEncrypted"] = .bool(true) }
      if FieldValue(json: field) != old?.fields[name] { record["fields"][name] = field }
    }
    return ["operationType": changeTag.isEmpty ? "create" : "update", "record": record]
  }
}
