import CloudKitModel
import Platform

/// What a command was handed, as the ckbell that it calls learns it from the environment.
///
/// A file beside the record's holds what the command has done since, so that its own writes never conflict.
package struct CommandRun: Sendable {
  private static let variable = "CKBELL_RUN"

  package let id: String
  package let account: String
  package let address: RecordAddress
  let handedTag: String
  let file: String

  package static var current: CommandRun? {
    guard let text = Host.variable(variable), let json = try? JSON(parsing: text),
      let id = json["id"].string, let account = json["account"].string,
      let address = RecordAddress(json: json["address"]), let tag = json["changeTag"].string,
      let file = json["file"].string
    else { return nil }
    return CommandRun(id: id, account: account, address: address, handedTag: tag, file: file)
  }

  var environment: [String: String] {
    let json: JSON = [
      "id": id, "account": account, "address": address, "changeTag": handedTag, "file": file,
    ]
    return [Self.variable: json.serialized]
  }

  /// The version that its next write is based on.
  package var changeTag: String { progress["changeTag"].string ?? handedTag }

  /// Somebody else has changed the record since it was handed over.
  package var hasMetConflict: Bool { progress["conflict"].isTrue }

  package func noteWriting(changeTag: String?) throws {
    try Files.write((["changeTag": changeTag ?? self.changeTag] as JSON).bytes, to: file)
  }

  package func noteConflict() throws {
    try Files.write((["changeTag": changeTag, "conflict": true] as JSON).bytes, to: file)
  }

  /// Most runs write nothing, and have no file.
  private var progress: JSON { (try? JSON(parsing: Files.read(file))) ?? .null }
}
