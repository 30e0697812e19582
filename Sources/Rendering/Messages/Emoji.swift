/// The emoji that ntfy's short codes stand for.
///
/// `emoji.txt` has a code and its emoji on each line, in byte order. `scripts/make-emoji-table` writes it
/// from the table in ntfy, which is copyright Philipp C. Heckel, under the Apache License 2.0.
enum Emoji {
  private static let newline = UInt8(ascii: "\n")

  /// A binary search in the lines, which spares building a dictionary of them.
  static func named(_ code: String) -> String? {
    var rest = PackageResources.emoji_txt[...]
    while !rest.isEmpty {
      let middle = rest.startIndex + rest.count / 2
      let endOfPreviousLine = rest[..<middle].lastIndex(of: newline)
      let start = endOfPreviousLine.map { $0 + 1 } ?? rest.startIndex
      let line = rest[start...].prefix { $0 != newline }
      let name = line.prefix { $0 != UInt8(ascii: " ") }
      if name.elementsEqual(code.utf8) {
        return String(decoding: line.dropFirst(name.count + 1), as: UTF8.self)
      }
      if name.lexicographicallyPrecedes(code.utf8) {
        rest = rest[line.endIndex...].dropFirst()
      } else {
        rest = rest[..<start]
      }
    }
    return nil
  }
}
