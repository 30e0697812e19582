import AgentAPI
import CGLib
import CloudKitModel
import Configuration
import Diagnostics
import Feeds
import Platform
import Rendering
import WindowModel

/// libFuzzer's entry point. Each input goes to every parser of our own, and on to what the window shows.
private typealias Arguments = UnsafeMutablePointer<UnsafeMutablePointer<CChar>?>

@_silgen_name("LLVMFuzzerRunDriver")
private func runDriver(
  _ count: UnsafeMutablePointer<Int32>, _ arguments: UnsafeMutablePointer<Arguments>,
  _ test: @convention(c) (UnsafeRawPointer, Int) -> Int32
) -> Int32

@main
enum Fuzzer {
  static func main() {
    var count = CommandLine.argc
    var arguments = CommandLine.unsafeArgv
    _ = runDriver(&count, &arguments, testOneInput)
  }
}

@_cdecl("LLVMFuzzerTestOneInput")
public func testOneInput(_ start: UnsafeRawPointer, _ count: Int) -> Int32 {
  let bytes = Array(UnsafeRawBufferPointer(start: start, count: count))
  readAsReply(bytes)
  readAsFile((try? TextFile.decode(bytes)) ?? String(decoding: bytes, as: UTF8.self))
  return 0
}

private let sample = Record(
  name: "name", type: "Note",
  fields: ["a": .string("text"), "n": .int64(1), "list": .list(.double, [.double(0.5)])])

private func readAsReply(_ bytes: [UInt8]) {
  for start in ["", "bplist00", "<?xml "] {
    _ = FieldValue.bytes(Array(start.utf8) + bytes).readableText
  }
  if let push = try? PushNotification(parsing: bytes) {
    _ = (push.json.serialized, AppStrings().text(of: push.alert.body))
  }
  guard let json = try? JSON(parsing: bytes) else { return }
  precondition(
    (try? JSON(parsing: json.bytes))?.bytes == json.bytes, "JSON changes on a round trip")
  _ = (CloudKitError(json: json)?.description, Subscription(json: json)?.json)
  showInWindow(json)
  _ = (Mask().apply(to: json, hiding: .contents), Event(json: json)?.line, AgentStatus(json: json))
  _ = QueryFilter(json: json)?.matches(sample, folding: foldedForSearch)
  let message = WebAddress("http://127.0.0.1").flatMap { NtfyMessage(json: json, server: $0) }
  _ = (message?.alert, message.map { Message($0.record).environment })
  for record in [Record(json: json), message?.record].compactMap(\.self) {
    _ = (record.json.serialized, record.displayFields.map { ($1.readableText, $1.plainText) })
    _ = (Headline.line(about: record), Edit(from: sample, to: record).summary)
    showInWindow([
      "item": json, "record": record.json.serialized,
    ])
  }
}

private func readAsFile(_ text: String) {
  _ = try? RecordPredicate(parsing: text).matches(sample, folding: foldedForSearch)
  _ = try? Settings(INIDocument(text, path: "/nonexistent/config.ini"))
  _ = try? StringsFile.parse(text)
  _ = try? JSON(printedPush: text)
  _ = (try? ContainerSchema(parsing: text), try? QuietHours(parsing: text))
  _ = try? (FieldInput(text), text.withDateOffsets())
  _ = (FieldValue.string(text).readableText, foldedForSearch(text))
  for rich in [RichText(markdown: text), RichText(plain: text)] {
    precondition(!HTML(rich).markup.contains("<script"), "text has become markup")
    precondition(isWellFormed(Markup(rich)), "text has broken the window's markup")
  }
  for value in [FieldValue.int64(1), .timestamp(Timestamp(milliseconds: 0)), .list(.double, [])] {
    _ = try? FieldEntry.argument(text, for: "f", holding: value)
    _ = try? ValueReader("f", known: nil, holding: value).value(of: text)
  }
  _ = Mask().apply(toProse: text, hiding: .contents)
  let values = Template.Values(record: sample, variables: [.name: text])
  _ = try? (Template(text).url(values), CommandTemplate(text, in: "/").arguments(values))
  _ = (Duration(parsing: text)?.text, Timestamp(iso8601: text)?.local())
}

private func showInWindow(_ reply: JSON) {
  let item = ItemReport(json: reply["item"])
  let record = reply["record"].string.flatMap { try? JSON(parsing: $0) }.flatMap(Record.init(json:))
  var shown = RecordReply(item: item, record: record)
  shown.item.reason = .updated
  shown.previous = sample
  for change in RecordContent(shown).changes {
    precondition(isWellFormed(Markup(change)), "a change has broken the window's markup")
  }
  _ = ListRow(item).day(at: Timestamp(milliseconds: 0))
}

/// By GLib's parser, with which a label reads its markup.
private func isWellFormed(_ markup: Markup) -> Bool {
  withUnsafePointer(to: GMarkupParser()) { parser in
    let context = g_markup_parse_context_new(parser, .init(rawValue: 0), nil, nil)
    defer { g_markup_parse_context_free(context) }
    let document = "<markup>\(markup.source)</markup>"
    return g_markup_parse_context_parse(context, document, gssize(document.utf8.count), nil) != 0
      && g_markup_parse_context_end_parse(context, nil) != 0
  }
}
