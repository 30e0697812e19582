import CloudKitModel
import Configuration
import Inbox
import Platform
import Rendering
import Vocabulary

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
  private var json: JSON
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
      "attachment": attachment.map(FieldValue.asset), "icon": icon.map(FieldValue.asset),
      "contentType": json["content_type"].string.map(FieldValue.string),
      "encoding": json["encoding"].string?.nonEmpty.map(FieldValue.string),
      "actions": json["actions"].array.map { .string($0.json.serialized) },
    ]
    var record = Record(
      name: address.name, type: messageRecordType, fields: fields.compactMapValues(\.self))
    record.otherMembers[Message.rawMember] =
      json.object?.filter { $0.key != "title" && $0.key != "message" }.json
    record.changeTag = id
    record.zone = address.zone
    record.modified = Record.Stamp(time: time)
    return record
  }

  /// Where the text is, if it was so long that the server made a file of it.
  var longText: WebAddress? { json["attachment"] == .null ? nil : record.unreadText }

  mutating func setText(_ text: String) { json["message"] = .string(text) }

  /// Nothing in a message may run a command, so other actions get no button.
  package var alert: Alert {
    var hints = DisplayHints()
    hints.urgency =
      switch priority {
      case ...2: .low
      case 5: .critical
      default: .normal
      }
    hints.isQuiet = priority <= 2
    hints.hasAttachment = attachment?.downloadURL != nil
    hints.link = json["click"].string.flatMap(RichText.safeLink)
    hints.buttons = json["actions"].elements.compactMap(DisplayHints.Button.init(ntfyAction:))
      .prefix(3)
      .map(\.self)
    let isPicture =
      hints.hasAttachment && json["attachment"]["type"].string?.hasPrefix("image/") == true
    if isPicture {
      hints.picture = "attachment"
    } else if icon?.downloadURL != nil {
      hints.picture = "icon"
    }
    let message = Message(record)
    return Alert(
      title: message.title, body: json["message"].string.map { _ in message.text.plain },
      hints: hints)
  }

  private var priority: Int64 {
    json["priority"].integer.flatMap { (1...5).contains($0) ? $0 : nil } ?? 3
  }

  /// A file on the account's own server is downloaded. Any other is only linked, since a stranger
  /// chose its address.
  private var attachment: Asset? {
    let sent = json["attachment"]
    guard let url = sent["url"].string.flatMap({ WebAddress($0) }) else { return nil }
    return Asset(json: [
      "name": sent["name"], "type": sent["type"], "size": sent["size"], "url": url.text,
      "expires": sent["expires"], "downloadURL": ownFile(at: url)?.text, "fileChecksum": id,
    ])
  }

  /// Where the account's server has the file at `url`. A server gives its uploads addresses under its
  /// `base-url`, which may be another of its names, and calls each after its message, as no sender can.
  private func ownFile(at url: WebAddress) -> WebAddress? {
    if url.origin == server.origin, url.segments.dropLast() == server.segments + ["file"] {
      return url
    }
    guard let name = url.segments.last, url.segments.dropLast().last == "file", !id.isEmpty,
      name.prefix(while: { $0 != "." }) == id, !name.contains("/")
    else { return nil }
    return server.appending("/file/" + name.percentEncoded)
  }

  /// An icon is fetched with no click, and a mere GET can make ntfy publish. So it must be on the
  /// account's own server, and be named as a picture, which none of ntfy's routes is.
  private var icon: Asset? {
    guard let url = json["icon"].string.flatMap({ WebAddress($0) }) else { return nil }
    let isPicture =
      url.query == nil
      && [".png", ".jpg", ".jpeg", ".gif", ".webp"].contains(where: url.path.lowercased().hasSuffix)
    return Asset(json: [
      "name": "Icon", "url": url.text,
      "downloadURL": url.origin == server.origin && isPicture ? url.text : nil,
    ])
  }
}
