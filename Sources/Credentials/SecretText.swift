import CloudKitModel
import Configuration
import Platform

/// The text of the file that the account's `key` names.
package func secretText(at path: String, key: String) throws(ConfigurationError) -> String {
  do {
    return try TextFile.read(path, limit: 64 << 10, what: "a secret")
  } catch {
    throw ConfigurationError("\(key): \(error). Correct the path or the file.")
  }
}

/// The token in a file or a pasted line, without the white space and the quotes around it.
/// A refusal never quotes it back.
package func parseToken(_ text: String) throws(ValueError) -> String {
  let token = text.trimmed.unquoted.trimmed
  guard !token.isEmpty else { throw ValueError("There is no token. Give it on one line.") }
  // A web token ends in = too, but has none before its last two characters.
  if token.wholeMatch(of: /(export\s+)?[A-Za-z_][\w.-]*\s*=\s*[^=\s].*/) != nil {
    throw ValueError("This has the form NAME=value. Keep only the value, which is the token.")
  }
  guard !token.hasPrefix("{"), !token.hasPrefix("[") else {
    throw ValueError("This looks like JSON. Keep only the token itself.")
  }
  guard !token.contains(where: \.isWhitespace) else {
    throw ValueError(
      "A token is one word. Take out any comment, second line or word such as Bearer.")
  }
  guard !token.hasInvisibleCharacter else { throw ValueError(invisibleCharacterAdvice) }
  return token
}

let invisibleCharacterAdvice =
  "This holds an invisible character, as text from a web page can. Copy it again as plain text."

extension String {
  var hasInvisibleCharacter: Bool {
    unicodeScalars.contains { [.control, .format].contains($0.properties.generalCategory) }
  }
}
