import CloudKitModel
import Platform

/// How the members of a list are told apart in text.
package enum ValueSyntax: Sendable {
  /// Commas, with quotes around a member that has one.
  case argument
  /// A member on each line, as a JSON string if a line could not hold it.
  case editor

  struct Member {
    let text: String
    /// Even an empty one counts.
    let isQuoted: Bool
  }

  /// What an editor starts with, or a command is handed.
  package func text(of value: FieldValue) -> String {
    guard self == .editor else { return value.plainText }
    guard case .list(_, let members) = value else { return text(ofMember: value) }
    return members.map(text(ofMember:)).map { line in
      let isPlain =
        !line.trimmed.isEmpty && line.first != "\"" && !line.contains(where: \.isNewline)
      return isPlain ? line : line.json.serialized
    }.joined(separator: "\n")
  }

  func text(ofMember value: FieldValue) -> String {
    guard self == .editor, case .timestamp(let time) = value else { return value.plainText }
    return time.local("%F %H:%M")
  }

  func members(in text: String, of field: String) throws(WriteRefusal) -> [Member] {
    guard self == .argument else {
      return text.split(whereSeparator: \.isNewline).filter { !$0.trimmed.isEmpty }.map { line in
        // A line that only starts with a quote is text as it stands.
        let quoted = line.first == "\"" ? (try? JSON(parsing: String(line)))?.string : nil
        return Member(text: quoted ?? String(line), isQuoted: quoted != nil)
      }
    }
    var members: [Member] = []
    var rest = text[...].drop(while: \.isWhitespace)
    guard !rest.isEmpty else { return [] }
    repeat {
      rest = rest.drop(while: \.isWhitespace)
      members.append(try Self.takeMember(from: &rest, of: field))
    } while rest.popFirst() == ","
    return members
  }

  private static func takeMember(from rest: inout Substring, of field: String) throws(WriteRefusal)
    -> Member
  {
    guard let closer = rest.first.flatMap({ String.quotePairs[$0] }) else {
      let text = rest.prefix { $0 != "," }
      rest = rest[text.endIndex...]
      guard !text.trimmed.isEmpty else { throw WriteRefusal(field, .emptyMember) }
      return Member(text: text.trimmed, isQuoted: false)
    }
    let text = rest.dropFirst().prefix { $0 != closer }
    guard text.endIndex < rest.endIndex else { throw WriteRefusal(field, .openQuote) }
    rest = rest[text.endIndex...].dropFirst().drop(while: \.isWhitespace)
    guard rest.isEmpty || rest.first == "," else { throw WriteRefusal(field, .openQuote) }
    return Member(text: String(text), isQuoted: true)
  }
}
