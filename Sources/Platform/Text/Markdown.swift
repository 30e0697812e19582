internal import CMarkdown
import CloudKitModel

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
    var parser = MD_PARSER()
    parser.flags = UInt32(
      MD_FLAG_NOHTMLBLOCKS | MD_FLAG_NOHTMLSPANS | MD_FLAG_STRIKETHROUGH | MD_FLAG_TABLES)
    parser.enter_block = { type, detail, data in build(data) { $0.enter(type, detail) } }
    parser.leave_block = { type, _, data in build(data) { $0.leave(type) } }
    parser.enter_span = { type, detail, data in build(data) { $0.enter(type, detail) } }
    parser.leave_span = { _, _, data in build(data) { $0.leaveSpan() } }
    parser.text = { type, start, count, data in
      build(data) { $0.add(type, string(at: start, count: count)) }
    }
    let source = MarkdownSource.hidingPlainSigns(in: markdown)
    let builder = MarkdownBuilder(budget: source.utf8.count * 16 + 1000)
    let data = box(builder)
    defer { releaseBox(data) }
    let isRead =
      md_parse(source, MD_SIZE(source.utf8.count), &parser, data) == 0 && !builder.hasGivenUp
    self = isRead && !builder.result.blocks.isEmpty ? builder.result : RichText(plain: markdown)
  }
}

private func build(_ data: UnsafeMutableRawPointer?, _ step: (MarkdownBuilder) -> Void) -> Int32 {
  let builder = unbox(data, as: MarkdownBuilder.self)
  if !builder.hasGivenUp { step(builder) }
  builder.countStep()
  return builder.hasGivenUp ? -1 : 0
}

private func string(at start: UnsafePointer<MD_CHAR>?, count: MD_SIZE) -> String {
  MarkdownSource.restoringSigns(
    in: String(decoding: UnsafeRawBufferPointer(start: start, count: Int(count)), as: UTF8.self))
}

private final class MarkdownBuilder {
  private struct OpenSpan {
    /// Its formatting, with that of the spans around it.
    var format = RichText.Span(text: "")
    /// For a link or a picture: its address, until it turns out to have words of its own.
    var standIn: String?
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

  func countStep() {
    budget -= 1
    if budget < 0 || lists.count + quoteDepth + open.count > Self.depthLimit { hasGivenUp = true }
  }

  func enter(_ type: MD_BLOCKTYPE, _ detail: UnsafeMutableRawPointer?) {
    // The text of a tight list's item is in no paragraph.
    endParagraph()
    switch type {
    case MD_BLOCK_UL: lists.append(nil)
    case MD_BLOCK_OL: lists.append(detail?.load(as: MD_BLOCK_OL_DETAIL.self).start ?? 1)
    case MD_BLOCK_LI:
      let number = lists.removeLast()
      lists.append(number.map { $0 &+ 1 })
      marker = number.map { "\($0)." } ?? "•"
    case MD_BLOCK_QUOTE: quoteDepth += 1
    case MD_BLOCK_THEAD, MD_BLOCK_TBODY: isHeader = type == MD_BLOCK_THEAD
    default: break
    }
  }

  func leave(_ type: MD_BLOCKTYPE) {
    switch type {
    case MD_BLOCK_UL, MD_BLOCK_OL: lists.removeLast()
    case MD_BLOCK_QUOTE: quoteDepth -= 1
    case MD_BLOCK_H: endBlock(.heading)
    case MD_BLOCK_CODE:
      if spans.last?.text.hasSuffix("\n") == true { spans[spans.count - 1].text.removeLast() }
      endBlock(.code)
    case MD_BLOCK_TH, MD_BLOCK_TD: cells.append(takeSpans())
    case MD_BLOCK_TR:
      let joined = cells.filter { !$0.isEmpty }.joined(separator: [RichText.Span(text: " · ")])
      result.blocks.append(
        RichText.Block(kind: .row(cells: cells, isHeader: isHeader), spans: Array(joined)))
      cells = []
    default: endParagraph()
    }
  }

  func enter(_ type: MD_SPANTYPE, _ detail: UnsafeMutableRawPointer?) {
    var span = OpenSpan(format: open[open.count - 1].format)
    var target: MD_ATTRIBUTE?
    switch type {
    case MD_SPAN_STRONG: span.format.styles.insert(.bold)
    case MD_SPAN_EM: span.format.styles.insert(.italic)
    case MD_SPAN_CODE: span.format.styles.insert(.code)
    case MD_SPAN_DEL: span.format.styles.insert(.struck)
    case MD_SPAN_A: target = detail?.load(as: MD_SPAN_A_DETAIL.self).href
    case MD_SPAN_IMG where span.format.link == nil:
      target = detail?.load(as: MD_SPAN_IMG_DETAIL.self).src
    default: break
    }
    if let target {
      budget -= Int(target.size)
      let address = string(at: target.text, count: target.size).replacing("&amp;", with: "&")
      span.format.link = RichText.safeLink(address)
      span.standIn = span.format.link ?? address.shortened(to: 80)
    }
    open.append(span)
  }

  func leaveSpan() {
    if let address = open[open.count - 1].standIn { add(MD_TEXT_NORMAL, address) }
    if open.count > 1 { open.removeLast() }
  }

  func add(_ type: MD_TEXTTYPE, _ text: String) {
    for index in open.indices { open[index].standIn = nil }
    var span = open[open.count - 1].format
    span.text = type == MD_TEXT_ENTITY ? entities.text(of: text) : text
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
