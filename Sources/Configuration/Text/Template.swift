import CloudKitModel

/// Text with `{field}` and `{@name}` placeholders. What is filled in is never read again.
package struct Template: Sendable, Equatable {
  package enum Variable: String, Sendable, CaseIterable {
    case name, type, zone, reason, subscription, file
  }

  /// What the placeholders stand for.
  package struct Values {
    package var record: Record?
    package var variables: [Variable: String]

    package init(record: Record?, variables: [Variable: String]) {
      self.record = record
      self.variables = variables
    }
  }

  private enum Part: Equatable {
    case literal(String)
    case field(String)
    case variable(Variable)
  }

  private var parts: [Part] = []

  /// Braces around anything but a name are literal, and `{{name}}` stands for `{name}`.
  package init(_ text: String) throws {
    var rest = text[...]
    while let open = rest.firstIndex(of: "{") {
      parts.append(.literal(String(rest[..<open])))
      let isEscaped = rest[open...].hasPrefix("{{")
      let inside = rest[open...].dropFirst(isEscaped ? 2 : 1)
      let name = String(inside.prefix { $0.isLetter || $0.isNumber || $0 == "_" || $0 == "@" })
      let closer = isEscaped ? "}}" : "}"
      guard name.first?.isNumber == false, inside.dropFirst(name.count).hasPrefix(closer) else {
        guard name.isEmpty || inside.contains("}") else {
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
    try name.after(prefix: "@").map { .variable(try Variable(keyword: $0)) } ?? .field(name)
  }

  package var namesFields: Bool {
    parts.contains { if case .field = $0 { true } else { false } }
  }

  /// Whether a stranger decides any of the result.
  var holdsRecordText: Bool {
    parts.contains { part in
      switch part {
      case .literal, .variable(.file), .variable(.reason), .variable(.subscription): false
      case .field, .variable: true
      }
    }
  }

  /// For people to read.
  package func text(_ values: Values) -> String { filled(values, field: \.readableText) { $0 } }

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

  private func filled(_ values: Values, field: (FieldValue) -> String, encode: (String) -> String)
    -> String
  {
    parts.map { part in
      switch part {
      case .literal(let text): text
      case .field(let name): encode(values.record?[name].map(field) ?? "")
      case .variable(let variable): encode(values.variables[variable] ?? "")
      }
    }.joined()
  }
}
