import CloudKitModel
import Platform

/// Finds words in titles, bodies and text fields. It indexes runs of three characters, so it also
/// serves scripts that are written without spaces.
///
/// The index is brought up to date by a search, so an agent that is never asked pays nothing for it.
@MainLoop
struct SearchIndex {
  /// How much of a record's text is searched beside its item's title and body, in characters.
  private static let textLimit = 8192

  let store: Store

  /// The sequence of the last item that is in the index.
  var position: Int64 {
    get throws { try store.setting("searched").flatMap { Int64($0) } ?? 0 }
  }

  func catchUp() async throws {
    try await store.commitInSlices {
      let rows = try store.database.rows(
        """
        SELECT sequence, title, body, content FROM items LEFT JOIN copies USING (version) WHERE sequence > \(try position) ORDER BY sequence LIMIT 100
        """
      ) {
        (sequence: $0.integer(), text: [$0.text(), $0.text()], record: Record(json: try $0.json()))
      }
      guard let last = rows.last else { return true }
      for row in rows {
        let fields = (row.record?.displayFields ?? []).flatMap(\.value.members).compactMap(\.string)
        let others = fields.distinct.filter { !row.text.contains($0) }
        let text = (row.text + [others.joined(separator: "\n").shortened(to: Self.textLimit)])
          .joined(separator: "\n")
        try store.database.run(
          "INSERT INTO search (rowid, text) VALUES (\(row.sequence), \(foldedForSearch(text)))")
      }
      try store.database.run(
        "INSERT OR REPLACE INTO settings VALUES ('searched', \(last.sequence))")
      return false
    }
  }

  func remove(_ sequences: [Int64]) throws {
    let position = try position
    for sequence in sequences where sequence <= position {
      try store.database.run("DELETE FROM search WHERE rowid = \(sequence)")
    }
  }

  /// Holds for the items that have all the words of `text`. No character has a special meaning.
  nonisolated static func condition(for text: String) -> SQL {
    let words = foldedForSearch(text).split(whereSeparator: \.isWhitespace).map(String.init)
    guard !words.isEmpty else { return "1" }
    let hasAll: SQL =
      "NOT EXISTS (SELECT 1 FROM json_each(\(words.json)) WHERE instr(text, value) = 0)"
    let triples = words.flatMap { word in
      let scalars = Array(word.unicodeScalars)
      return scalars.indices.dropLast(2).map {
        String(String.UnicodeScalarView(scalars[$0..<$0 + 3]))
      }
    }
    guard !triples.isEmpty else {
      return "EXISTS (SELECT 1 FROM search WHERE rowid = sequence AND \(hasAll))"
    }
    let query = triples.prefix(32).map {
      "\"" + $0.replacingScalars { $0 == "\"" ? "\"\"" : nil } + "\""
    }.joined(separator: " ")
    return "sequence IN (SELECT rowid FROM search WHERE search MATCH \(query) AND \(hasAll))"
  }
}
