import CloudKitModel
import Platform
import Vocabulary

extension ContainerSchema {
  /// The fields that every ntfy message has.
  static let messages = ContainerSchema(
    types: [
      RecordType(
        name: messageRecordType,
        fields: [
          Field(name: "title", .string), Field(name: "message", .string),
          Field(name: "click", .string),
          Field(name: "contentType", .string), Field(name: "encoding", .string),
          Field(name: "actions", .string),
          Field(name: "priority", .int64), Field(name: "tags", .string, isList: true),
          Field(name: "attachment", .asset), Field(name: "icon", .asset),
        ])
    ], isComplete: true)

  /// Reads an exported `.ckdb` file.
  package init(contentsOf path: String) throws {
    let text = try TextFile.read(path, limit: Self.sizeLimit, what: "the schema")
    do { try self.init(parsing: text) } catch {
      throw SchemaFileError.malformed(path: path, cause: error)
    }
  }
}

private enum SchemaFileError: Error, CustomStringConvertible {
  case malformed(path: String, cause: any Error)

  var description: String {
    switch self {
    case .malformed(let path, let cause): "\(path): \(cause)"
    }
  }
}
