import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// A record, as its pane shows it.
package struct RecordContent: Sendable, Equatable {
  package struct Field: Sendable, Hashable {
    package let name: String
    /// Its start, if it is long.
    package let text: String
    /// All of it, if `text` is only its start.
    package var wholeText: String?
    /// The field to follow, if it leads to another record.
    package var link: String?
    package var entry: FieldEntry?
    /// It has been edited elsewhere while the record was open.
    package var isChanged: Bool = false
  }

  package struct File: Sendable, Equatable {
    package enum Kind: Sendable {
      case picture, text, audio, other
    }

    package let address: FileAddress
    package let asset: Asset

    /// Such as `door.png, 3 KiB`.
    package var label: String {
      let size = asset.size.map {
        $0 < 1024
          ? localized("{count} byte", plural: "{count} bytes", count: Int($0)) : byteCount($0)
      }
      return [asset.json["name"].string?.shortened(to: 200) ?? localized("File"), size].compactMap(
        \.self
      ).joined(separator: ", ")
    }

    /// The agent picks the extension from the file's first bytes, so the sender cannot choose it.
    package static func kind(at path: String) -> Kind {
      switch path.split(separator: ".").last {
      case "png", "jpg", "gif", "webp", "heic": .picture
      case "txt": .text
      case "m4a", "mp3", "wav", "ogg", "flac", "aac", "caf": .audio
      default: .other
      }
    }
  }

  /// Laying out more than this would stall the window.
  package static let textLimit: Int = 8000
  /// What each field still shows once the earlier ones have used that up.
  private static let leastTextLimit = 300
  /// The editor lays out only what is in view, but a paragraph always whole.
  private static let editorLimit = 100_000
  private static let fileLimit = 20
  /// These come first, after the field that says what the record is about.
  private static let proseNames = [
    "message", "body", "text", "description", "content", "comment", "comments", "note", "notes",
  ]

  package private(set) var title: String
  package private(set) var subtitle: String = ""
  package private(set) var changedAt: Timestamp?
  /// A message's text, or what a banner said where there is no record.
  package private(set) var text: RichText?
  package private(set) var wholeText: String?
  package var warnings: [String] = []
  package private(set) var changes: [Difference] = []
  package private(set) var fields: [Field] = []
  package private(set) var files: [File] = []
  /// The record's name, creator and creation time.
  package private(set) var facts: [Field] = []

  /// What is known before the agent has answered.
  init(title: String) { self.title = title }

  /// - Parameters:
  ///   - title: That of the row, if there is one.
  ///   - earlier: The version with which to compare, if the record has changed while it was open.
  package init(
    _ reply: RecordReply, title: String? = nil, following path: [String] = [],
    isEditable: Bool = true, since earlier: Record? = nil
  ) {
    let item = reply.item
    let record = reply.record
    self.title = (title ?? ListRow(item).title).shortened(to: 300).printableLine
    let happening = item.about == nil || !path.isEmpty ? record?.displayType : item.localizedTitle
    subtitle =
      [
        item.isMessage ? item.subscription : happening, item.account,
      ]
      .compactMap { $0?.nonEmpty }.joined(separator: " · ").shortened(to: 300).printableLine
    changedAt = record?.modified?.time ?? item.changedAt
    guard let record, !record.fields.isEmpty else {
      if item.body != self.title {
        setText(RichText(plain: item.body.drawable(upTo: Self.textLimit)))
      }
      return
    }
    var values = Self.ordered(record)
    if item.isMessage {
      setText(Message(record).text)
      values = Self.fields(ofMessage: record)
    } else {
      facts = Self.facts(about: record)
    }
    let previous = earlier ?? (item.reason == .updated && path.isEmpty ? reply.previous : nil)
    changes = previous.map { Self.changes(from: $0, to: record) } ?? []
    if previous == nil, item.reason == .updated, path.isEmpty, !item.isMessage {
      warnings.append(localized("ckbell has no earlier version, so it cannot show what changed."))
    }
    var room = Self.textLimit
    fields = values.filter(\.value.assets.isEmpty).map { name, value in
      var field = Self.field(
        name, value, limit: max(room, Self.leastTextLimit),
        target: reply.references[name] ?? reply.references[CoreData.prefixed(name)])
      let fitsEditor = field.wholeText.map { $0.drawable(upTo: Self.editorLimit) == $0 } ?? true
      field.entry =
        isEditable && !item.isMessage && field.link == nil && fitsEditor
        ? FieldEntry(field: name, holding: value) : nil
      room -= field.text.count
      field.isChanged = earlier != nil && changes.contains { $0.field == name }
      return field
    }
    let all = values.flatMap { name, value in
      value.assets.enumerated().map {
        File(address: FileAddress(id: item.id, following: path, field: name, index: $0), asset: $1)
      }
    }
    files = Array(all.prefix(Self.fileLimit))
    if all.count > Self.fileLimit {
      warnings.append(
        localized(
          "Only {shown} of its {all} files are shown.",
          ["shown": "\(Self.fileLimit)", "all": "\(all.count)"]))
    }
  }

  private typealias NamedValue = (name: String, value: FieldValue)

  /// Styled text that is too long loses its styles.
  private mutating func setText(_ styled: RichText) {
    let whole = styled.plain
    guard !whole.isEmpty else { return }
    let start = whole.drawable(upTo: Self.textLimit)
    (text, wholeText) = start == whole ? (styled, nil) : (RichText(plain: start), whole)
  }

  /// No length decides the order, so that a field keeps its place when it is edited.
  private static func ordered(_ record: Record) -> [NamedValue] {
    let headline = Headline.field(of: record)
    func rank(_ field: NamedValue) -> Int {
      field.name == headline
        ? 0 : proseNames.contains(field.name.lowercased()) ? 1 : field.value.string == nil ? 3 : 2
    }
    return record.displayFields.grouped(by: rank).sorted { $0.key < $1.key }.flatMap(\.members)
  }

  private static func field(_ name: String, _ value: FieldValue, limit: Int, target: Record?)
    -> Field
  {
    if let target { return Field(name: name, text: title(of: target), link: name) }
    let whole = value.readableText
    let start = whole.drawable(upTo: limit)
    return Field(name: name, text: start, wholeText: start == whole ? nil : whole)
  }

  package static func title(of record: Record) -> String {
    (Headline.line(about: record) ?? record.name).shortened(to: 80).printableLine
  }

  private static func fields(ofMessage record: Record) -> [NamedValue] {
    let shownElsewhere = ["title", "message", "tags", "contentType", "encoding", "actions"]
    let labels = Message(record).labels.joined(separator: ", ")
    return record.displayFields.filter { !shownElsewhere.contains($0.name) }
      + (labels.isEmpty ? [] : [("tags", .string(labels))])
  }

  private static func facts(about record: Record) -> [Field] {
    let facts = [
      (localized("Record Name"), record.name),
      (localized("Created"), record.created?.time.dateAndTime),
      (localized("Creator"), record.created?.user),
    ]
    return facts.compactMap { name, text in
      text.map { Field(name: name, text: $0.shortened(to: 300)) }
    }
  }

  static func changes(from old: Record, to new: Record) -> [Difference] {
    new.displayedChanges(since: old).prefix(100).compactMap { change in
      let before = change.old?.readableText ?? ""
      let after = change.new?.readableText ?? ""
      return before == after ? nil : Difference(field: change.name, from: before, to: after)
    }
  }
}

extension RecordContent.Field {
  /// One that the user is typing, and the record does not have yet.
  package init(adding name: String) { self.init(name: name, text: "", entry: .text) }
}

extension String {
  /// The time to draw a letter grows with the square of its accents, so the text ends at one with a hundred.
  fileprivate func drawable(upTo limit: Int) -> String {
    let start = shortened(to: limit)
    guard let letter = start.firstIndex(where: { $0.unicodeScalars.count > 100 }) else {
      return start
    }
    return start[..<letter] + "…"
  }
}
