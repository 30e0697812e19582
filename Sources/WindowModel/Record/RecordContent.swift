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
    package var isFlag: Bool = false
    /// It has been edited elsewhere while the record was open.
    package var isChanged: Bool = false

    package var label: String { isFlag ? name.flagLabel : name.fieldLabel }
  }

  package struct File: Sendable, Equatable {
    package enum Kind: Sendable {
      case picture, text, audio, other
    }

    package let address: FileAddress
    package let asset: Asset

    /// What matters in a log is its end.
    package var isLog: Bool {
      address.field.fieldLabel.split(separator: " ").contains { ["Log", "Logs"].contains($0) }
        || asset.json["name"].string?.hasSuffix(".log") == true
    }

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

  package private(set) var title: String
  package private(set) var subtitle: String = ""
  package private(set) var changedAt: Timestamp?
  /// A message's text, or what a banner said where there is no record.
  package private(set) var text: RichText?
  package private(set) var wholeText: String?
  package var warnings: [String] = []
  package private(set) var changes: [Difference] = []
  /// The field that the title is, if it is one.
  package private(set) var titleField: Field?
  package private(set) var texts: [Field] = []
  package private(set) var values: [Field] = []
  /// Ids, sort keys, secrets and whatever else is for the app.
  package private(set) var details: [Field] = []
  /// The names of the fields that its type has, and that could be filled in.
  package private(set) var emptyFields: [String] = []
  package private(set) var files: [File] = []
  /// The record's name, creator and creation time.
  package private(set) var facts: [Field] = []

  /// What is known before the agent has answered.
  init(title: String) { self.title = title }

  /// Every field that is shown, in reading order.
  package var fields: [Field] { [titleField].compactMap(\.self) + texts + values + details }

  /// - Parameters:
  ///   - reply: What the agent has told of the record.
  ///   - title: That of the row, if there is one.
  ///   - isAway: The record has been reached from another.
  ///   - earlier: The version with which to compare, if the record has changed while it was open.
  package init(
    _ reply: RecordReply, title: String? = nil, isAway: Bool = false, since earlier: Record? = nil
  ) {
    let item = reply.item
    let record = reply.record
    self.title = (title ?? ListRow(item).title).shortened(to: 300).printableLine
    let happening = item.about == nil || isAway ? record?.displayType : item.localizedTitle
    subtitle =
      [
        reply.name(of: record?.modified?.user), item.isMessage ? item.subscription : happening,
        item.account,
      ]
      .compactMap { $0?.nonEmpty }.joined(separator: " · ").shortened(to: 300).printableLine
    changedAt = record?.modified?.time ?? item.changedAt
    // A push names its record without a version, and may carry none of its fields.
    guard let record, !record.fields.isEmpty || record.changeTag != nil else {
      if item.body != self.title {
        setText(RichText(plain: item.body.drawable(upTo: Self.textLimit)))
      }
      return
    }
    let layout = RecordLayout(record, typeFields: reply.typeFields)
    let previous = earlier ?? (item.reason == .updated && !isAway ? reply.previous : nil)
    changes = previous.map { Self.changes(from: $0, to: record) } ?? []
    if previous == nil, item.reason == .updated, !isAway, !item.isMessage {
      warnings.append(localized("ckbell has no earlier version, so it cannot show what changed."))
    }
    if !reply.withheldButtons.isEmpty {
      warnings.append(
        localized(
          "The subscription’s message-actions leaves out these buttons: {labels}",
          ["labels": reply.withheldButtons.joined(separator: ", ").shortened(to: 200).printableLine]
        ))
    }
    var shower = FieldShower(reply: reply, changed: earlier == nil ? [] : Set(changes.map(\.field)))
    if item.isMessage {
      setText(Message(record).text)
      values = Self.fields(ofMessage: record).compactMap { shower.field($0.name, $0.value) }
    } else {
      facts = Self.facts(about: record, in: reply)
      titleField = layout.titleField.flatMap { shower.field($0.name, $0.value) }
      // A title that does not say all of its field leaves that to be read below.
      if let field = titleField, field.text != self.title {
        texts = [field]
        titleField = nil
      }
      texts += layout.texts.compactMap { shower.field($0.name, $0.value) }
      values = layout.values.compactMap { shower.field($0.name, $0.value) }
      let folded = layout.details.compactMap { shower.field($0.name, $0.value) }
      // A key that has turned out to name a record is worth reading.
      values += folded.filter { $0.link != nil }
      details = folded.filter { $0.link == nil }
      emptyFields = reply.isGone ? [] : layout.emptyFields.map(\.name)
    }
    let all = record.displayFields.flatMap { name, value in
      value.assets.enumerated().map {
        File(
          address: FileAddress(id: reply.id ?? item.id, following: [], field: name, index: $0),
          asset: $1)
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

  /// Words one record's fields, which share the room for text.
  private struct FieldShower {
    let reply: RecordReply
    let changed: Set<String>
    var room: Int = RecordContent.textLimit

    /// `nil` for a file.
    mutating func field(_ name: String, _ value: FieldValue?) -> Field? {
      guard let value, value.assets.isEmpty else { return nil }
      let isChanged = changed.contains(name)
      if let target = reply.references[name] ?? reply.references[CoreData.prefixed(name)] {
        let entry = reply.isGone ? nil : FieldEntry(field: name, holding: value)
        return Field(
          name: name, text: title(of: target), link: name, entry: entry, isChanged: isChanged)
      }
      let whole = value.readableText
      let start = whole.drawable(upTo: max(room, leastTextLimit))
      room -= start.count
      let fitsEditor = start == whole || whole.drawable(upTo: editorLimit) == whole
      let isEditable = !reply.isGone && !reply.item.isMessage && fitsEditor
      return Field(
        name: name, text: start, wholeText: start == whole ? nil : whole,
        entry: isEditable ? FieldEntry(field: name, holding: value) : nil,
        isFlag: FieldEntry(field: name, holding: value) == .flag, isChanged: isChanged)
    }
  }

  package static func title(of record: Record) -> String {
    (RecordLayout(record).title ?? record.name).shortened(to: 120).printableLine
  }

  private static func fields(ofMessage record: Record) -> [NamedValue] {
    let shownElsewhere = ["title", "message", "tags", "contentType", "encoding", "actions"]
    let labels = Message(record).labels.joined(separator: ", ")
    return record.displayFields.filter { !shownElsewhere.contains($0.name) }
      + (labels.isEmpty ? [] : [("tags", .string(labels))])
  }

  private static func facts(about record: Record, in reply: RecordReply) -> [Field] {
    let facts = [
      (localized("Record Name"), record.name),
      (localized("Created"), record.created?.time.dateAndTime),
      (localized("Creator"), reply.name(of: record.created?.user) ?? record.created?.user),
    ]
    return facts.compactMap { name, text in
      text.map { Field(name: name, text: $0.shortened(to: 300)) }
    }
  }

  static func changes(from old: Record, to new: Record) -> [Difference] {
    new.displayedChanges(since: old).prefix(100).compactMap { change in
      if [change.old, change.new].contains(where: { $0?.holdsSecret(named: change.name) == true }) {
        return Difference(field: change.name, from: "", to: localized("Changed"))
      }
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
