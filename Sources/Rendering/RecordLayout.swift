import CloudKitModel

/// What a record looks like: which of its fields is the title, the text, a short value, a file or a detail.
///
/// The window's pane and rows, the record page and default banners all go by this.
package struct RecordLayout: Sendable {
  package struct Field: Sendable {
    package let name: String
    /// `nil` for a field that the type has, and the record lacks.
    package let value: FieldValue?

    package var label: String { name.fieldLabel }
  }

  /// A longer text gets a paragraph of its own.
  private static let shortLength = 40

  /// As a default banner has it; `nil` if no field says anything.
  package let title: String?
  /// The field that holds the title, if one does.
  package private(set) var titleField: Field?
  package private(set) var texts: [Field] = []
  package private(set) var values: [Field] = []
  package private(set) var files: [Field] = []
  /// Ids, sort keys, secrets and whatever else is for the app.
  package private(set) var details: [Field] = []
  package private(set) var emptyFields: [Field] = []
  /// What a row says under the title.
  package let secondLine: String

  /// - Parameter typeFields: The names of all the fields that records of its type are known to have.
  package init(_ record: Record, typeFields: [String] = []) {
    let ranked = Headline.rankedFields(of: record)
    title = Headline.text(among: ranked)?.oneLine(limit: 200)
    let titled = ranked.first.flatMap { $0.role <= .text ? $0 : nil }
    let rest = titled == nil ? ranked.filter { $0.role == .flag } : Array(ranked.dropFirst())
    secondLine = Self.line(about: rest.compactMap { $0.without(firstLine: titled?.text) })
    // No length decides the order, so that a field keeps its place when it is edited.
    for entry in ranked.filter({ !$0.isNested }).sorted(by: {
      ($0.role, $0.name.lowercased()) < ($1.role, $1.name.lowercased())
    }) {
      let field = Field(name: entry.name, value: entry.value)
      if entry.name == titled?.name, titled?.isNested == false {
        titleField = field
      } else {
        self[keyPath: Self.part(for: entry)].append(field)
      }
    }
    let present = Set(ranked.filter { !$0.isNested }.map(\.name))
    emptyFields += typeFields.filter { !present.contains($0) }.map { Field(name: $0, value: nil) }
  }

  /// Whether a text field of this name says what its record is about.
  package static func isTitle(_ name: String) -> Bool { rank(ofTextNamed: name) < 200 }

  /// Whether one holds its record's main text.
  package static func isProse(_ name: String) -> Bool {
    (200..<400).contains(rank(ofTextNamed: name))
  }

  private static func rank(ofTextNamed name: String) -> Int {
    if case .namedText(let rank) = FieldRole(name: name, value: .string("Some words")) {
      rank
    } else {
      .max
    }
  }

  private static func part(for field: Headline.Field) -> WritableKeyPath<RecordLayout, [Field]> {
    switch field.role {
    case .namedText: return \.texts
    case .text, .label:
      let start = field.value.string?.prefix(shortLength + 1) ?? ""
      return start.count > shortLength || start.contains(where: \.isNewline) ? \.texts : \.values
    case .measure, .date, .flag: return \.values
    case .file: return \.files
    case .machinery:
      if field.value.heldObject != nil {
        return field.value.holdsSecret(named: field.name) ? \.details : \.texts
      }
      return field.value.members.first?.reference == nil ? \.details : \.values
    case .secret: return \.details
    case .empty: return \.emptyFields
    }
  }

  /// A flag that is set shows as a tick.
  private static func line(about fields: [Headline.Field]) -> String {
    let ticks = fields.filter { $0.role == .flag && $0.value == .int64(1) }.map(\.name.tickedLabel)
    let words: [String]
    if let text = fields.first, text.role <= .text {
      words = [
        FieldValue.string(text.value.plainText.shortened(to: 2000)).readableText.oneLine(limit: 200)
      ]
    } else {
      words = fields.filter { $0.role <= .measure }.prefix(3).map {
        "\($0.name.fieldLabel) \($0.text.oneLine(limit: 40))"
      }
    }
    return (ticks.prefix(2) + words).joined(separator: " · ")
  }
}

extension Headline.Field {
  /// Many apps make the title of a text's first line. `nil` if that is all it has.
  fileprivate func without(firstLine title: String?) -> Headline.Field? {
    guard role <= .text, let title, let start = value.string?.shortened(to: 2000).trimmed else {
      return self
    }
    let line = start.prefix { !$0.isNewline }
    guard [title.lowercased(), title.lowercased() + "."].contains(line.trimmed.lowercased()) else {
      return self
    }
    return start.dropFirst(line.count).trimmed.nonEmpty.map {
      Headline.Field(name: name, value: .string($0), role: role, isNested: isNested)
    }
  }
}

extension String {
  /// A field's name for people: `appVersion` and `app_version` read "App Version".
  package var fieldLabel: String {
    var words: [String] = []
    var previous: Character = "_"
    for character in self {
      defer { previous = character }
      guard character != "_" else { continue }
      if previous == "_" || character.isUppercase && !previous.isUppercase
        || character.isNumber && previous.isLowercase
      {
        words.append(character.uppercased())
      } else {
        words[words.count - 1].append(character)
      }
    }
    return words.joined(separator: " ").nonEmpty ?? self
  }

  /// The same without the `is` of a flag.
  package var flagLabel: String { fieldLabel.after(prefix: "Is ") ?? fieldLabel }

  /// That of a flag which is set.
  package var tickedLabel: String { "✓ " + flagLabel }
}
