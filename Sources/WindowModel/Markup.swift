import CloudKitModel
import Platform

/// Pango's markup. Words enter it only escaped, so a stranger's text stays text.
package struct Markup: Sendable, Equatable {
  package let source: String

  package init(literal text: String) { source = text.printable.htmlEscaped }

  package init(_ text: RichText) {
    var source = ""
    var wasListItem = false
    for block in text.blocks {
      let isListItem = if case .listItem = block.kind { true } else { false }
      if !source.isEmpty { source += isListItem && wasListItem ? "\n" : "\n\n" }
      source += Self.source(of: block)
      wasListItem = isListItem
    }
    self.source = source
  }

  private static func source(of block: RichText.Block) -> String {
    var words = block.spans.map(source(of:)).joined()
    if block.kind == .code, words.hasSuffix("\n") { words.removeLast() }
    return switch block.kind {
    case .paragraph: words
    case .heading: "<big><b>\(words)</b></big>"
    case .code: "<tt>\(words)</tt>"
    case .quote: "<i>\(words)</i>"
    case .listItem(let depth, let marker):
      String(repeating: "   ", count: min(depth, 8)) + "\(Markup(literal: marker).source) \(words)"
    }
  }

  private static func source(of span: RichText.Span) -> String {
    let tags: [(RichText.Style, String)] = [
      (.code, "tt"), (.bold, "b"), (.italic, "i"), (.struck, "s"),
    ]
    var source = Markup(literal: span.text).source
    for (style, tag) in tags where span.styles.contains(style) {
      source = "<\(tag)>\(source)</\(tag)>"
    }
    guard let link = span.link.map({ Markup(literal: $0).source }) else { return source }
    // The title is a tooltip, whose text is read as markup a second time.
    return "<a href=\"\(link)\" title=\"\(link.htmlEscaped)\">\(source)</a>"
  }
}
