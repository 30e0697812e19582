import Platform

/// Looks for all of some words in a text, a piece at a time, so that a long text holds up no banner.
@MainLoop
struct WordSearch {
  /// How much longer a byte takes to search than to list.
  static let costOfByte = 4
  private static let pieceLength = 8000

  private let words: [String]
  /// Pieces overlap by this many scalars, so that no word is cut. Marks that folding drops need room too.
  private let overlap: Int

  /// `nil` if there is no word.
  init?(_ text: String) {
    words = foldedForSearch(text).split(whereSeparator: \.isWhitespace).map(String.init)
    guard let longest = words.map(\.unicodeScalars.count).max() else { return nil }
    overlap = 4 * longest
  }

  func isFound(in text: String) async throws -> Bool {
    var missing = words
    var rest = text.unicodeScalars[...]
    while true {
      let folded = Array(foldedForSearch(String(rest.prefix(Self.pieceLength + overlap))).utf8)
      missing.removeAll(where: folded.contains(bytesOf:))
      rest = rest.dropFirst(Self.pieceLength)
      if missing.isEmpty || rest.isEmpty { return missing.isEmpty }
      await MainLoop.yield()
      try Task.checkCancellation()
    }
  }
}
