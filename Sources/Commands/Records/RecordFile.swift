import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

/// The JSON that `record save --file` reads: records, arrays of them or a server's replies, one after another.
enum RecordFile {
  /// One record, whose fields are plain values or `{"value": …, "type": …}`.
  struct Entry {
    let name: String?
    let type: String
    let changeTag: String?
    let fields: [String: JSON]
  }

  static func records(at path: String) throws -> [Entry] {
    let file = try Descriptor.input(path)
    let text = try TextFile.read(file, limit: Container.replyLimit, what: "the input")
    guard !text.trimmed.isEmpty else {
      throw CommandFault.emptyFile(file.name)
    }
    let values: [JSON]
    do { values = try JSON.values(in: text) } catch {
      throw CommandFault.unreadableFile(file.name, error)
    }
    let records = values.flatMap { $0.array ?? $0["records"].array ?? [$0] }
    return try zip(1..., records).map { number, json in
      do throws(Flaw) { return try entry(json) } catch {
        throw CommandFault.badRecord(number: number, file: file.name, error)
      }
    }
  }

  private static func entry(_ json: JSON) throws(Flaw) -> Entry {
    guard let type = json["recordType"].string, let fields = json["fields"].object else {
      throw .notARecord
    }
    guard !type.isEmpty, !type.contains(where: \.isWhitespace) else {
      throw .badType(type)
    }
    for (name, content) in fields.sorted(by: { $0.key < $1.key }) {
      // A type that is not known here is for the server to judge, and null removes a field.
      guard case .unrecognized(let typeName?, let value) = FieldValue(bareOrTyped: content),
        FieldType.allCases.contains(where: {
          [$0.rawValue, $0.rawValue + "_LIST"].contains(typeName)
        }),
        value != .null, value != .array([])
      else { continue }
      throw .badValue(field: name, value, type: typeName)
    }
    return Entry(
      name: json["recordName"].scalarText, type: type, changeTag: json["recordChangeTag"].string,
      fields: fields)
  }
}

extension FieldValue {
  /// A value that names no type takes that of its field where it can be read as one, such as `"3"`
  /// or `3.0` in a field of whole numbers.
  init(bareOrTyped content: JSON, known field: ContainerSchema.Field?) {
    self.init(bareOrTyped: content)
    guard content["type"] == .null, let field, let type = field.type else { return }
    let value = content.object?["value"] ?? content
    let typed = FieldValue(bareOrTyped: [
      "value": value, "type": type.rawValue + (field.isList ? "_LIST" : ""),
    ])
    if case .unrecognized = typed { return }
    // Any text of the right length would pass for base64, and a number would drop the zero of "007".
    let losesText = type == .int64 && value.string != nil && value.string != typed.plainText
    if type != .bytes, !losesText { self = typed }
  }
}

extension RecordFile {
  /// What is wrong with one record of a file.
  enum Flaw: Error, CustomStringConvertible {
    case notARecord
    case badType(String)
    case badValue(field: String, JSON, type: String)

    var description: String {
      switch self {
      case .notARecord: #"a record is an object with "recordType" and "fields""#
      case .badType(let type): "\(type.json.serialized) is not a record type. Write one word"
      case .badValue(let field, let value, let type):
        "\(field): \(value.serialized.shortened(to: 60)) is not of type \(type). Correct the value or the type"
      }
    }
  }
}
