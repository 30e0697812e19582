/// A word, literal or operator of a predicate.
struct PredicateToken {
  enum Kind: Equatable {
    case word(String)
    case literal(FieldValue)
    case symbol(String)
    case end
  }

  let kind: Kind
  let position: Int
  /// The token as it was written.
  let source: String

  /// A keyword in capitals or an operator, with synonyms reduced to one spelling.
  var spelling: String? {
    switch kind {
    case .word(let text), .symbol(let text): Self.synonyms[text.uppercased()] ?? text.uppercased()
    case .literal, .end: nil
    }
  }

  private static let synonyms: [String: String] = [
    "&&": "AND", "||": "OR", "!": "NOT", "SOME": "ANY", "=": "==", "<>": "!=", "=<": "<=",
    "=>": ">=", "YES": "TRUE", "NO": "FALSE", "NULL": "NIL",
  ]
  private static let pairs: Set<String> = ["==", "!=", "<>", "<=", "=<", ">=", "=>", "&&", "||"]

  /// Word processors curl quotes, and not always the right way round.
  private static let closingQuotes: [Character: String] = [
    "'": "'", "\"": "\"", "‘": "’‘'", "’": "’‘'", "“": "”“\"", "”": "”“\"", "„": "“”\"",
  ]

  /// The tokens of `text`, ending in ``Kind/end``.
  static func scan(_ text: String) throws(PredicateError) -> [PredicateToken] {
    // An accent or a prefix would fuse with a quote or a backslash beside it, and hide that.
    let characters = text.flatMap { character -> [Character] in
      let scalars = character.unicodeScalars.map(Character.init)
      return scalars.contains { $0 == "\\" || closingQuotes[$0] != nil } ? scalars : [character]
    }
    var rest = characters[...]
    var tokens: [PredicateToken] = []
    while true {
      rest = rest.drop(while: \.isWhitespace)
      let start = rest
      let kind = try next(from: &rest)
      tokens.append(
        PredicateToken(
          kind: kind, position: start.startIndex + 1, source: String(start[..<rest.startIndex])))
      if kind == .end { return tokens }
    }
  }

  private static func next(from rest: inout ArraySlice<Character>) throws(PredicateError) -> Kind {
    guard let first = rest.first else { return .end }
    let position = rest.startIndex + 1
    func take(while isPart: (Character) -> Bool) -> String {
      let text = String(rest.prefix(while: isPart))
      rest = rest.drop(while: isPart)
      return text
    }
    if let closers = closingQuotes[first] {
      return .literal(.string(try string(from: &rest, closedBy: closers)))
    }
    if first.isNumber || "-+.".contains(first) && rest.dropFirst().first?.isNumber == true {
      // A unit may follow without a space.
      let text = take { !"kKmM".contains($0) && ($0.isNumber || $0.isLetter || "-+.".contains($0)) }
      if let whole = Int64(text) { return .literal(.int64(whole)) }
      if let value = Double(text), value.isFinite { return .literal(.double(value)) }
      throw PredicateError(at: position, "\(text) is not a number. Put text in quotes.")
    }
    if first.isLetter || first == "_" || first == "#" {
      return .word(take { $0.isLetter || $0.isNumber || "_#.:@".contains($0) })
    }
    let pair = String(rest.prefix(2))
    rest.removeFirst(pairs.contains(pair) ? min(2, rest.count) : 1)
    return .symbol(pairs.contains(pair) ? pair : String(first))
  }

  private static func string(from rest: inout ArraySlice<Character>, closedBy closers: String)
    throws(PredicateError) -> String
  {
    let position = rest.startIndex + 1
    rest.removeFirst()
    var text = ""
    while let character = rest.popFirst() {
      // A curly apostrophe inside a word, as in ‘O’Brien’, closes nothing.
      let isApostrophe = character == "’" && rest.first?.isLetter == true
      if closers.contains(character), !isApostrophe { return text }
      if character == "\\", let escaped = rest.popFirst() {
        text.append(["n": "\n", "t": "\t", "r": "\r"][escaped] ?? escaped)
      } else {
        text.append(character)
      }
    }
    throw PredicateError(at: position, "This quote is never closed. Add the closing one.")
  }
}
