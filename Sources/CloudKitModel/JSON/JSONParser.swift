/// Where and why some text is not JSON.
public struct JSONError: Error, Equatable, CustomStringConvertible {
  public let line: Int
  public let column: Int
  public let problem: String
  /// Whether the text may be JSON, but has more than ``JSON/valueLimit`` values.
  public fileprivate(set) var isTooLarge: Bool = false

  public var description: String { "line \(line), column \(column): \(problem)" }
}

extension JSON {
  /// How deep arrays and objects may nest.
  public static let nestingLimit: Int = 64
  /// How many values a document may have. A tiny one takes many times its bytes in memory.
  public static let valueLimit: Int = 1_000_000

  /// Parses a server's reply.
  ///
  /// One stranger's value must not make a whole page of changes unreadable. So invalid UTF-8 and
  /// lone surrogates become U+FFFD, and a number beyond `Double` is kept as its text.
  public init(parsing bytes: [UInt8]) throws(JSONError) {
    var parser = JSONParser(bytes: bytes, refusesRepeatedKeys: false)
    self = try parser.document()
  }

  /// Parses text that a person wrote, in which a repeated key is a mistake.
  public init(parsing text: String) throws(JSONError) {
    var parser = JSONParser(bytes: Array(text.utf8), refusesRepeatedKeys: true)
    self = try parser.document()
  }

  /// Parses values that follow one another: JSON Lines, or what `jq` prints.
  package static func forEachValue(in text: String, _ handle: (JSON) throws -> Void) throws {
    var parser = JSONParser(bytes: Array(text.utf8), refusesRepeatedKeys: true)
    while let value = try parser.nextDocument() { try handle(value) }
  }
}

private struct JSONParser {
  let bytes: [UInt8]
  let refusesRepeatedKeys: Bool
  var offset = 0
  var valueCount = 0

  /// The next byte, as a scalar so that it can be matched against literals.
  private var next: Unicode.Scalar? { offset < bytes.count ? Unicode.Scalar(bytes[offset]) : nil }

  mutating func document() throws(JSONError) -> JSON {
    if bytes.starts(with: [0xEF, 0xBB, 0xBF]) { offset = 3 }
    let result = try value(depth: 0)
    skipSpace()
    guard next == nil else { throw error("expected one JSON value, but more text follows") }
    return result
  }

  mutating func nextDocument() throws(JSONError) -> JSON? {
    skipSpace()
    valueCount = 0
    return next == nil ? nil : try value(depth: 0)
  }

  private mutating func value(depth: Int) throws(JSONError) -> JSON {
    valueCount += 1
    guard valueCount <= JSON.valueLimit else {
      var refusal = error("the JSON passes the limit of \(JSON.valueLimit) values")
      refusal.isTooLarge = true
      throw refusal
    }
    skipSpace()
    switch next {
    case "\"": return .string(try string())
    case "{", "[":
      guard depth < JSON.nestingLimit else {
        throw error("JSON nesting passes the limit of \(JSON.nestingLimit)")
      }
      return try next == "{" ? object(depth: depth + 1) : array(depth: depth + 1)
    case "-", .some("0"..."9"): return try number()
    default:
      if take(word: "true") { return .bool(true) }
      if take(word: "false") { return .bool(false) }
      if take(word: "null") { return .null }
      throw expected("a JSON value")
    }
  }

  private mutating func object(depth: Int) throws(JSONError) -> JSON {
    offset += 1
    var members: [String: JSON] = [:]
    if take("}") { return .object(members) }
    repeat {
      skipSpace()
      guard next == "\"" else { throw expected("a key in double quotes") }
      let key = try string()
      if refusesRepeatedKeys, members[key] != nil {
        throw error("the key \(JSON.string(key).serialized) is repeated; remove one")
      }
      guard take(":") else { throw expected("a colon") }
      members[key] = try value(depth: depth)
    } while take(",")
    guard take("}") else { throw expected("a comma or }") }
    return .object(members)
  }

  private mutating func array(depth: Int) throws(JSONError) -> JSON {
    offset += 1
    var elements: [JSON] = []
    if take("]") { return .array(elements) }
    repeat { elements.append(try value(depth: depth)) } while take(",")
    guard take("]") else { throw expected("a comma or ]") }
    return .array(elements)
  }

  private mutating func number() throws(JSONError) -> JSON {
    let start = offset
    scan: while true {
      switch next {
      case .some("0"..."9"), "-", "+", ".", "e", "E": offset += 1
      default: break scan
      }
    }
    let text = String(decoding: bytes[start..<offset], as: UTF8.self)
    if let whole = Int64(text) { return .integer(whole) }
    guard let value = Double(text) else { throw error("malformed number") }
    return value.isFinite ? .number(value) : .string(text)
  }

  private mutating func string() throws(JSONError) -> String {
    offset += 1
    var text = ""
    while true {
      let start = offset
      while let scalar = next, scalar != "\"", scalar != "\\" { offset += 1 }
      text += String(decoding: bytes[start..<offset], as: UTF8.self)
      guard let scalar = next else { throw expected("a closing double quote") }
      offset += 1
      if scalar == "\"" { return text }
      text.unicodeScalars.append(try escape())
    }
  }

  private mutating func escape() throws(JSONError) -> Unicode.Scalar {
    guard let letter = next else { throw expected("an escape") }
    offset += 1
    switch letter {
    case "\"", "\\", "/": return letter
    case "b": return "\u{8}"
    case "f": return "\u{C}"
    case "n": return "\n"
    case "r": return "\r"
    case "t": return "\t"
    case "u": return try unicodeEscape()
    default: throw error(#"unknown escape; write a backslash as \\"#)
    }
  }

  private mutating func unicodeEscape() throws(JSONError) -> Unicode.Scalar {
    let unit = try codeUnit()
    let afterUnit = offset
    if UTF16.isLeadSurrogate(unit), take(word: #"\u"#) {
      let trail = try codeUnit()
      if UTF16.isTrailSurrogate(trail) {
        return String(decoding: [unit, trail], as: UTF16.self).unicodeScalars.first ?? "\u{FFFD}"
      }
      offset = afterUnit
    }
    return Unicode.Scalar(unit) ?? "\u{FFFD}"
  }

  private mutating func codeUnit() throws(JSONError) -> UInt16 {
    let digits = bytes[offset...].prefix(4)
    guard digits.count == 4, let unit = UInt16(String(decoding: digits, as: UTF8.self), radix: 16)
    else { throw expected("four hexadecimal digits") }
    offset += 4
    return unit
  }

  private mutating func skipSpace() {
    while next == " " || next == "\n" || next == "\r" || next == "\t" { offset += 1 }
  }

  private mutating func take(_ mark: Unicode.Scalar) -> Bool {
    skipSpace()
    guard next == mark else { return false }
    offset += 1
    return true
  }

  private mutating func take(word: String) -> Bool {
    guard bytes[offset...].starts(with: word.utf8) else { return false }
    offset += word.utf8.count
    return true
  }

  private func expected(_ what: String) -> JSONError {
    let ahead = String(decoding: bytes[offset...].prefix(8), as: UTF8.self)
    let found: String =
      switch ahead.first {
      case nil: "the end of the text"
      case "/", "#": "a comment, which JSON does not allow"
      case "}", "]": "a closing bracket; is there a trailing comma?"
      case "'", "“", "”", "‘": "another kind of quote; use straight double quotes"
      case "`": "a backquote; remove the code fence around the JSON"
      case _ where ahead.hasPrefix("NaN") || ahead.hasPrefix("Infinity"):
        "a number that JSON does not allow; write a finite one, or null"
      case let other?: JSON.string(String(other)).serialized
      }
    return error("expected \(what), found \(found)")
  }

  private func error(_ problem: String) -> JSONError {
    let before = bytes[..<offset]
    let newline = UInt8(ascii: "\n")
    return JSONError(
      line: before.count { $0 == newline } + 1,
      column: offset - (before.lastIndex(of: newline) ?? -1), problem: problem)
  }
}
