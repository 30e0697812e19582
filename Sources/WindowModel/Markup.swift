import CloudKitModel
import Platform
import Rendering

/// Pango's markup. Words enter it only escaped, so a stranger's text stays text.
package struct Markup: Sendable, Equatable {
  package let source: String

  package init(literal text: String) { source = text.printable.htmlEscaped }

  package init(_ text: RichText) {
    var source = ""
    var wasListItem = false
    for section in text.sections {
      let isListItem = if case .listItem = section[0].kind { true } else { false }
      if !source.isEmpty { source += isListItem && wasListItem ? "\n" : "\n\n" }
      let widths = Self.columnWidths(of: section)
      source += section.map { Self.source(of: $0, columnWidths: widths) }.joined(separator: "\n")
      wasListItem = isListItem
    }
    self.source = source
  }

  /// In characters. Pango has no tables, so they are set in a font of fixed width.
  private static func columnWidths(of rows: [RichText.Block]) -> [Int: Int] {
    var widths: [Int: Int] = [:]
    for case .row(let cells, _) in rows.map(\.kind) {
      for (column, cell) in cells.enumerated() {
        widths[column] = max(widths[column] ?? 0, min(width(of: cell), 32))
      }
    }
    return widths
  }

  private static func width(of cell: [RichText.Span]) -> Int {
    cell.reduce(0) { $0 + $1.text.count }
  }

  private static func source(of block: RichText.Block, columnWidths: [Int: Int]) -> String {
    let words = block.spans.map(source(of:)).joined()
    switch block.kind {
    case .paragraph: return words
    case .heading: return "<big><b>\(words)</b></big>"
    case .code: return "<tt>\(words)</tt>"
    case .quote: return "<i>\(words)</i>"
    case .listItem(let depth, let marker):
      return String(repeating: "   ", count: min(depth, 8))
        + "\(Markup(literal: marker).source) \(words)"
    case .row(let cells, let isHeader):
      let line = cells.enumerated().map { column, cell in
        let gap =
          column == cells.count - 1
          ? 0 : max(columnWidths[column, default: 0] - width(of: cell), 0) + 2
        return cell.map(source(of:)).joined() + String(repeating: " ", count: gap)
      }.joined()
      return isHeader ? "<tt><b>\(line)</b></tt>" : "<tt>\(line)</tt>"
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
