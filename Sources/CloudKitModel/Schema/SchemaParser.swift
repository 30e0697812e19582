/// Where and why some text is not a schema.
package struct SchemaError: Error, Equatable, CustomStringConvertible {
  package let line: Int
  package let problem: String

  package var description: String { "line \(line): \(problem)" }
}

extension ContainerSchema {
  /// Reads the `.ckdb` text that Apple's console and `cktool export-schema` give.
  package init(parsing text: String) throws(SchemaError) {
    var parser = try SchemaParser(text)
    self.init(types: try parser.schema(), isComplete: true)
    roles = parser.roles
  }
}

private struct SchemaParser {
  private struct Token {
    enum Kind { case word, quoted, mark, end }

    let kind: Kind
    let text: String
    let line: Int
  }

  private var rest: Substring.UnicodeScalarView
  private var line = 1
  private(set) var roles: Set<String> = []
  private var current = Token(kind: .end, text: "", line: 1)

  init(_ text: String) throws(SchemaError) {
    rest = text[...].unicodeScalars
    try advance()
  }

  mutating func schema() throws(SchemaError) -> [ContainerSchema.RecordType] {
    guard try take("DEFINE"), try take("SCHEMA") else {
      throw expected("DEFINE SCHEMA, with which an exported schema starts")
    }
    var types: [ContainerSchema.RecordType] = []
    var names: Set<String> = []
    while current.kind != .end {
      if try take("CREATE") {
        try expect("ROLE")
        roles.insert(try name())
      } else if try take("RECORD") {
        try expect("TYPE")
        let line = current.line
        let type = try recordType()
        guard names.insert(type.name).inserted else {
          throw SchemaError(
            line: line, problem: "the record type \(type.name) is defined twice. Remove one")
        }
        types.append(type)
      } else if try !take(";") {
        throw expected("RECORD TYPE or CREATE ROLE")
      }
    }
    return types
  }

  private mutating func recordType() throws(SchemaError) -> ContainerSchema.RecordType {
    var type = ContainerSchema.RecordType(name: try name(), fields: [])
    var names: Set<String> = []
    try expect("(")
    while try !take(")") {
      let first = current
      let word = try name()
      // Real files use reserved words as names, so only what follows tells a grant from a field.
      if first.kind == .word, word.uppercased() == "GRANT",
        ["READ", "CREATE", "WRITE"].contains(current.text.uppercased())
      {
        try readGrant(into: &type)
      } else {
        type.fields.append(try field(named: word))
        guard names.insert(word).inserted else {
          throw SchemaError(
            line: first.line, problem: "the field \(word) is defined twice. Remove one")
        }
      }
      let hasComma = try take(",")
      guard hasComma || isAt(")") else { throw expected("a comma or )") }
    }
    return type
  }

  private mutating func readGrant(into type: inout ContainerSchema.RecordType) throws(SchemaError) {
    var rights: [ContainerSchema.Right] = []
    repeat {
      guard let right = ContainerSchema.Right.allCases.first(where: { isAt($0.rawValue) }) else {
        throw expected("READ, CREATE or WRITE")
      }
      rights.append(right)
      try advance()
    } while try take(",")
    try expect("TO")
    let role = try name()
    for right in rights { type.grants[right, default: []].insert(role) }
  }

  private mutating func field(named name: String) throws(SchemaError) -> ContainerSchema.Field {
    var isEncrypted = try take("ENCRYPTED")
    let isList = try take("LIST")
    if isList { try expect("<") }
    if isList, try take("ENCRYPTED") { isEncrypted = true }
    let (spelling, type) = try scalarType()
    if isList { try expect(">") }
    var field = ContainerSchema.Field(
      name: name, spelling: isList ? "LIST<\(spelling)>" : spelling, type: type, isList: isList)
    field.isEncrypted = isEncrypted
    while true {
      if try take("QUERYABLE") {
        field.isQueryable = true
      } else if try take("SORTABLE") {
        field.isSortable = true
      } else if try take("SEARCHABLE") {
        field.isSearchable = true
      } else {
        return field
      }
    }
  }

  private mutating func scalarType() throws(SchemaError) -> (spelling: String, type: FieldType?) {
    if try take("NUMBER") {
      guard try take("PREFERRED") else { return ("NUMBER", nil) }
      try expect("AS")
      for word in ["INT64", "DOUBLE"] where try take(word) {
        return ("NUMBER PREFERRED AS " + word, nil)
      }
      throw expected("INT64 or DOUBLE")
    }
    for type in FieldType.allCases where try take(type.schemaSpelling) {
      return (type.schemaSpelling, type)
    }
    throw expected("a type such as STRING, INT64, TIMESTAMP or LIST<STRING>")
  }

  // MARK: Tokens

  private mutating func name() throws(SchemaError) -> String {
    guard current.kind == .word || current.kind == .quoted, case let text = current.text,
      !text.isEmpty
    else { throw expected("a name") }
    try advance()
    return text
  }

  private func isAt(_ spelling: String) -> Bool {
    current.kind != .quoted && current.text.uppercased() == spelling
  }

  private mutating func take(_ spelling: String) throws(SchemaError) -> Bool {
    guard isAt(spelling) else { return false }
    try advance()
    return true
  }

  private mutating func expect(_ spelling: String) throws(SchemaError) {
    guard try take(spelling) else { throw expected(spelling) }
  }

  private func expected(_ wanted: String) -> SchemaError {
    let found = current.kind == .end ? "the file ends" : "found \(current.text.shortened(to: 40))"
    return SchemaError(line: current.line, problem: "expected \(wanted), but \(found)")
  }

  private mutating func advance() throws(SchemaError) {
    try skipSpaceAndComments()
    guard let first = rest.first else {
      current = Token(kind: .end, text: "", line: line)
      return
    }
    let word = rest.prefix {
      $0.properties.isAlphabetic || ("0"..."9").contains($0) || $0 == "_" || $0 == "."
    }
    if first == "\"" {
      let inside = rest.dropFirst().prefix { $0 != "\"" && $0 != "\n" }
      guard rest[inside.endIndex...].first == "\"" else {
        throw SchemaError(line: line, problem: "this quote is never closed")
      }
      current = Token(kind: .quoted, text: String(inside), line: line)
      rest = rest[inside.endIndex...].dropFirst()
    } else if word.isEmpty {
      current = Token(kind: .mark, text: String(first), line: line)
      rest = rest.dropFirst()
    } else {
      current = Token(kind: .word, text: String(word), line: line)
      rest = rest[word.endIndex...]
    }
  }

  private mutating func skipSpaceAndComments() throws(SchemaError) {
    while let first = rest.first {
      if first.properties.isWhitespace {
        skipScalar()
      } else if rest.starts(with: "//".unicodeScalars) || rest.starts(with: "--".unicodeScalars) {
        rest = rest.drop { $0 != "\n" }
      } else if rest.starts(with: "/*".unicodeScalars) {
        let start = line
        rest = rest.dropFirst(2)
        while !rest.starts(with: "*/".unicodeScalars) {
          guard !rest.isEmpty else {
            throw SchemaError(line: start, problem: "this comment is never closed. Add */")
          }
          skipScalar()
        }
        rest = rest.dropFirst(2)
      } else {
        return
      }
    }
  }

  private mutating func skipScalar() {
    if rest.popFirst() == "\n" { line += 1 }
  }
}
