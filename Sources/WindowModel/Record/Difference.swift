import CloudKitModel
import Platform
import Rendering

/// The words of a field that an edit changed, in their context.
package struct Difference: Sendable, Hashable {
  private static let contextLength = 40
  private static let changeLength = 300

  package let field: String
  package let before: String
  package let removed: String
  package let added: String
  package let after: String

  package init(field: String, from old: String, to new: String) {
    let old = Self.words(in: old)
    let new = Self.words(in: new)
    let head = zip(old, new).prefix { $0 == $1 }.count
    let tail = zip(old.dropFirst(head).reversed(), new.dropFirst(head).reversed()).prefix {
      $0 == $1
    }.count
    let start = new.prefix(head).joined()
    let context = String(start.unicodeScalars.suffix(Self.contextLength))
    self.field = field
    before = context == start ? start : "…" + context
    removed = old.dropFirst(head).dropLast(tail).joined().shortened(to: Self.changeLength)
    added = new.dropFirst(head).dropLast(tail).joined().shortened(to: Self.changeLength)
    after = new.suffix(tail).joined().shortened(to: Self.contextLength)
  }

  package var spoken: String {
    localized(
      "From “{old}” to “{new}”", ["old": before + removed + after, "new": before + added + after])
  }

  /// Each space is a word of its own, and so is each character of a script that has no spaces.
  private static func words(in text: String) -> [String] {
    var words: [String] = []
    var isInWord = false
    for character in text {
      let standsAlone =
        character.isWhitespace
        || character.unicodeScalars.contains { (0x2E80...0x9FFF).contains($0.value) }
      if isInWord, !standsAlone {
        words[words.count - 1].append(character)
      } else {
        words.append(String(character))
      }
      isInWord = !standsAlone
    }
    return words
  }
}

extension Markup {
  /// The old words are struck and the new ones bold, and the sign between them turns with the text's direction.
  package init(_ difference: Difference) {
    let isReplacement = !difference.removed.isEmpty && !difference.added.isEmpty
    self.init(
      RichText(
        spans: [
          .init(text: difference.before), .init(text: difference.removed, styles: [.struck]),
          .init(text: isReplacement ? " › " : ""),
          .init(text: difference.added, styles: [.bold]), .init(text: difference.after),
        ].filter { !$0.text.isEmpty }))
  }
}
