internal import CMarkdown

/// md4c, as a sequence of events. It reads CommonMark with tables, and leaves raw HTML as text.
package enum MarkdownParser {
  package enum Block {
    case bulletList
    case numberedList(start: UInt32)
    case listItem, quote, heading, code, tableHead, tableBody, tableRow, tableCell, other
  }

  package enum Span {
    case strong, emphasis, code, struck, other
    case link(String)
    case picture(String)
  }

  package enum Event {
    case enterBlock(Block)
    case leaveBlock(Block)
    case enterSpan(Span)
    case leaveSpan
    case text(String)
    /// Such as `&deg;`.
    case entity(String)
  }

  fileprivate final class Listener {
    let goesOn: (Event) -> Bool

    init(_ goesOn: @escaping (Event) -> Bool) { self.goesOn = goesOn }
  }

  /// Returns whether all of `source` was read.
  ///
  /// - Parameter handle: Returns whether to go on.
  package static func parse(_ source: String, handle: @escaping (Event) -> Bool) -> Bool {
    var parser = MD_PARSER()
    parser.flags = UInt32(
      MD_FLAG_NOHTMLBLOCKS | MD_FLAG_NOHTMLSPANS | MD_FLAG_STRIKETHROUGH | MD_FLAG_TABLES)
    parser.enter_block = { type, detail, data in send(.enterBlock(block(type, detail)), to: data) }
    parser.leave_block = { type, detail, data in send(.leaveBlock(block(type, detail)), to: data) }
    parser.enter_span = { type, detail, data in send(.enterSpan(span(type, detail)), to: data) }
    parser.leave_span = { _, _, data in send(.leaveSpan, to: data) }
    parser.text = { type, start, count, data in
      let text = string(at: start, count: count)
      return send(type == MD_TEXT_ENTITY ? .entity(text) : .text(text), to: data)
    }
    let data = box(Listener(handle))
    defer { releaseBox(data) }
    return md_parse(source, MD_SIZE(source.utf8.count), &parser, data) == 0
  }
}

private func send(_ event: MarkdownParser.Event, to data: UnsafeMutableRawPointer?) -> Int32 {
  unbox(data, as: MarkdownParser.Listener.self).goesOn(event) ? 0 : -1
}

private func block(_ type: MD_BLOCKTYPE, _ detail: UnsafeMutableRawPointer?) -> MarkdownParser.Block
{
  switch type {
  case MD_BLOCK_UL: .bulletList
  case MD_BLOCK_OL: .numberedList(start: detail?.load(as: MD_BLOCK_OL_DETAIL.self).start ?? 1)
  case MD_BLOCK_LI: .listItem
  case MD_BLOCK_QUOTE: .quote
  case MD_BLOCK_H: .heading
  case MD_BLOCK_CODE: .code
  case MD_BLOCK_THEAD: .tableHead
  case MD_BLOCK_TBODY: .tableBody
  case MD_BLOCK_TR: .tableRow
  case MD_BLOCK_TH, MD_BLOCK_TD: .tableCell
  default: .other
  }
}

private func span(_ type: MD_SPANTYPE, _ detail: UnsafeMutableRawPointer?) -> MarkdownParser.Span {
  switch type {
  case MD_SPAN_STRONG: .strong
  case MD_SPAN_EM: .emphasis
  case MD_SPAN_CODE: .code
  case MD_SPAN_DEL: .struck
  case MD_SPAN_A: .link(address(detail?.load(as: MD_SPAN_A_DETAIL.self).href))
  case MD_SPAN_IMG: .picture(address(detail?.load(as: MD_SPAN_IMG_DETAIL.self).src))
  default: .other
  }
}

private func address(_ attribute: MD_ATTRIBUTE?) -> String {
  guard let attribute else { return "" }
  return string(at: attribute.text, count: attribute.size)
}

private func string(at start: UnsafePointer<MD_CHAR>?, count: MD_SIZE) -> String {
  String(decoding: UnsafeRawBufferPointer(start: start, count: Int(count)), as: UTF8.self)
}
