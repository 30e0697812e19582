import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

/// A file from `--har` that is put into `Tests/Fixtures` becomes a case of this test.
struct RecordedTrafficTests {
  static let folder = repository + "/Tests/Fixtures/"

  @Test(arguments: Files.names(in: folder).filter { $0.hasSuffix(".har") })
  func eachReplyOfARecordingDecodes(name: String) throws {
    let entries = try JSON(parsing: Files.read(Self.folder + name, atMost: 16 << 20))["log"][
      "entries"
    ].elements
    var decoded = 0
    for (index, entry) in entries.enumerated() {
      guard let text = entry["response"]["content"]["text"].string,
        let call = entry["_call"].string,
        call == "courier" || call.contains("/") && !call.hasPrefix("v1/")
      else { continue }
      let reply = try json(text)
      #expect(try Self.decodes(reply, of: call), "entry \(index), \(call)")
      decoded += 1
    }
    #expect(decoded > 0)
  }

  @Test(arguments: [
    ("records/lookup", #"{"records":[{"name":"a"}]}"#),
    (
      "records/query",
      #"{"records":[{"recordName":"a","fields":{"n":{"value":"x","type":"INT64"}}}]}"#
    ),
    ("changes/zone", #"{"zones":[{"records":[]}]}"#), ("courier", #"{"ck":{"new":{}}}"#),
    ("tokens/create", "{}"),
  ])
  func aReplyOfAnotherShapeDoesNot(call: String, reply: String) throws {
    #expect(try !Self.decodes(json(reply), of: call))
  }

  private static func decodes(_ reply: JSON, of call: String) throws -> Bool {
    func each(_ key: String, of json: JSON, _ holds: (JSON) -> Bool) -> Bool {
      json[key].array?.allSatisfy { CloudKitError(json: $0) != nil || holds($0) } ?? false
    }
    func isChange(_ json: JSON) -> Bool {
      guard case .saved(let record) = RecordChange(json: json) else {
        return RecordChange(json: json) != nil
      }
      return record.fields.values.allSatisfy { if case .unrecognized = $0 { false } else { true } }
    }
    if CloudKitError(json: reply) != nil { return true }
    switch call {
    case "records/lookup", "records/query", "records/modify":
      return each("records", of: reply, isChange)
    case "changes/zone":
      return each("zones", of: reply) {
        $0["syncToken"].string != nil && each("records", of: $0, isChange)
      }
    case "changes/database", "zones/list", "zones/lookup", "zones/modify":
      return each("zones", of: reply) { ZoneID(json: $0["zoneID"]) != nil }
    case "subscriptions/list", "subscriptions/lookup", "subscriptions/modify":
      return each("subscriptions", of: reply) {
        $0["deleted"].isTrue || Subscription(json: $0) != nil
      }
    case "users/caller", "users/current":
      return (reply["users"].elements.first ?? reply)["userRecordName"].string != nil
    case "tokens/create": return DeviceToken(json: reply) != nil
    case "tokens/register": return reply.object != nil
    case "assets/upload": return each("tokens", of: reply) { $0["url"].string != nil }
    case "courier":
      return try reply.object?.isEmpty == true
        || PushNotification(dictionary: reply).kind != .unknown
    default: return false
    }
  }
}
