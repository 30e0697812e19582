import CloudKitModel

/// Formatted text in no markup. It can hold no picture and no link but a harmless one, so whatever
/// draws it has only to escape the words.
package struct RichText: Sendable, Equatable {
  package enum Style: Sendable, CaseIterable {
    case bold, italic, code, struck
  }

  package struct Span: Sendable, Equatable {
    package var text: String
    package var styles: Set<Style> = []
    /// An http, https or mailto address.
    package var link: String?
  }

  package struct Block: Sendable, Equatable {
    package enum Kind: Sendable, Equatable {
      case paragraph, heading, code, quote
      /// `depth` counts from 1, and `marker` is such as `•` or `2.`.
      case listItem(depth: Int, marker: String)
    }

    package let kind: Kind
    package var spans: [Span] = []
  }

  package var blocks: [Block] = []

  init() {}

  /// Text as it is, with its web addresses as links.
  package init(plain text: String) {
    var spans: [Span] = []
    var (unlinked, rest) = (text.startIndex, text[...])
    while case let word = rest.drop(while: \.isWhitespace).prefix(while: { !$0.isWhitespace }),
      !word.isEmpty
    {
      rest = text[word.endIndex...]
      var address = word.drop { "(<[\"'".contains($0) }
      guard address.hasPrefix("http://") || address.hasPrefix("https://") else { continue }
      let closers = address.contains("(") ? ".,;:!?>]\"'" : ".,;:!?>]\"')"
      while let last = address.last, closers.contains(last) { address.removeLast() }
      guard let link = Self.safeLink(String(address)) else { continue }
      spans += [
        Span(text: String(text[unlinked..<address.startIndex])),
        Span(text: String(address), link: link),
      ]
      unlinked = address.endIndex
    }
    blocks = [
      Block(
        kind: .paragraph,
        spans: (spans + [Span(text: String(text[unlinked...]))]).filter { !$0.text.isEmpty })
    ]
  }

  /// The words alone, with a line for each block.
  package var plain: String {
    blocks.map { block in
      let text = block.spans.map(\.text).joined()
      if case .listItem(_, let marker) = block.kind { return "\(marker) \(text)" }
      return block.kind == .code ? text.trimmed : text
    }.joined(separator: "\n")
  }

  /// `text` if it is a link that a stranger may offer: http, https, or a mailto that attaches nothing.
  package static func safeLink(_ text: String) -> String? {
    let text = text.trimmed
    guard text.utf8.count <= 8192, text == text.printableLine else { return nil }
    guard text.lowercased().hasPrefix("mailto:") else {
      return WebAddress(text) == nil ? nil : text
    }
    // Some mail programs attach any local file that a link names, and decode it leniently.
    let decoded = WebAddress.decoded(text)
    let isMalformed = decoded == text && text.utf8.contains(UInt8(ascii: "%"))
    return isMalformed || decoded.lowercased().contains("attach") ? nil : text
  }
}
