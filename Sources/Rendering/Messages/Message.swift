import CloudKitModel
import Platform

/// An ntfy message's record, read as its sender meant it.
package struct Message {

  /// The member of the record that keeps the rest of the message as it was sent.
  package static let rawMember: String = "ntfy"

  private let record: Record

  package init(_ record: Record) { self.record = record }

  /// The emoji that tags stand for go before the title, or else before the text.
  package var title: String? {
    record.fields["title"]?.readableText.trimmed.nonEmpty.map { emojiPrefix + $0 }
  }

  package var text: RichText {
    var text = record.fields["message"]?.string ?? ""
    if record.fields["encoding"]?.string == "base64", let bytes = [UInt8](base64: text) {
      text = String(validating: bytes, as: UTF8.self) ?? "Binary data, \(byteCount(bytes.count))"
    }
    text = text.withoutTerminalCodes
    var result =
      record.fields["contentType"]?.string == "text/markdown"
      ? RichText(markdown: text) : RichText(plain: text)
    if title == nil, let prefix = emojiPrefix.nonEmpty { result.prepend(prefix) }
    return result
  }

  /// The tags that are no emoji.
  package var labels: [String] { tags.filter { Emoji.named($0) == nil } }

  /// What is shown beside the title and the text.
  package var details: [(name: String, value: FieldValue)] {
    let tags = labels.nonEmpty.map {
      [(name: "tags", value: FieldValue.list(.string, $0.map(FieldValue.string)))]
    }
    return (tags ?? [])
      + record.displayFields.filter { ["priority", "click", "attachment"].contains($0.name) }
  }

  /// The variables that ntfy's own client sets for a command.
  package var environment: [String: String] {
    var raw = record.otherMembers[Self.rawMember] ?? [:]
    for name in ["title", "message"] { raw[name] = record.fields[name]?.bareValue ?? .null }
    let values: [([String], String?)] = [
      (["NTFY_ID", "id"], record.changeTag),
      (["NTFY_TIME", "time"], record.modified.map { "\($0.time.milliseconds / 1000)" }),
      (["NTFY_TOPIC", "topic"], record.zone?.name),
      (["NTFY_MESSAGE", "message", "m"], raw["message"].string),
      (["NTFY_TITLE", "title", "t"], raw["title"].string),
      (["NTFY_PRIORITY", "priority", "prio", "p"], record.fields["priority"]?.plainText),
      (["NTFY_TAGS", "tags", "tag", "ta"], tags.joined(separator: ",")),
      (["NTFY_RAW", "raw"], raw.serialized),
    ]
    // Linux refuses to start a program with a variable of 128 KiB.
    return Dictionary(
      uniqueKeysWithValues: values.flatMap { names, value in
        names.map { ($0, (value ?? "").shortened(to: 30_000)) }
      })
  }

  private var tags: [String] { record.fields["tags"]?.members.compactMap(\.string) ?? [] }

  private var emojiPrefix: String {
    tags.compactMap(Emoji.named).prefix(8).joined().nonEmpty.map { $0 + " " } ?? ""
  }

}
