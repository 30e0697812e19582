import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// The JSON that `record save --file` reads: records, arrays of them or a server's replies, one after another.
struct RecordFile {
  /// One record, whose fields are plain values or `{"value": …, "type": …}`.
  struct Entry {
    /// Its place in the file, from 1.
    let number: Int
    let name: String?
    let type: String
    let changeTag: String?
    let zone: ZoneID?
    let parent: Reference?
    /// As JSON text, which takes a fraction of the memory.
    fileprivate let content: [UInt8]

    var fields: [(key: String, value: JSON)] {
      get throws { try JSON(parsing: content).object?.sorted { $0.key < $1.key } ?? [] }
    }
  }

  /// What is wrong with one record of a file.
  enum Flaw: Error, CustomStringConvertible {
    case notARecord
    case badType(String)
    case repeated(String, first: Int)
    case needsZoneOption(ZoneID)

    var description: String {
      switch self {
      case .notARecord: #"a record is an object with "recordType" and "fields""#
      case .badType(let type): "\(type.json.serialized) is not a record type. Write one word"
      case .repeated(let name, let first):
        "record \(first) is also called \(name). Keep one of them"
      case .needsZoneOption(let zone):
        "it belongs in the app's own store. To write there, add: --zone \(zone.name)"
      }
    }
  }

  let name: String
  private(set) var entries: [Entry] = []

  init(path: String) throws {
    let file = try Descriptor.input(path)
    name = file.name
    let text = try TextFile.read(file, limit: Container.replyLimit, what: "the input")
    guard text.contains(where: { !$0.isWhitespace }) else { throw CommandFault.emptyFile(name) }
    do {
      try JSON.forEachValue(in: text) { value in
        for json in value.array ?? value["records"].array ?? [value] { try add(json) }
      }
    } catch let error as JSONError {
      throw CommandFault.unreadableFile(name, error)
    }
  }

  func mistake(_ flaw: any Error, inRecord number: Int) -> CommandFault {
    .badRecord(number: number, file: name, flaw)
  }

  private mutating func add(_ json: JSON) throws {
    let number = entries.count + 1
    guard let type = json["recordType"].string, json["fields"].object != nil else {
      throw mistake(Flaw.notARecord, inRecord: number)
    }
    guard !type.isEmpty, !type.contains(where: \.isWhitespace) else {
      throw mistake(Flaw.badType(type), inRecord: number)
    }
    entries.append(
      Entry(
        number: number, name: json["recordName"].scalarText, type: type,
        changeTag: json["recordChangeTag"].string, zone: ZoneID(json: json["zoneID"]),
        parent: Reference(json: json["parent"]), content: json["fields"].bytes))
  }
}
