import CloudKitClient
import CloudKitModel
import Configuration
import FoundationEssentials
import Platform

/// Records and fields as `record save` is given them.
enum RecordInput {
  enum Content {
    case value(FieldValue)
    /// To be uploaded as an asset.
    case file([UInt8])
  }

  private enum TypeName: String, CaseIterable {
    case string, int, double, date, reference, location, asset, json
  }

  static func newName() -> String { UUID().uuidString }

  /// `FIELD=VALUE` or `FIELD:TYPE=VALUE`.
  static func field(_ argument: String) throws -> (name: String, content: Content) {
    guard let (key, text) = argument.halves(around: "="), !key.isEmpty else {
      throw ValueError("'\(argument)' is not a field. Write FIELD=VALUE.")
    }
    guard let (name, typeName) = key.halves(around: ":") else {
      // Only what reads back the same is a number, so that 007 and 1.50 stay text.
      let whole = Int64(text).flatMap { String($0) == text ? FieldValue.int64($0) : nil }
      let fraction = Double(text).flatMap {
        $0.isFinite && String($0) == text ? FieldValue.double($0) : nil
      }
      return (key, .value(whole ?? fraction ?? .string(text)))
    }
    let value: FieldValue?
    switch try TypeName(keyword: typeName) {
    case .asset:
      return (name, .file(try Files.read(Files.expandingHome(text), atMost: Container.replyLimit)))
    case .string: value = .string(text)
    case .int: value = Int64(text).map(FieldValue.int64)
    case .double: value = text.json.double.map(FieldValue.double)
    case .date: value = Timestamp(iso8601: text).map(FieldValue.timestamp)
    case .reference: value = .reference(Reference(recordName: text, action: Reference.Action.none))
    case .json: value = (try? JSON(parsing: text)).map(FieldValue.init(bareOrTyped:))
    case .location:
      value = text.halves(around: ",").flatMap {
        Location(json: ["latitude": $0.trimmed, "longitude": $1.trimmed])
      }.map(FieldValue.location)
    }
    guard let value else {
      throw ValueError("\(name): '\(text)' is not of type \(typeName). See: ckbell record --help")
    }
    return (name, .value(value))
  }

  /// One record, an array of them, or one on each line.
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
        return try (json.array ?? [json]).map(record)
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

extension FieldValue {
  fileprivate init(bareOrTyped json: JSON) {
    self.init(json: json.object?["value"] == nil ? ["value": json] : json)
  }
}
