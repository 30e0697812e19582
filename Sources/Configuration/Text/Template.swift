import CloudKitModel

/// Text with `{field}` and `{@name}` placeholders. What is filled in is never read again.
package struct Template: Sendable, Equatable {
  package enum Variable: String, Sendable, CaseIterable {
    case name, type, zone, reason, subscription, file, id, now, input, changes, user
  }

  /// What the placeholders stand for.
  package struct Values {
    package var record: Record?
    package var variables: [Variable: String]
    /// By field: the records that this one refers to.
    package var references: [String: Record] = [:]

    package init(record: Record?, variables: [Variable: String]) {
      self.record = record
      self.variables = variables
    }
  }

  private enum Part: Equatable {
    case literal(String)
    case field(String)
    /// A field of the record that another field refers to.
    case referred(through: String, field: String)
    case variable(Variable)

    var namesField: Bool {
      switch self {
      case .field, .referred: true
      case .literal, .variable: false
      }
    }
  }

  private var parts: [Part] = []

  /// Braces around anything but a name are literal, and `{{name}}` stands for `{name}`.
  package init(_ text: String) throws {
    var rest = text[...]
    while let open = rest.firstIndex(of: "{") {
      parts.append(.literal(String(rest[..<open])))
      let isEscaped = rest[open...].hasPrefix("{{")
      let inside = rest[open...].dropFirst(isEscaped ? 2 : 1)
      let name = String(inside.prefix { $0.isLetter || $0.isNumber || "_@.".contains($0) })
      let closer = isEscaped ? "}}" : "}"
      let steps = name.split(separator: ".", omittingEmptySubsequences: false)
      let isName =
        steps.count <= (name.hasPrefix("@") ? 1 : 2)
        && steps.allSatisfy { $0.first?.isNumber == false }
      guard isName, inside.dropFirst(name.count).hasPrefix(closer) else {
        guard name.isEmpty || name.hasPrefix(".") || inside.contains("}") else {
          throw ValueError("{\(name) is never closed. Add the }.")
        }
        parts.append(.literal("{"))
        rest = rest[open...].dropFirst()
        continue
      }
      parts.append(isEscaped ? .literal("{\(name)}") : try Self.placeholder(name))
      rest = inside.dropFirst(name.count + closer.count)
    }
    parts.append(.literal(String(rest)))
  }

  private static func placeholder(_ name: String) throws -> Part {
    if let (link, field) = name.halves(around: ".") {
      return .referred(through: link, field: field)
    }
    return try name.after(prefix: "@").map { .variable(try Variable(keyword: $0)) } ?? .field(name)
  }

  /// The record's own fields that it names, also those that it only follows.
  package var fields: [String] {
    parts.compactMap { part in
      switch part {
      case .field(let name), .referred(let name, _): name
      case .literal, .variable: nil
      }
    }
  }

  package var references: [(through: String, field: String)] {
    parts.compactMap { if case .referred(let link, let field) = $0 { (link, field) } else { nil } }
  }

  /// The text, if it has no placeholder.
  var literal: String? {
    parts.allSatisfy { if case .literal = $0 { true } else { false } }
      ? argument(Values(record: nil, variables: [:])) : nil
  }

  /// The placeholder, if it is all that the template has, and the record lacks its field or is gone.
  package func missingWholeValue(in values: Values) -> String? {
    guard let part = onlyPart, part.namesField, value(of: part, values) == nil else { return nil }
    return outline { $0 }
  }

  /// What a field is set to. One placeholder by itself keeps its value's type.
  func piece(_ values: Values) -> ValueReader.Piece {
    if let literal { return .typed(literal) }
    return onlyPart.flatMap { value(of: $0, values) }.map(ValueReader.Piece.copied)
      ?? .filled(argument(values))
  }

  /// The placeholder whose value the argument starts with, if a stranger decides that.
  func leadingRecordText(in values: Values) -> String? {
    let written = parts.map { Template(parts: [$0]) }
    let first = written.first { !$0.argument(values).isEmpty }
    return first?.holdsRecordText == true ? first?.outline { $0 } : nil
  }

  private init(parts: [Part]) { self.parts = parts }

  private var onlyPart: Part? {
    let written = parts.filter { $0 != .literal("") }
    return written.count == 1 ? written[0] : nil
  }

  private func value(of part: Part, _ values: Values) -> FieldValue? {
    switch part {
    case .field(let name): values.record?[name]
    case .referred(let link, let name): values.references[link]?[name]
    case .literal, .variable: nil
    }
  }

  /// The placeholders as they are written, with the text between them replaced.
  package func outline(replacingText replace: (String) -> String) -> String {
    parts.map { part in
      switch part {
      case .literal(let text): replace(text)
      case .field(let name): "{\(name)}"
      case .referred(let link, let name): "{\(link).\(name)}"
      case .variable(let variable): "{@\(variable.rawValue)}"
      }
    }.joined()
  }

  package func uses(_ variable: Variable) -> Bool { parts.contains(.variable(variable)) }

  package var namesFields: Bool { !fields.isEmpty }

  /// Whether a stranger decides any of the result.
  var holdsRecordText: Bool {
    parts.contains { part in
      switch part {
      case .literal, .variable(.file), .variable(.reason), .variable(.subscription),
        .variable(.now), .variable(.id):
        false
      case .field, .referred, .variable: true
      }
    }
  }

  /// For a program to read.
  package func argument(_ values: Values) -> String { filled(values, field: \.plainText) { $0 } }

  package func url(_ values: Values) -> String {
    let isFileURL = parts.first == .literal("file://")
    return filled(values, field: \.plainText) { text in
      if isFileURL, text == values.variables[.file] {
        return text.split(separator: "/").map { "/" + $0.percentEncoded }.joined()
      }
      // Browsers climb out of a path on these, however they are encoded.
      return text == "." || text == ".." ? text.replacing(".", with: "_") : text.percentEncoded
    }
  }

  /// - Parameters:
  ///   - field: Words a field's value.
  ///   - encode: Is applied to all that is filled in.
  package func filled(_ values: Values, field: (FieldValue) -> String, encode: (String) -> String)
    -> String
  {
    parts.map { part in
      switch part {
      case .literal(let text): text
      case .field, .referred: encode(value(of: part, values).map(field) ?? "")
      case .variable(let variable): encode(values.variables[variable] ?? "")
      }
    }.joined()
  }
}
