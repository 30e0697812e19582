internal import CMarkdown
import CloudKitModel

extension RichText {
  /// Reads CommonMark through md4c. Raw HTML stays text, and a picture becomes a link to it.
  package init(markdown: String) {
    var parser = MD_PARSER()
    parser.flags = UInt32(
      MD_FLAG_NOHTMLBLOCKS | MD_FLAG_NOHTMLSPANS | MD_FLAG_PERMISSIVEURLAUTOLINKS
        | MD_FLAG_STRIKETHROUGH)
    parser.enter_block = { type, detail, data in build(data) { $0.enter(type, detail) } }
    parser.leave_block = { type, _, data in build(data) { $0.leave(type) } }
    parser.enter_span = { type, detail, data in build(data) { $0.enter(type, detail) } }
    parser.leave_span = { _, _, data in build(data) { $0.leaveSpan() } }
    parser.text = { type, start, count, data in
      build(data) { $0.add(type, string(at: start, count: count)) }
    }
    let builder = MarkdownBuilder()
    let data = box(builder)
    defer { releaseBox(data) }
    let source = markdown.withoutNUL
    self =
      md_parse(source, MD_SIZE(source.utf8.count), &parser, data) == 0
      ? builder.result : RichText(plain: markdown)
  }
}

private func build(_ data: UnsafeMutableRawPointer?, _ step: (MarkdownBuilder) -> Void) -> Int32 {
  step(unbox(data, as: MarkdownBuilder.self))
  return 0
}

private func string(at start: UnsafePointer<MD_CHAR>?, count: MD_SIZE) -> String {
  String(decoding: UnsafeRawBufferPointer(start: start, count: Int(count)), as: UTF8.self)
}

private final class MarkdownBuilder {
  private static let entities = [
    "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": "\"", "&nbsp;": "\u{A0}",
  ]

  private(set) var result = RichText()
  /// For each open list, the number of its next item if it has numbers.
  private var lists: [UInt32?] = []
  private var quoteDepth = 0
  /// The formatting of each open span, with that of the spans around it.
  private var spans = [RichText.Span(text: "")]
  /// The block that the next text starts.
  private var pending: RichText.Block.Kind? = .paragraph

  func enter(_ type: MD_BLOCKTYPE, _ detail: UnsafeMutableRawPointer?) {
    switch type {
    case MD_BLOCK_UL: lists.append(nil)
    case MD_BLOCK_OL: lists.append(detail?.load(as: MD_BLOCK_OL_DETAIL.self).start ?? 1)
    case MD_BLOCK_LI:
      let number = lists.removeLast()
      lists.append(number.map { $0 &+ 1 })
      pending = .listItem(depth: lists.count, marker: number.map { "\($0)." } ?? "•")
    case MD_BLOCK_QUOTE: quoteDepth += 1
    case MD_BLOCK_H: pending = .heading
    case MD_BLOCK_CODE: pending = .code
    case MD_BLOCK_P:
      if case .listItem = pending { return }
      pending = quoteDepth > 0 ? .quote : .paragraph
    default: break
    }
  }

  func leave(_ type: MD_BLOCKTYPE) {
    if type == MD_BLOCK_UL || type == MD_BLOCK_OL { lists.removeLast() }
    if type == MD_BLOCK_QUOTE { quoteDepth -= 1 }
    pending = .paragraph
  }

  func enter(_ type: MD_SPANTYPE, _ detail: UnsafeMutableRawPointer?) {
    var span = spans[spans.count - 1]
    var target: MD_ATTRIBUTE?
    switch type {
    case MD_SPAN_STRONG: span.styles.insert(.bold)
    case MD_SPAN_EM: span.styles.insert(.italic)
    case MD_SPAN_CODE: span.styles.insert(.code)
    case MD_SPAN_DEL: span.styles.insert(.struck)
    case MD_SPAN_A: target = detail?.load(as: MD_SPAN_A_DETAIL.self).href
    case MD_SPAN_IMG where span.link == nil: target = detail?.load(as: MD_SPAN_IMG_DETAIL.self).src
    default: break
    }
    if let target {
      span.link = RichText.safeLink(
        string(at: target.text, count: target.size).replacing("&amp;", with: "&"))
    }
    spans.append(span)
  }

  func leaveSpan() { if spans.count > 1 { spans.removeLast() } }

  func add(_ type: MD_TEXTTYPE, _ text: String) {
    if let kind = pending { result.blocks.append(RichText.Block(kind: kind)) }
    pending = nil
    var span = spans[spans.count - 1]
    span.text = type == MD_TEXT_ENTITY ? Self.character(for: text) : text
    result.blocks[result.blocks.count - 1].spans.append(span)
  }

  private static func character(for entity: String) -> String {
    let name = entity.lowercased().dropLast()
    let number =
      name.after(prefix: "&#x").map { UInt32($0, radix: 16) }
      ?? name.after(prefix: "&#").flatMap { UInt32($0) }
    return number.flatMap(Unicode.Scalar.init).map(String.init) ?? entities[entity] ?? entity
  }
}
