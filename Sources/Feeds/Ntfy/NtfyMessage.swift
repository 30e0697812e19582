import CloudKitModel
import Configuration
import Inbox
import Platform

/// One line of an ntfy stream.
package struct NtfyMessage: Sendable {
  package enum Event: String, Sendable {
    case open, keepalive, message
    case clear = "message_clear"
    case delete = "message_delete"
    case other
  }

  package let event: Event
  package let id: String
  package let topic: String
  package let time: Timestamp
  private let json: JSON
  private let server: WebAddress

  package init?(json: JSON, server: WebAddress) {
    guard let name = json["event"].string, let seconds = json["time"].integer else { return nil }
    event = Event(rawValue: name) ?? .other
    id = json["id"].string ?? ""
    topic = json["topic"].string ?? ""
    time = Timestamp(milliseconds: 0) + .seconds(seconds)
    self.json = json
    self.server = server
  }

  /// Whether this says something about a record, and not about the stream.
  var isChange: Bool { [.message, .clear, .delete].contains(event) && !id.isEmpty }

  /// Messages that share a sequence id are states of one record.
  package var address: RecordAddress {
    RecordAddress(
      database: .public, zone: ZoneID(name: topic), name: json["sequence_id"].string?.nonEmpty ?? id
    )
  }

  package var record: Record {
    let fields: [String: FieldValue?] = [
      "title": json["title"].string.map(FieldValue.string),
      "message": .string(json["message"].string ?? ""),
      "priority": .int64(priority),
      "tags": .list(.string, json["tags"].elements.compactMap(\.string).map(FieldValue.string)),
      "click": json["click"].string.map(FieldValue.string),
      "attachment": attachment.map(FieldValue.asset),
    ]
    var record = Record(
      name: address.name, type: "Message", fields: fields.compactMapValues(\.self))
    record.changeTag = id
    record.zone = address.zone
    record.modified = Record.Stamp(time: time)
    return record
  }

  /// Only `view` actions become buttons: nothing in a message may run a command.
  package var alert: Alert {
    var traits = Traits()
    traits.urgency = priority <= 2 ? .low : priority >= 5 ? .critical : .normal
    traits.isQuiet = priority <= 2
    traits.hasAttachment = attachment?.downloadURL != nil
    traits.link = Self.safeLink(json["click"])
    traits.buttons = json["actions"].elements.filter { $0["action"].string == "view" }.prefix(3)
      .compactMap { action in
        Self.safeLink(action["url"]).map {
          Traits.Button(label: (action["label"].string ?? "View").shortened(to: 40), url: $0)
        }
      }
    return Alert(
      title: json["title"].string?.nonEmpty ?? topic, body: json["message"].string, traits: traits)
  }

  private var priority: Int64 {
    json["priority"].integer.flatMap { (1...5).contains($0) ? $0 : nil } ?? 3
  }

  /// A file on the account's own server is downloaded. Any other is only linked, since a stranger
  /// chose its address.
  private var attachment: Asset? {
    let sent = json["attachment"]
    guard let url = sent["url"].string.flatMap({ WebAddress($0) }) else { return nil }
    let isOwn = url.origin == server.origin && url.segments.dropLast() == server.segments + ["file"]
    return Asset(json: [
      "name": sent["name"], "type": sent["type"], "size": sent["size"], "url": url.text,
      "expires": sent["expires"], "downloadURL": isOwn ? url.text : nil, "fileChecksum": id,
    ])
  }

  private static func safeLink(_ json: JSON) -> String? {
    guard let text = json.string?.trimmed, text.utf8.count <= 8192, text == text.printableLine
    else { return nil }
    if text.lowercased().hasPrefix("mailto:") {
      // Some mail programs attach any local file that a link names, and decode it leniently.
      let decoded = WebAddress.decoded(text)
      let isMalformed = decoded == text && text.utf8.contains(UInt8(ascii: "%"))
      return isMalformed || decoded.lowercased().contains("attach") ? nil : text
    }
    return WebAddress(text) == nil ? nil : text
  }
}
