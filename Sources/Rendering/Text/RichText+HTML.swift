import Platform

extension HTML {
  package init(_ text: RichText) {
    let sections = text.sections.map { blocks -> HTML in
      let content: HTML = "\(html: blocks.map(Self.markup(of:)))"
      return if case .row = blocks.first?.kind { "<table>\(html: content)</table>" } else {
        content
      }
    }
    self = "\(html: sections)"
  }

  private static func markup(of block: RichText.Block) -> HTML {
    let words: HTML = "\(html: block.spans.map(markup(of:)))"
    return switch block.kind {
    case .paragraph: #"<p class="text">\#(html: words)</p>"#
    case .heading: "<h2>\(html: words)</h2>"
    case .code: #"<pre class="text"><code>\#(html: words)</code></pre>"#
    case .quote: #"<blockquote class="text">\#(html: words)</blockquote>"#
    case .row(let cells, let isHeader):
      "<tr>\(html: cells.map { cell($0, isHeader: isHeader) })</tr>"
    case .listItem(let depth, let marker):
      #"<div class="text" style="margin-left: \#(min(depth, 8))rem">\#(marker) \#(html: words)</div>"#
    }
  }

  private static func cell(_ spans: [RichText.Span], isHeader: Bool) -> HTML {
    let words: HTML = "\(html: spans.map(markup(of:)))"
    return isHeader ? #"<th scope="col">\#(html: words)</th>"# : "<td>\(html: words)</td>"
  }

  private static func markup(of span: RichText.Span) -> HTML {
    var html: HTML = "\(span.text)"
    if span.styles.contains(.code) { html = "<code>\(html: html)</code>" }
    if span.styles.contains(.bold) { html = "<strong>\(html: html)</strong>" }
    if span.styles.contains(.italic) { html = "<em>\(html: html)</em>" }
    if span.styles.contains(.struck) { html = "<del>\(html: html)</del>" }
    return span.link.map { #"<a rel="noreferrer" href="\#($0)">\#(html: html)</a>"# } ?? html
  }
}
