import CloudKitModel

let commentAdvice = "Comments get lines of their own."

extension String {
  /// Whether a `#` or a `;` follows a space, as one that starts a comment would.
  var endsInComment: Bool {
    zip(self, dropFirst()).contains { before, sign in
      before.isWhitespace && (sign == "#" || sign == ";")
    }
  }

  /// The members of a list in which none can hold a comma, a semicolon or a space.
  var wordsOfList: [String] {
    split { $0 == "," || $0 == ";" || $0.isWhitespace }.compactMap { String($0).unquoted.nonEmpty }
  }

  /// The same, unless the rest of the line may be a comment.
  func listedWords() throws(ValueError) -> [String] {
    guard !endsInComment else { throw ValueError("Write a list with commas, such as a, b.") }
    return wordsOfList
  }

  /// The members of a list of sections. A section's name may hold a space, so a space parts two
  /// members only where both are among `names` and the whole is not.
  func listedNames(among names: [String]) -> [String] {
    let known = Set(names.map { $0.lowercased() })
    func isKnown(_ name: String) -> Bool { known.contains(name.lowercased()) }
    return split(separator: ",").compactMap { $0.trimmed.unquoted.nonEmpty }.flatMap { member in
      let words = member.wordsOfList
      return !isKnown(member) && words.allSatisfy(isKnown) ? words : [member]
    }
  }
}
