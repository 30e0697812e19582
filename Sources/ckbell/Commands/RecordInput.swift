import CloudKitClient
import CloudKitModel
import Configuration
import FoundationEssentials
import Platform

/// Records and fields as `record save` is given them.
enum RecordInput {
  static func newName() -> String { UUID().uuidString }

  /// One record, an array of them, a server's reply with them, or one on each line.
  static func records(inFile path: String) throws -> [Record] {
    let file = try Descriptor.input(path)
    let text = try TextFile.read(file, limit: Container.replyLimit, what: "the input")
    guard !text.trimmed.isEmpty else {
      throw PlatformError("\(file.name) is empty. Nothing was saved")
    }
    let lines = text.split(separator: "\n", omittingEmptySubsequences: false).map(\.trimmed)
    let isLines = lines.first { !$0.isEmpty }.flatMap { try? JSON(parsing: $0) } != nil
    return try zip(1..., isLines ? lines : [text]).filter { !$1.isEmpty }.flatMap {
      number, document in
      do {
        let json = try JSON(parsing: document)
        return try (json.array ?? json["records"].array ?? [json]).map(record)
      } catch {
        let problem =
          isLines ? "line \(number): \((error as? JSONError)?.problem ?? "\(error)")" : "\(error)"
        throw PlatformError("\(file.name): \(problem)")
      }
    }
  }

  private static func record(_ json: JSON) throws -> Record {
    guard let type = json["recordType"].string, let fields = json["fields"].object else {
      throw PlatformError(#"a record is an object with "recordType" and "fields""#)
    }
    var record = Record(
      name: json["recordName"].scalarText ?? newName(), type: type,
      fields: fields.mapValues(FieldValue.init(bareOrTyped:)))
    record.changeTag = json["recordChangeTag"].string
    record.encryptedFields = Set(fields.filter { $0.value["isEncrypted"].isTrue }.keys)
    return record
  }
}
