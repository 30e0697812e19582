import CloudKitModel
import Configuration
import Platform
import Rendering

/// Finds words in whatever is shown of an item. It indexes runs of three characters, so it also
/// serves scripts that are written without spaces.
///
/// The index is brought up to date by a search, so an agent that is never asked pays nothing for it.
@MainLoop
struct SearchIndex {
  /// How much text is indexed in one commit, in bytes, so that no banner waits for long.
  private static let sliceSize = 128 << 10
  /// Stands between an item's words and its ids.
  private static let idMark = "\u{1}"

  let store: Store

  /// The sequence of the last item that is in the index.
  private var position: Int64 {
    get throws { try store.setting("searched").flatMap { Int64($0) } ?? 0 }
  }

  /// Whether an earlier release filled the index, and it has yet to be filled again.
  var isOutdated: Bool { get throws { try store.setting("search is outdated") != nil } }

  var isInUse: Bool { get throws { try position > 0 || isOutdated } }

  func catchUp() async throws {
    try await store.commitInSlices { try indexSlice(ofAtMost: 100) }
  }

  /// Catches up while nobody waits for it, in slices and with pauses that leave the agent to its banners.
  func catchUpSlowly() async throws {
    while try !store.commit({ try indexSlice(ofAtMost: 20) }) {
      await store.clock.sleep(for: .milliseconds(15))
    }
  }

  /// Returns whether nothing was left to index.
  private func indexSlice(ofAtMost count: Int) throws -> Bool {
    let position = try position
    let sizes = try store.database.rows(
      """
      SELECT sequence, length(body) + coalesce(length(content), 0) FROM items LEFT JOIN copies USING (version)
      WHERE sequence > \(position) ORDER BY sequence LIMIT \(count)
      """
    ) { (sequence: $0.integer(), size: Int($0.integer())) }
    var room = Self.sliceSize
    let slice = sizes.prefix { row in
      defer { room -= row.size }
      return room > 0
    }
    guard let last = slice.last?.sequence else {
      try store.database.run("DELETE FROM settings WHERE name = 'search is outdated'")
      return true
    }
    try index(after: position, through: last)
    try store.database.run("INSERT OR REPLACE INTO settings VALUES ('searched', \(last))")
    return false
  }

  private func index(after position: Int64, through last: Int64) throws {
    let rows = try store.database.rows(
      """
      SELECT sequence, title, body, kind, address, content FROM items LEFT JOIN copies USING (version)
      WHERE sequence > \(position) AND sequence <= \(last) ORDER BY sequence
      """
    ) { row in
      let (sequence, caption) = (row.integer(), [row.text(), row.text()])
      let isMessage = row.text() == Source.Kind.topic.rawValue
      let name = RecordAddress(json: try row.json())?.name
      let texts =
        Record(json: try row.json()).map { Self.shownTexts(of: $0, isMessage: isMessage) } ?? []
      return (
        sequence: sequence, texts: caption + texts + [name ?? ""],
        generatedName: isMessage ? name : nil
      )
    }
    for row in rows {
      var texts = row.texts.distinct
      let firstID = texts.partition { $0.isIdentifier || $0 == row.generatedName }
      texts.insert(Self.idMark, at: firstID)
      let text = foldedForSearch(texts.joined(separator: "\n"))
      try store.database.run(
        "INSERT OR REPLACE INTO search (rowid, text) VALUES (\(row.sequence), \(text))")
    }
  }

  private static func shownTexts(of record: Record, isMessage: Bool) -> [String] {
    guard isMessage else {
      return [record.displayType ?? ""] + record.displayFields.map(\.value.readableText)
    }
    let message = Message(record)
    return [message.title ?? "", message.text.plain] + message.details.map(\.value.readableText)
  }

  func remove(_ sequences: [Int64]) throws {
    guard try isInUse else { return }
    for sequence in sequences {
      try store.database.run("DELETE FROM search WHERE rowid = \(sequence)")
    }
  }

  /// A table of the sequences, as `found`, of the items that have all the words of `text`; `nil` if
  /// it has none. No character has a special meaning. The table is read lazily and in order, so a page
  /// of a common word's results does not cost them all.
  nonisolated static func matches(for text: String) -> SQL? {
    let words = foldedForSearch(text).split(whereSeparator: \.isWhitespace).map(String.init)
    guard let longest = words.max(by: { $0.utf8.count < $1.utf8.count }) else { return nil }
    // One word is tried first, since that is several times faster than going through the list.
    let hasAll: SQL = """
      \(contains("\(longest)")) AND NOT EXISTS (SELECT 1 FROM json_each(\(words.json)) WHERE NOT (\(contains("value"))))
      """
    let triples = words.flatMap { word in
      let scalars = Array(word.unicodeScalars)
      return scalars.indices.dropLast(2).map {
        String(String.UnicodeScalarView(scalars[$0..<$0 + 3]))
      }
    }
    guard !triples.isEmpty else {
      return "(SELECT id AS found FROM search_content WHERE \(hasAll))"
    }
    let query = triples.prefix(32).map {
      "\"" + $0.replacingScalars { $0 == "\"" ? "\"\"" : nil } + "\""
    }.joined(separator: " ")
    return """
      (SELECT search.rowid AS found FROM search CROSS JOIN search_content ON search_content.id = search.rowid
        WHERE search MATCH \(query) AND \(hasAll))
      """
  }

  /// A short word would be found by chance in most ids, so it has to come before them.
  private nonisolated static func contains(_ word: SQL) -> SQL {
    "instr(c0, \(word)) AND (length(\(word)) >= 4 OR instr(c0, char(1)) NOT BETWEEN 1 AND instr(c0, \(word)))"
  }

  /// Merges the index into one piece, which leaves nothing of the items that were removed from it.
  func compact() async throws {
    guard try isInUse else { return }
    func changeCount() throws -> Int64 {
      try store.database.first("SELECT total_changes()") { $0.integer() } ?? 0
    }
    try await store.commitInSlices {
      let before = try changeCount()
      try store.database.run("INSERT INTO search (search, rank) VALUES ('merge', -20)")
      // SQLite's manual gives this as the sign that nothing was left to merge.
      return try changeCount() - before < 2
    }
  }
}

extension History {
  /// Whether an upgrade has left the whole search index to be filled again.
  package var isSearchOutdated: Bool { get throws { try SearchIndex(store: store).isOutdated } }

  package func rebuildSearch() async throws { try await SearchIndex(store: store).catchUpSlowly() }
}
