import CloudKitModel
import Configuration
import Platform
import Rendering

/// A field of a record type, with the values that have been seen in it.
package struct SchemaField: Sendable, Equatable {
  package let recordType: String
  package let name: String
  /// As a schema file spells it, such as `LIST<STRING>`.
  package let type: String
  package let values: [String]
  /// A new record gets its value without being told one, as SQLiteData's key gets a UUID.
  let isGenerated: Bool

  /// From a line of `ckbell schema --json`; `nil` for what CloudKit or the app's library keeps for itself.
  package init?(line: JSON, beside names: [String] = []) {
    guard let field = line["field"].string, let type = line["type"].string, !field.hasPrefix("___"),
      case let recordType = line["recordType"].string ?? "",
      !Dialect.isBookkeeping(type: recordType)
    else { return nil }
    let dialect = Dialect(ofType: recordType, fields: names)
    guard !dialect.isBookkeeping(field, beside: names) else { return nil }
    isGenerated = dialect == .sqliteData && field == "id" && type == "STRING"
    self.recordType = CoreData.plain(recordType)
    name = CoreData.plain(field)
    self.type = type
    values = line["values"].elements.compactMap(\.string)
  }

  /// As ``init(line:beside:)`` reads it, without the values.
  var line: JSON { ["recordType": recordType, "field": name, "type": type] }

  /// For a number or a date, which not every text is. Whether a number may have a fraction is left to the write.
  var typedField: ContainerSchema.Field? {
    guard isNumber || isDate else { return nil }
    return ContainerSchema.Field(
      name: name, spelling: isNumber ? "NUMBER" : type, type: isDate ? .timestamp : nil,
      isList: isList)
  }

  package var isList: Bool { type.contains("LIST") }
  package var isNumber: Bool { type.contains("INT64") || type.contains("DOUBLE") }
  package var isDate: Bool { type.contains("TIMESTAMP") }
  package var isFile: Bool { type.contains("ASSET") }
  /// CloudKit stores a flag as a number, so its name and its values must tell.
  package var isFlag: Bool {
    type == "INT64" && FieldValue.int64(1).isFlag(named: name)
      && Set(values).isSubset(of: ["0", "1"])
  }
  package var label: String { isFlag ? name.flagLabel : name.fieldLabel }
  /// Those that a filter offers to tick.
  package var choices: [String] { isFlag ? ["0", "1"] : values }
  package var isComparable: Bool { type.contains("STRING") || isNumber || isDate }

  /// One of its values, in words.
  package func label(of value: String) -> String {
    let number = isFlag ? Int64(value) : nil
    return number.flatMap { FieldValue.int64($0).answer(asFlag: name) } ?? value
  }

  package static func types(of fields: [SchemaField]) -> [String] {
    Set(fields.map(\.recordType)).sorted()
  }
}

extension CommandRunner {
  /// The known fields of the type that a subscription's `keys` name, or of every type if they name none.
  ///
  /// If that fails there is nothing to offer, and whatever is typed instead meets the reason.
  package func fields(of keys: [String: String]) async -> [SchemaField] {
    let options = keys.filter {
      ["account", "database", "zone"].contains($0.key) && !$0.value.isEmpty
    }
    let lines =
      (try? await run("schema", keys["record-type"]?.nonEmpty, flags: ["json"], options: options))?
      .objects ?? []
    return lines.grouped(by: { $0["recordType"].string }).flatMap { _, lines in
      let names = lines.compactMap { $0["field"].string }
      return lines.compactMap { SchemaField(line: $0, beside: names) }
    }
  }
}

extension Place {
  /// Those of its subscription, or those that a subscription to it would have.
  @MainLoop
  package func keys(in commands: CommandRunner) throws -> [String: String] {
    guard let name = subscription else { return source?.keys ?? [:] }
    let settings = try Settings(contentsOf: commands.configuration).subscription(named: name)
    let source = ["account": settings.account, "database": settings.source.database.rawValue]
    return try commands.keys(ofSection: .subscription, name).merging(source) { $1 }
  }
}
