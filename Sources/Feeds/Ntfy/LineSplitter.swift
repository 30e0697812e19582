/// Cuts a stream into lines, however its reads fall.
package struct LineSplitter {
  private let limit: Int
  private var partial: [UInt8] = []

  /// A line longer than `limit` comes out cut short, and the rest of it is not kept.
  package init(limit: Int) { self.limit = limit }

  /// The lines that `piece` completes. An empty piece is the end of the stream.
  package mutating func split(_ piece: [UInt8]) -> [[UInt8]] {
    var lines: [[UInt8]] = []
    let parts = piece.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
    for (index, part) in parts.enumerated() {
      partial += part.prefix(limit - partial.count)
      guard index < parts.count - 1 || piece.isEmpty else { break }
      if partial.contains(where: { $0 > 32 }) { lines.append(partial) }
      partial = []
    }
    return lines
  }
}
