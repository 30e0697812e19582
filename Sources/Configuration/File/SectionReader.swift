import CloudKitModel
import Platform

/// Reads one section's values by type, and names the place of whatever is wrong.
struct SectionReader {
  let section: INIDocument.Section
  private let kind: SectionKind
  private let file: String

  /// Refuses any key that the table does not have for this kind of section.
  init(_ section: INIDocument.Section, of kind: SectionKind, in document: INIDocument)
    throws(ConfigurationError)
  {
    self.section = section
    self.kind = kind
    file = document.path
    guard let unknown = section.entries.map(\.key).first(where: { kind.key(named: $0) == nil })
    else { return }
    throw mistake(unknown, "There is no such key here." + advice(onUnknownKey: unknown))
  }

  /// The directory against which relative paths are resolved.
  var directory: String { Files.parent(of: Files.absolute(file)) }

  func mistake(_ key: String, _ message: String) -> ConfigurationError {
    ConfigurationError(
      file: file, line: entry(key)?.line ?? section.line, place: "\(section.title) \(key)",
      key: key, message)
  }

  func has(_ key: String) -> Bool {
    assert(kind.key(named: key) != nil, "the table of keys lacks \(key)")
    guard let entry = entry(key) else { return false }
    return !entry.value.unquoted.isEmpty
  }

  func refuse(_ keys: [String], because reason: String) throws(ConfigurationError) {
    if let key = keys.first(where: has) { throw mistake(key, "\(reason) Remove this key.") }
  }

  func refuseKeys(notFor service: AccountSettings.ServiceName) throws(ConfigurationError) {
    let foreign = kind.keys.filter { $0.service != nil && $0.service != service }
    let reason =
      service == .ntfy
      ? "It is for CloudKit, and an ntfy account has no use for it."
      : "It is for accounts with type = ntfy."
    try refuse(foreign.map(\.name), because: reason)
  }

  func require<Value>(_ key: String, _ value: Value?, example: String) throws(ConfigurationError)
    -> Value
  {
    guard let value else { throw mistake(key, "This key is required. Add: \(key) = \(example)") }
    return value
  }

  /// The parsed value; `nil` when the key is absent or empty.
  func value<Value>(_ key: String, keepingQuotes: Bool = false, _ parse: (String) throws -> Value)
    throws(ConfigurationError) -> Value?
  {
    guard has(key), let text = entry(key)?.value else { return nil }
    do {
      return try parse(keepingQuotes ? text : text.unquoted)
    } catch {
      var mistake = mistake(key, "\(error)" + (text.endsInComment ? " " + commentAdvice : ""))
      mistake.isContained =
        error is ScriptRefusal || error is WriteRefusal
        || (error as? PredicateError)?.isImpossibleDistance == true
      throw mistake
    }
  }

  func text(_ key: String) throws(ConfigurationError) -> String? { try value(key) { $0 } }

  /// A name or a path. An unquoted ` #` or ` ;` in it is refused, since it is probably a comment.
  func name(_ key: String) throws(ConfigurationError) -> String? {
    try value(key) { text in
      let isQuoted = entry(key)?.value != text
      guard isQuoted || !text.endsInComment else {
        throw ValueError("Put the value in quotes if all of it is meant.")
      }
      return text
    }
  }

  /// One word. A refusal does not repeat it, since it may be a token.
  func word(_ key: String) throws(ConfigurationError) -> String? {
    try value(key) { text in
      guard text.allSatisfy({ $0.isASCII && !$0.isWhitespace && $0 != "\"" }),
        text == text.printable
      else {
        throw ValueError("This is one word in ASCII, without spaces. Copy it again.")
      }
      return text
    }
  }

  /// - Parameter names: Of the sections that the list may name.
  func list(_ key: String, among names: [String] = []) throws(ConfigurationError) -> [String] {
    guard let text = try name(key) else { return [] }
    return kind.key(named: key)?.kind == .sectionNames
      ? text.listedNames(among: names) : text.wordsOfList
  }

  func path(_ key: String) throws(ConfigurationError) -> String? {
    try name(key).map { Files.absolute($0, in: directory) }
  }

  func flag(_ key: String) throws(ConfigurationError) -> Bool? {
    try value(key) { text in
      if ["true", "yes", "on", "1"].contains(text.lowercased()) { return true }
      if ["false", "no", "off", "0"].contains(text.lowercased()) { return false }
      throw ValueError("'\(text)' is neither true nor false. Write one of those.")
    }
  }

  func duration(_ key: String) throws(ConfigurationError) -> Duration? {
    try value(key) { text in
      guard let duration = Duration(parsing: text), duration >= .milliseconds(100) else {
        throw ValueError(
          "'\(text)' is not a duration of 100ms or more. Write one such as 30s, 5m, 2h or 30d.")
      }
      return duration
    }
  }

  func choice<Choice: CaseIterable & RawRepresentable<String>>(_ key: String)
    throws(ConfigurationError) -> Choice?
  {
    try value(key, Choice.init(keyword:))
  }

  private func advice(onUnknownKey name: String) -> String {
    if let home = SectionKind.allCases.first(where: { $0.key(named: name) != nil }) {
      return " It belongs under \(home.heading)."
    }
    return name.suggestion(among: kind.keys.map(\.name)) ?? " See man 5 ckbell."
  }

  private func entry(_ key: String) -> INIDocument.Entry? {
    section.entries.first { $0.key == key }
  }

}
