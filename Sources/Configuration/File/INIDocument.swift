import CloudKitModel
import Platform

/// An INI file that remembers its lines, so that an edit keeps the comments and the layout.
package struct INIDocument: Sendable {
  package struct Entry: Sendable {
    /// In lower case, with hyphens.
    package let key: String
    package let value: String
    package let line: Int
  }

  /// `[kind name]` and its entries.
  package struct Section: Sendable {
    package let kind: String
    package let name: String
    let line: Int
    package fileprivate(set) var entries: [Entry] = []

    /// The values as they are written, by key.
    package var values: [String: String] { Dictionary(entries.map { ($0.key, $0.value) }) { $1 } }

    func without(_ keys: [String]) -> Section {
      var section = self
      section.entries.removeAll { keys.contains($0.key) }
      return section
    }

    package var title: String { "[\(name.isEmpty ? kind : "\(kind) \(name)")]" }
    fileprivate var lastLine: Int { entries.last?.line ?? line }
  }

  package let path: String
  package private(set) var sections: [Section] = []
  private var lines: [String]

  package init(contentsOf path: String) throws(ConfigurationError) {
    guard Files.exists(path) else {
      throw ConfigurationError("\(path) does not exist. Create it with: ckbell init")
    }
    let text: String
    do {
      text = try TextFile.read(path, limit: 1 << 20, what: "the configuration")
    } catch {
      throw ConfigurationError("\(error)")
    }
    try self.init(text, path: path)
  }

  package init(_ text: String, path: String) throws(ConfigurationError) {
    self.path = path
    lines = text.split(separator: "\n", omittingEmptySubsequences: false).map(String.init)
    if lines.last == "" { lines.removeLast() }
    var firstLines: [[String]: Int] = [:]
    for (number, line) in zip(1..., lines.map(\.trimmed))
    where !line.isEmpty && !Self.isComment(line) {
      func mistake(_ place: String, _ message: String) -> ConfigurationError {
        ConfigurationError(file: path, line: number, place: place, message)
      }
      if line.hasPrefix("[") {
        guard let section = Self.section(line, number: number) else {
          throw mistake(
            "",
            "A section starts with a line such as [account NAME], and comments get lines of their own."
          )
        }
        if let first = firstLines.updateValue(number, forKey: [section.title.lowercased()]) {
          throw mistake(
            section.title, "This section is also on line \(first). Merge the two, or rename one.")
        }
        sections.append(section)
        continue
      }
      // The line is not quoted back, since it may be a secret that was pasted astray.
      guard let (name, value) = line.halves(around: "="), let key = Self.key(name) else {
        throw mistake(
          "",
          "This line is neither key = value, a [section] nor a comment. A value stays on one line.")
      }
      guard let title = sections.last?.title else {
        throw mistake(
          key,
          "This key is outside any section. Put [agent], [account NAME] or [subscription NAME] above it."
        )
      }
      if let first = firstLines.updateValue(number, forKey: [title, key]) {
        throw mistake("\(title) \(key)", "This key is also on line \(first). Remove one.")
      }
      sections[sections.count - 1].entries.append(
        Entry(key: key, value: value.trimmed, line: number))
    }
  }

  package var text: String { lines.map { $0 + "\n" }.joined() }

  package func sections(of kind: SectionKind) -> [Section] {
    sections.filter { $0.kind == kind.rawValue }
  }

  package func section(_ kind: SectionKind, _ name: String) -> Section? {
    sections(of: kind).first { $0.name.lowercased() == name.lowercased() }
  }

  /// Whether the file at `path` has an account. One with a mistake counts, so that the mistake is reported.
  package static func isSetUp(at path: String) -> Bool {
    guard Files.exists(path) else { return false }
    guard let document = try? INIDocument(contentsOf: path) else { return true }
    let needNoAccount = document.sections(of: .agent) + document.sections(of: .action)
    return document.sections.count > needNoAccount.count
  }

  /// Sets keys in a section, which is added at the end if it is new. An empty value removes its key.
  func setting(_ values: [(key: String, value: String)], in kind: SectionKind, _ name: String)
    throws(ConfigurationError) -> INIDocument
  {
    guard (values.map(\.value) + [name]).allSatisfy({ $0 == $0.printableLine }), !name.contains("]")
    else {
      throw ConfigurationError(
        "Names and values stay on one line, and a name has no ]. Remove that character.")
    }
    var edited = self
    if section(kind, name) == nil {
      if lines.last?.trimmed.isEmpty == false { edited.lines.append("") }
      edited.lines.append("[\("\(kind) \(name)".trimmed)]")
    }
    for (key, value) in values {
      edited = try INIDocument(edited.text, path: path)
      guard let section = edited.section(kind, name.trimmed) else { break }
      let old = section.entries.first { $0.key == key }
      let range = old.map { $0.line - 1..<$0.line } ?? section.lastLine..<section.lastLine
      edited.lines.replaceSubrange(range, with: value.isEmpty ? [] : ["\(key) = \(value)"])
    }
    return try INIDocument(edited.text, path: path)
  }

  /// Removes a section's header and keys. Comments stay, since they may be about something else.
  func removing(_ section: Section) throws(ConfigurationError) -> INIDocument {
    var removed = Set(section.entries.map(\.line) + [section.line])
    if section.line > 1, lines[section.line - 2].trimmed.isEmpty {
      removed.insert(section.line - 1)
    }
    var edited = self
    edited.lines = zip(1..., lines).filter { !removed.contains($0.0) }.map(\.1)
    return try INIDocument(edited.text, path: path)
  }

  /// Writes UTF-8, through a link if the path is one.
  func save() throws {
    try Files.write(
      Array(text.utf8), to: Files.followingLinks(path),
      permissions: Files.status(of: path)?.permissions ?? 0o600, durably: true)
  }

  private static func isComment(_ line: String) -> Bool {
    line.hasPrefix("#") || line.hasPrefix(";")
  }

  private static func section(_ line: String, number: Int) -> Section? {
    guard let (inside, after) = line.dropFirst().halves(around: "]"), after.isEmpty else {
      return nil
    }
    let words = inside.split(whereSeparator: \.isWhitespace)
    return words.first.map { kind in
      Section(
        kind: kind.lowercased(), name: words.dropFirst().joined(separator: " ").unquoted,
        line: number)
    }
  }

  private static func key(_ text: String) -> String? {
    let key = text.lowercased().split { $0.isWhitespace || $0 == "_" }.joined(separator: "-")
    return (1...40).contains(key.count)
      && key.allSatisfy { $0.isLetter || $0.isNumber || $0 == "-" } ? key : nil
  }
}

extension String {
  static let quotePairs: [Character: Character] = ["\"": "\"", "'": "'", "“": "”", "‘": "’"]

  /// Without the quotes around it, if it is one quoted string.
  package var unquoted: String {
    guard count >= 2, let closer = first.flatMap({ Self.quotePairs[$0] }), last == closer,
      case let inside = dropFirst().dropLast(), !inside.contains(closer)
    else { return self }
    return String(inside)
  }
}
