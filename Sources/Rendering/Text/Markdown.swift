import CloudKitModel
import Platform

extension RichText {
  /// md4c takes quadratic time over some texts, so longer ones stay plain.
  private static let markdownLimit = 64 << 10

  /// Reads CommonMark with tables through md4c. Raw HTML stays text, and a picture becomes a link to it.
  /// What is nested too deeply, unfolds too far or would show nothing stays as it was sent.
  package init(markdown: String) {
    guard markdown.utf8.count <= Self.markdownLimit else {
      self.init(plain: markdown)
      return
    }
    let source = MarkdownSource.hidingPlainSigns(in: markdown)
    let builder = MarkdownBuilder(budget: source.utf8.count * 16 + 1000)
    let isRead = MarkdownParser.parse(source, handle: builder.take) && !builder.hasGivenUp
    self = isRead && !builder.result.blocks.isEmpty ? builder.result : RichText(plain: markdown)
  }
}

private final class MarkdownBuilder {
  private struct OpenSpan {
    /// Its formatting, with that of the spans around it.
    var format = RichText.Span(text: "")
    /// For a link or a picture: its address, until it turns out to have words of its own.
    var fallbackText: String?
  }

  private static let depthLimit = 32

  private(set) var result = RichText()
  private(set) var hasGivenUp = false
  private var budget: Int
  private let entities = Entities()
  /// For each open list, the number of its next item if it has numbers.
  private var lists: [UInt32?] = []
  /// The marker of a list item that has no text yet.
  private var marker: String?
  private var quoteDepth = 0
  private var open = [OpenSpan()]
  /// The text of the block or the cell in hand.
  private var spans: [RichText.Span] = []
  private var cells: [[RichText.Span]] = []
  private var isHeader = false

  init(budget: Int) { self.budget = budget }

  /// Returns whether to go on.
  func take(_ event: MarkdownParser.Event) -> Bool {
    guard !hasGivenUp else { return false }
    switch event {
    case .enterBlock(let block): enter(block)
    case .leaveBlock(let block): leave(block)
    case .enterSpan(let span): enter(span)
    case .leaveSpan: leaveSpan()
    case .text(let text): add(MarkdownSource.restoringSigns(in: text))
    case .entity(let entity): add(entities.text(of: entity))
    }
    budget -= 1
    let depth = lists.count + quoteDepth + open.count
    hasGivenUp = budget < 0 || depth > Self.depthLimit
    return !hasGivenUp
  }

  private func enter(_ block: MarkdownParser.Block) {
    // The text of a tight list's item is in no paragraph.
    endParagraph()
    switch block {
    case .bulletList: lists.append(nil)
    case .numberedList(let start): lists.append(start)
    case .listItem:
      let number = lists.removeLast()
      lists.append(number.map { $0 &+ 1 })
      marker = number.map { "\($0)." } ?? "•"
    case .quote: quoteDepth += 1
    case .tableHead: isHeader = true
    case .tableBody: isHeader = false
    default: break
    }
  }

  private func leave(_ block: MarkdownParser.Block) {
    switch block {
    case .bulletList, .numberedList: lists.removeLast()
    case .quote: quoteDepth -= 1
    case .heading: endBlock(.heading)
    case .code:
      if spans.last?.text.hasSuffix("\n") == true { spans[spans.count - 1].text.removeLast() }
      endBlock(.code)
    case .tableCell: cells.append(takeSpans())
    case .tableRow:
      let joined = cells.filter { !$0.isEmpty }.joined(separator: [RichText.Span(text: " · ")])
      result.blocks.append(
        RichText.Block(kind: .row(cells: cells, isHeader: isHeader), spans: Array(joined)))
      cells = []
    default: endParagraph()
    }
  }

  private func enter(_ kind: MarkdownParser.Span) {
    var span = OpenSpan(format: open[open.count - 1].format)
    var target: String?
    switch kind {
    case .strong: span.format.styles.insert(.bold)
    case .emphasis: span.format.styles.insert(.italic)
    case .code: span.format.styles.insert(.code)
    case .struck: span.format.styles.insert(.struck)
    case .link(let address): target = address
    case .picture(let address) where span.format.link == nil: target = address
    case .picture, .other: break
    }
    if let target {
      budget -= target.utf8.count
      let address = MarkdownSource.restoringSigns(in: target).replacing("&amp;", with: "&")
      span.format.link = RichText.safeLink(address)
      span.fallbackText = span.format.link ?? address.shortened(to: 80)
    }
    open.append(span)
  }

  private func leaveSpan() {
    if let address = open[open.count - 1].fallbackText { add(address) }
    if open.count > 1 { open.removeLast() }
  }

  private func add(_ text: String) {
    for index in open.indices { open[index].fallbackText = nil }
    var span = open[open.count - 1].format
    span.text = text
    if spans.last?.styles == span.styles, spans.last?.link == span.link {
      spans[spans.count - 1].text += span.text
    } else {
      budget -= span.link?.utf8.count ?? 0
      spans.append(span)
    }
  }

  private func takeSpans() -> [RichText.Span] {
    defer { spans = [] }
    return spans.flatMap(\.linkingAddresses)
  }

  private func endParagraph() {
    let isInList = marker != nil || !lists.isEmpty && quoteDepth == 0
    endBlock(
      isInList && !lists.isEmpty
        ? .listItem(depth: lists.count, marker: marker ?? " ")
        : quoteDepth > 0 ? .quote : .paragraph)
  }

  private func endBlock(_ kind: RichText.Block.Kind) {
    guard let spans = takeSpans().nonEmpty else { return }
    result.blocks.append(RichText.Block(kind: kind, spans: spans))
    marker = nil
  }
}
