import CloudKitModel
import Platform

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

    package init(text: String, styles: Set<Style> = [], link: String? = nil) {
      self.text = text
      self.styles = styles
      self.link = link
    }
  }

  package struct Block: Sendable, Equatable {
    package enum Kind: Sendable, Equatable {
      case paragraph, heading, code, quote
      /// `depth` counts from 1, and `marker` is such as `•` or `2.`.
      case listItem(depth: Int, marker: String)
      /// A row of a table. Its `spans` have all of its cells, for whatever draws no tables.
      case row(cells: [[Span]], isHeader: Bool)
    }

    package let kind: Kind
    package var spans: [Span] = []
  }

  package var blocks: [Block] = []

  package init() {}

  package init(spans: [Span]) { blocks = [Block(kind: .paragraph, spans: spans)] }

  /// Text as it is, with its web and e-mail addresses as links.
  package init(plain text: String) {
    blocks = [Block(kind: .paragraph, spans: Span(text: text).linkingAddresses)]
  }

  /// The words alone, with a line for each block. Struck words are marked, since they mean the opposite.
  package var plain: String {
    blocks.map { block in
      var text = ""
      var isStruck = false
      for span in block.spans + [Span(text: "")] {
        if span.styles.contains(.struck) != isStruck { text += "~~" }
        isStruck = span.styles.contains(.struck)
        text += span.text
      }
      guard case .listItem(let depth, let marker) = block.kind else { return text }
      return String(repeating: "  ", count: depth - 1) + "\(marker) \(text)"
    }.joined(separator: "\n")
  }

  /// The blocks, with the rows of each table together.
  package var sections: [[Block]] {
    blocks.reduce(into: []) { sections, block in
      if case .row(_, isHeader: false) = block.kind, !sections.isEmpty {
        sections[sections.count - 1].append(block)
      } else {
        sections.append([block])
      }
    }
  }

  /// Puts words before the text.
  package mutating func prepend(_ text: String) {
    if blocks.first?.kind != .paragraph, blocks.first?.kind != .heading {
      blocks.insert(Block(kind: .paragraph), at: 0)
    }
    blocks[0].spans.insert(Span(text: text), at: 0)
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
