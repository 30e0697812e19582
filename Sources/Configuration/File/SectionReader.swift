import CloudKitModel
import Platform

/// Reads one section's values by type, and names the place of whatever is wrong.
struct SectionReader {
  let section: INIDocument.Section
  private let file: String

  /// Refuses any key that is not among `keys`.
  init(_ section: INIDocument.Section, in document: INIDocument, keys: [String])
    throws(ConfigurationError)
  {
    self.section = section
    file = document.path
    guard let unknown = section.entries.first(where: { !keys.contains($0.key) })?.key else {
      return
    }
    let homes = [
      ("[agent]", AgentSettings.keys), ("[account NAME]", AccountSettings.keys),
      ("[subscription NAME]", SubscriptionSettings.keys), ("[action NAME]", ActionSettings.keys),
    ]
    let home = homes.first { $0.1.contains(unknown) }.map { " It belongs under \($0.0)." }
    throw mistake(
      unknown,
      "There is no such key here.\(home ?? unknown.suggestion(among: keys) ?? " See man 5 ckbell.")"
    )
  }

  /// The directory against which relative paths are resolved.
  var directory: String { Files.parent(of: Files.absolute(file)) }

  func mistake(_ key: String, _ message: String) -> ConfigurationError {
    ConfigurationError(
      file: file, line: entry(key)?.line ?? section.line, place: "\(section.title) \(key)",
      key: key, message)
  }

  func has(_ key: String) -> Bool { entry(key)?.value.unquoted.isEmpty == false }

  func refuse(_ keys: [String], because reason: String) throws(ConfigurationError) {
    if let key = keys.first(where: has) { throw mistake(key, "\(reason) Remove this key.") }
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
      throw mistake(
        key, "\(error)" + (Self.endsInComment(text) ? " Comments get lines of their own." : ""))
    }
  }

  func text(_ key: String) throws(ConfigurationError) -> String? { try value(key) { $0 } }

  /// A name or a path. An unquoted ` #` or ` ;` in it is refused, since it is probably a comment.
  func name(_ key: String) throws(ConfigurationError) -> String? {
    try value(key) { text in
      let isQuoted = entry(key)?.value != text
      guard isQuoted || !Self.endsInComment(text) else {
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

  func list(_ key: String) throws(ConfigurationError) -> [String] { try name(key)?.listItems ?? [] }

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

  private func entry(_ key: String) -> INIDocument.Entry? {
    section.entries.first { $0.key == key }
  }

  private static func endsInComment(_ text: String) -> Bool {
    zip(text, text.dropFirst()).contains { $0.isWhitespace && ($1 == "#" || $1 == ";") }
  }
}

extension String {
  var listItems: [String] { split(separator: ",").compactMap { $0.trimmed.unquoted.nonEmpty } }
}
