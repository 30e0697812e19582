import CloudKitModel
import Platform

/// Keeps what is known to be harmless and masks the rest, so that a new key is safe by default.
///
/// What is masked keeps its type and shape, and so still decodes. Equal texts get equal substitutes.
package struct Mask: Sendable {
  package enum Level: Sendable {
    /// Tokens, keys, signed addresses, topics and whatever is not known.
    case secrets
    /// Also what users and records say.
    case contents
  }

  /// A server that keeps repeating what it is sent can teach no more words than this.
  private static let wordLimit = 5000

  /// Words to mask wherever they turn up in a sentence.
  private var secrets: Set<String> = []
  private var contents: Set<String> = []
  /// Without it, a substitute would let anybody test a guess.
  private let salt = [UInt8].random(count: 16).hexadecimal

  package init() {}

  package mutating func add(secrets: [String] = [], contents: [String] = []) {
    self.secrets.formUnion(secrets.filter { !$0.isEmpty })
    self.contents.formUnion(contents.filter { !$0.isEmpty })
  }

  /// Remembers those values of a request or a reply that the server has repeated in `remark`, which
  /// goes on into error messages.
  mutating func learn(from json: JSON, repeatedIn remark: String) {
    _ = Sensitivity.mapValues(of: json) { value, sensitivity in
      guard let text = value.scalarText, text.utf8.count <= remark.utf8.count,
        secrets.count + contents.count < Self.wordLimit
      else { return value }
      // A shorter text is in the remark by chance.
      if sensitivity == .secret, text.count >= 8, remark.contains(text) { secrets.insert(text) }
      if sensitivity == .content, text.count >= 3, remark.contains(text) { contents.insert(text) }
      return value
    }
  }

  package func apply(to json: JSON, hiding level: Level) -> JSON {
    Sensitivity.mapValues(of: json) { value, sensitivity in
      switch (sensitivity, level, value) {
      case (.secret, _, _), (.content, .contents, _): substitute(for: value)
      case (.prose, _, .string(let text)), (.content, _, .string(let text)):
        .string(masking(wordsIn: text, hiding: level))
      // A topic may also be a name.
      case (_, .contents, .string(let text)): .string(masking(wordsIn: text, hiding: .secrets))
      default: value
      }
    }
  }

  package func apply(toProse text: String, hiding level: Level) -> String {
    apply(to: ["text": text], hiding: level)["text"].string ?? ""
  }

  /// Twelve letters and digits, which also pass for base64.
  package func substitute(for text: String) -> String {
    text.isEmpty ? "" : "masked" + fingerprint(salt + text).prefix(6)
  }

  private func substitute(for value: JSON) -> JSON {
    switch value {
    case .string(let text) where Double(text) != nil: .string("0")
    case .string(let text) where text.hasPrefix("https://") || text.hasPrefix("http://"):
      .string("https://masked.invalid/" + substitute(for: text))
    case .string(let text): .string(substitute(for: text))
    case .integer: .integer(0)
    case .number: .number(0.5)
    case .bool: .bool(false)
    case .null, .array, .object: value
    }
  }

  private func masking(wordsIn sentence: String, hiding level: Level) -> String {
    let words = level == .secrets ? secrets : secrets.union(contents)
    // The longest first, since one word may be part of another.
    let text = words.sorted { $0.utf8.count > $1.utf8.count }.reduce(sentence, replacing)
    guard level == .contents, text.contains(where: "'\"“‘_".contains) else { return text }
    // Values are quoted, by ckbell and by Apple. So are the names of fields and types, which stay.
    let quotation = /(?i:field|type) '[\w.]+'|(^|[^\w])(['"“‘](?:.*['"”’]|.*))/
    let userRecordName = /_[0-9a-f]{32}/
    return text.replacing(userRecordName) { substitute(for: String($0.output)) }
      .replacing(quotation.dotMatchesNewlines().matchingSemantics(.unicodeScalar)) { match in
        guard let before = match.1, let quoted = match.2 else { return String(match.0) }
        return "\(before)'\(substitute(for: String(quoted.dropFirst().dropLast())))'"
      }
  }

  /// A short word is replaced only where it stands alone, or the topic `up` would garble `lookup`.
  private func replacing(in text: String, word: String) -> String {
    func isInWord(_ character: Character?) -> Bool {
      character?.isLetter == true || character?.isNumber == true
    }
    var result = ""
    var rest = text[...]
    while let range = rest.firstRange(of: word) {
      let isAlone =
        !isInWord(text[..<range.lowerBound].last) && !isInWord(rest[range.upperBound...].first)
      result +=
        rest[..<range.lowerBound] + (isAlone || word.count >= 8 ? substitute(for: word) : word)
      rest = rest[range.upperBound...]
    }
    return result + rest
  }
}
