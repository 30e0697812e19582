import CloudKitModel
import Configuration
import Platform
import Rendering

/// A reply of `Record` or `Follow`, as the record pane shows it.
package struct RecordContent: Sendable, Equatable {
  package struct Field: Sendable, Equatable {
    package enum Value: Sendable, Equatable {
      case text(String)
      /// `field` is the name to follow.
      case reference(title: String, field: String)
    }

    package let name: String
    package let value: Value
  }

  package struct File: Sendable, Equatable {
    package let field: String
    package let label: String
    /// `nil` if it could not be fetched.
    package let path: String?

    /// The field's name with the extension that the agent gave the file.
    package var suggestedName: String {
      let stem = field.filter { $0.isLetter || $0.isNumber }.nonEmpty ?? "file"
      return stem + "." + (path?.split(separator: ".").last ?? "bin")
    }

    /// The agent picks the extension from the file's first bytes, so the sender cannot choose it.
    package var isPicture: Bool {
      [".png", ".jpg", ".gif", ".webp", ".heic"].contains { path?.hasSuffix($0) == true }
    }
  }

  package struct Action: Sendable, Equatable {
    package let name: String
    package let label: String
    package let question: String?
    package let deletes: Bool
    package let textToCopy: String?
  }

  /// Laying out more than this would stall the window.
  package static let textLimit: Int = 8000
  private static let valueLimit = 1000
  private static let fieldLimit = 100
  private static let fileLimit = 20
  /// A text of more bytes than this is taken for prose, and a shorter one for a name or a label.
  private static let proseLength = 60

  package private(set) var title: String
  package private(set) var subtitle: String = ""
  package private(set) var text: RichText = RichText(plain: "")
  /// All of the text, if `text` is only its start.
  package private(set) var wholeText: String?
  package private(set) var warnings: [String] = []
  /// For an edit: each field's old and new value.
  package private(set) var changes: [Field] = []
  package private(set) var fields: [Field] = []
  package private(set) var files: [File] = []
  package private(set) var actions: [Action] = []
  package private(set) var hasHandler: Bool = false
  package private(set) var changeTag: String?

  /// What is known before the agent has answered.
  package init(row: ItemRow?) {
    title = row?.title ?? ""
    text = RichText(plain: row?.text ?? "")
  }

  /// - Parameter isReferred: The reply is of `Follow`, so the record is not the item's own.
  package init(reply: JSON, isReferred: Bool = false) {
    let item = reply["item"]
    let record = Self.record(in: reply["record"])
    let wholeTitle = isReferred ? record.map(Self.title(of:)) : item["title"].string
    title = (wholeTitle ?? "").shortened(to: 300).printableLine
    let time = record?.modified?.time ?? ItemRow(item: item).changedAt
    subtitle =
      [record?.displayType, item["account"].string, time?.local()].compactMap(\.self)
      .joined(separator: " · ").shortened(to: 300).printableLine
    changeTag = record?.changeTag
    hasHandler = reply["hasHandler"].isTrue
    actions = reply["actions"].elements.map(Self.action(in:))
    warnings = Self.warnings(in: reply)

    var values = record?.displayFields ?? []
    let body = isReferred ? "" : item["body"].string ?? ""
    if let record, item["kind"].string == "topic" {
      setText(Message(record).text)
      values = Self.fields(ofMessage: record)
    } else if let index = Self.indexOfMainText(among: values, title: title, body: body) {
      setText(plain: values.remove(at: index).value.readableText)
    } else if body != title {
      setText(plain: body)
    }
    setFields(values, references: reply["references"])
    setFiles(in: values)
    if item["reason"].string == "updated", let record,
      let previous = Self.record(in: reply["previous"])
    {
      changes = Self.changes(from: previous, to: record)
    }
  }

  private typealias NamedValue = (name: String, value: FieldValue)

  private mutating func setText(plain whole: String) {
    let start = whole.shortened(to: Self.textLimit)
    text = RichText(plain: start)
    wholeText = start == whole ? nil : whole
  }

  /// Styled text that is too long loses its styles.
  private mutating func setText(_ styled: RichText) {
    if styled.plain.unicodeScalars.count > Self.textLimit {
      setText(plain: styled.plain)
    } else {
      text = styled
    }
  }

  private mutating func setFields(_ values: [NamedValue], references: JSON) {
    fields = Self.fields(Array(values.prefix(Self.fieldLimit)), references: references)
    if values.count > Self.fieldLimit {
      warnings.append("Only \(Self.fieldLimit) of its \(values.count) fields are shown.")
    }
  }

  private mutating func setFiles(in values: [NamedValue]) {
    let all = values.flatMap { name, value in
      value.assets.map { asset in
        File(
          field: Self.line(name), label: Self.line(FieldValue.asset(asset).readableText),
          path: asset.json["path"].string)
      }
    }
    files = Array(all.prefix(Self.fileLimit))
    if all.count > Self.fileLimit {
      warnings.append("Only \(Self.fileLimit) of its \(all.count) files are shown.")
    }
  }

  private static func action(in json: JSON) -> Action {
    Action(
      name: json["name"].string ?? "", label: line(json["label"].string ?? ""),
      question: json["ask"].string, deletes: json["deletes"].isTrue, textToCopy: json["copy"].string
    )
  }

  /// The agent sends a record as JSON text of its own making, or nothing where it has no copy.
  private static func record(in text: JSON) -> Record? {
    text.string.flatMap { try? JSON(parsing: $0) }.flatMap(Record.init(json:))
  }

  private static func line(_ text: String) -> String { text.shortened(to: 80).printableLine }

  private static func title(of record: Record) -> String {
    let texts = record.displayFields.filter { $0.value.string?.isEmpty == false }
    let named = texts.first { ["title", "name", "displayname"].contains($0.name.lowercased()) }
    return line((named ?? texts.first)?.value.readableText ?? record.name)
  }

  /// The longest field that reads as prose, or else the one that the banner quoted.
  private static func indexOfMainText(among fields: [NamedValue], title: String, body: String)
    -> Int?
  {
    func length(_ index: Int) -> Int { fields[index].value.string?.utf8.count ?? 0 }
    let candidates = fields.indices.filter { length($0) > 0 && fields[$0].value.string != title }
    let prose = candidates.filter { length($0) > proseLength }.max { length($0) < length($1) }
    return prose ?? candidates.first { fields[$0].value.string == body }
  }

  private static func fields(ofMessage record: Record) -> [NamedValue] {
    let shownElsewhere = ["title", "message", "tags", "contentType", "encoding", "actions"]
    let labels = Message(record).labels.joined(separator: ", ")
    return record.displayFields.filter { !shownElsewhere.contains($0.name) }
      + (labels.isEmpty ? [] : [("tags", .string(labels))])
  }

  /// A field that the agent has followed becomes a link. Links that no shown field holds come last.
  private static func fields(_ values: [NamedValue], references: JSON) -> [Field] {
    var unusedTargets = (references.object ?? [:]).compactMapValues(record(in:))
    func reference(_ field: String, to target: Record) -> Field {
      Field(
        name: line(CoreData.plain(field)), value: .reference(title: title(of: target), field: field)
      )
    }
    let own = values.filter(\.value.assets.isEmpty).map { name, value -> Field in
      for field in [name, CoreData.prefixed(name)] {
        if let target = unusedTargets.removeValue(forKey: field) {
          return reference(field, to: target)
        }
      }
      return Field(name: line(name), value: .text(value.readableText.shortened(to: valueLimit)))
    }
    return own + unusedTargets.sorted { $0.key < $1.key }.map(reference)
  }

  private static func changes(from old: Record, to new: Record) -> [Field] {
    func texts(_ record: Record) -> [String: String] {
      Dictionary(record.displayFields.map { ($0.name, $0.value.readableText) }) { $1 }
    }
    func brief(_ text: String?) -> String { text?.nonEmpty?.shortened(to: 200) ?? "nothing" }
    let (before, after) = (texts(old), texts(new))
    return Set(before.keys).union(after.keys).sorted().filter { before[$0] != after[$0] }
      .prefix(fieldLimit)
      .map { Field(name: line($0), value: .text("\(brief(before[$0])) → \(brief(after[$0]))")) }
  }

  private static func warnings(in reply: JSON) -> [String] {
    var warnings: [String] = []
    if reply["gone"].isTrue {
      warnings.append("This record has been deleted. This is its last copy.")
    } else if reply["stale"].isTrue {
      warnings.append("The server could not be reached, so this copy may be out of date.")
    }
    if let problem = reply["problem"].string { warnings.append("A file is missing: \(problem)") }
    return warnings
  }
}
