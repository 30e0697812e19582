import CloudKitModel
import Platform

/// How the index is asked.
extension SearchIndex {
  /// A query names at most this many runs of three characters.
  private static let tripleLimit = 32

  /// A table of the sequences, as `found`, of the items that have all the words of `text`; `nil` if
  /// it has none. No character has a special meaning. The table is read lazily and in order, so a page
  /// of a common word's results does not cost them all.
  func matches(for text: String) throws -> SQL? {
    let words = foldedForSearch(text).split(whereSeparator: \.isWhitespace).map(String.init)
    guard let longest = words.max(by: { $0.utf8.count < $1.utf8.count }) else { return nil }
    // One word is tried first, since that is several times faster than going through the list.
    let hasAll: SQL = """
      \(contains("\(longest)")) AND NOT EXISTS (SELECT 1 FROM json_each(\(words.json)) WHERE NOT (\(contains("value"))))
      """
    guard let query = try query(for: words, longest: longest) else {
      return "(SELECT id AS found FROM search_content WHERE \(hasAll))"
    }
    return """
      (SELECT search.rowid AS found FROM search CROSS JOIN search_content ON search_content.id = search.rowid
        WHERE search MATCH \(query) AND \(hasAll))
      """
  }

  /// Narrows the items down; `nil` if the words are too short and too common for that.
  private func query(for words: [String], longest: String) throws -> String? {
    let own = words.flatMap { word in
      let scalars = Array(word.unicodeScalars)
      return scalars.indices.dropLast(2).map {
        String(String.UnicodeScalarView(scalars[$0..<$0 + 3]))
      }
    }
    guard own.isEmpty else {
      return own.prefix(Self.tripleLimit).map(quoted).joined(separator: " ")
    }
    // A line end and the mark follow the last word, so even its last letter starts a run.
    guard let longer = try triples(startingWith: longest) else { return nil }
    // An empty phrase matches nothing.
    return (longer.nonEmpty ?? [""]).map(quoted).joined(separator: " OR ")
  }

  /// Those in the index; `nil` if there are too many.
  private func triples(startingWith word: String) throws -> [String]? {
    var found: [String] = []
    while let next = try store.database.first(
      "SELECT term FROM search_terms WHERE term >= \(found.last.map { $0 + " " } ?? word) LIMIT 1",
      { $0.text() }),
      next.utf8.starts(with: word.utf8)
    {
      guard found.count < Self.tripleLimit else { return nil }
      found.append(next)
    }
    return found
  }

  private func quoted(_ text: String) -> String {
    "\"" + text.replacingScalars { $0 == "\"" ? "\"\"" : nil } + "\""
  }

  /// A short word would be found by chance in most ids, so it has to come before them.
  private func contains(_ word: SQL) -> SQL {
    "instr(c0, \(word)) BETWEEN 1 AND iif(length(\(word)) < 4, instr(c0, char(1)), 1 << 31)"
  }
}
