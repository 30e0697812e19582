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
      let sequence = row.integer()
      let caption = [row.text(), row.text()]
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

  /// Starts an empty index, which the next search fills, and deletes the old one in slices.
  /// Removing items one by one would leave their letters in it until a long merge.
  func discard() async throws {
    try await deleteDiscarded()
    guard try isInUse else { return }
    try store.commit {
      try store.database.execute(
        script: """
          ALTER TABLE search RENAME TO old_search; \(FormatTwo.searchTable)
          DELETE FROM settings WHERE name IN ('searched', 'search is outdated');
          """)
    }
    try await deleteDiscarded()
  }

  /// Also finishes what an earlier run left of that.
  func deleteDiscarded() async throws {
    let database = store.database
    try await store.commitInSlices {
      guard
        try database.first("SELECT 1 FROM sqlite_schema WHERE name = 'old_search'", { $0.bool() })
          != nil
      else { return true }
      // The first rows of the data describe the index, which cannot be dropped without them.
      let deleted =
        try database.run(
          "DELETE FROM old_search_data WHERE id IN (SELECT id FROM old_search_data WHERE id > 10 LIMIT 100)"
        )
        + database.run(
          "DELETE FROM old_search_content WHERE id IN (SELECT id FROM old_search_content LIMIT 500)"
        )
      if deleted == 0 { try database.execute(script: "DROP TABLE old_search") }
      return deleted == 0
    }
  }
}

extension History {
  /// Whether an upgrade has left the whole search index to be filled again.
  package var isSearchOutdated: Bool { get throws { try SearchIndex(store: store).isOutdated } }

  package func rebuildSearch() async throws { try await SearchIndex(store: store).catchUpSlowly() }
}
