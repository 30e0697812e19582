import CloudKitModel
import FoundationEssentials
import Harness
import Platform
import Testing

@testable import Rendering

struct ValueWordingTests {
  @Test(
    arguments: [
      (0.1 + 0.2, "0.3"), (Double(Float(72.3)), "72.3"), (100.1 - 100, "0.1"), (-1.1 * 3, "-3.3"),
      (0.00001, "0.00001"),
      (1234567.125, "1234567.125"), (12_345_678_901.23, "12345678901.23"),
      (1.0 / 3, "0.333333333333"), (5, "5"),
      (0.1 * 3 * 10, "3"), (1e300, "1e+300"),
    ] as [(Double, String)])
  func aNumberReadsAsItWasMeant(number: Double, text: String) {
    #expect(FieldValue.double(number).readableText == text)
    #expect(Double(FieldValue.double(number).plainText) == number)
  }

  @Test(arguments: [-62_135_769_600_000, 64_092_211_200_000] as [Int64])
  func theDistantPastAndFutureAreNoDates(milliseconds: Int64) {
    #expect(FieldValue(json: ["type": "TIMESTAMP", "value": milliseconds]).readableText == "")
  }

  @Test(
    arguments: [
      ("%m/%d/%Y", "%I:%M:%S %p", "%b %-d, %Y", "%-I:%M %p"),
      ("%d.%m.%Y", nil, "%-d. %b %Y", "%H:%M"),
      ("%Y年%m月%d日", nil, "%Y年%-m月%-d日", "%H:%M"), ("%Y-%m-%d", "%p %I:%M", "%Y-%m-%d", "%p %-I:%M"),
    ] as [(String, String?, String, String)])
  func aDateFollowsItsLocale(date: String, clock: String?, day: String, time: String) {
    let patterns = DatePatterns(date: date, twelveHourTime: clock)
    #expect(patterns.dayWithYear == day)
    #expect(patterns.time == time)
  }

  @Test(arguments: [.binary, .xml] as [PropertyListDecoder.PropertyListFormat])
  func aPropertyListReadsAsItsValues(format: PropertyListDecoder.PropertyListFormat) throws {
    let encoder = PropertyListEncoder()
    encoder.outputFormat = format
    #expect(
      FieldValue.bytes(Array(try encoder.encode(["rice", "pêche"]))).readableText == "rice, pêche")
    #expect(FieldValue.bytes(Array(try encoder.encode(["kg": 1.5]))).readableText == "kg: 1.5")
  }

  @Test(arguments: [
    (#"["rice","pear"]"#, "rice, pear"),
    (#"[{"n":2,"of":"rice"},{"done":{}}]"#, "(n: 2, of: rice), done"),
    (#"["rice","#, "8 bytes"), ("bplist00", "8 bytes"), ("<?xml <a", "8 bytes"),
    (String(repeating: "[", count: 10240), "10 KiB"),
  ])
  func bytesReadAsTheirJSONOrAsASize(bytes: String, text: String) {
    #expect(FieldValue.bytes(Array(bytes.utf8)).readableText == text)
  }

  /// As Python's plistlib writes the archive of an `NSArray` with two strings.
  static let archive =
    [UInt8](
      base64:
        "YnBsaXN0MDDTAQIDBAUTWSRhcmNoaXZlclgkb2JqZWN0c1QkdG9wXxAPTlNLZXllZEFyY2hpdmVypQYHDg8QVSRudWxs0ggJCgtWJGNsYXNzWk5TLm9iamVjdHOABKIMDYACgANUcmljZVRwZWFy0RESWiRjbGFzc25hbWVXTlNBcnJhedEUFVRyb290gAEIDxkiJzk/RUpRXF5hY2Vqb3J9hYiNAAAAAAAAAQEAAAAAAAAAFgAAAAAAAAAAAAAAAAAAAI8="
    ) ?? []

  @Test func anArchiveReadsAsItsValues() {
    #expect(FieldValue.bytes(Self.archive).readableText == "rice, pear")
  }

  @Test func aPropertyListThatHoldsItselfIsASize() {
    let trailer: [UInt8] =
      [0, 0, 0, 0, 0, 0, 1, 1] + [0, 0, 0, 0, 0, 0, 0, 1] + [0, 0, 0, 0, 0, 0, 0, 0] + [
        0, 0, 0, 0, 0, 0, 0, 11,
      ]
    #expect(
      FieldValue.bytes(Array("bplist00".utf8) + [0xA2, 0, 0, 8] + trailer).readableText
        == "44 bytes")
  }

  @Test func aDamagedXMLListNeverUnfoldsFar() {
    var random = SeededGenerator(seed: 22)
    let list = Array(
      #"""
      <?xml version="1.0" encoding="UTF-8"?><!DOCTYPE plist><plist><dict><key>a&amp;&#x41;</key><array><!-- c -->
      <string><![CDATA[b]]></string><integer>-0x1</integer><real>1e3</real><true/><data>AA==</data>
      <date>2030-01-02T03:04:05Z</date></array></dict></plist>
      """#.utf8)
    for _ in 0..<20_000 {
      var bytes = list
      for _ in 0..<Int.random(in: 0...2, using: &random) {
        let start = Int.random(in: 5..<bytes.count, using: &random)
        let end = min(start + .random(in: 0...12, using: &random), bytes.count)
        bytes.replaceSubrange(
          start..<end,
          with: list.dropFirst(.random(in: 0..<list.count, using: &random)).prefix(
            .random(in: 0...12, using: &random)))
      }
      if Bool.random(using: &random) {
        bytes = Array(bytes.prefix(.random(in: 5...bytes.count, using: &random)))
      }
      #expect(FieldValue.bytes(bytes).readableText.count < list.count)
    }
  }

  @Test(
    arguments: [("heixmif1tmap", .needsNewerLibrary), ("heicmif1", .undecodable)]
      as [(String, HEICProblem)])
  func aRefusedPhotoHasItsReason(brands: String, problem: HEICProblem) async throws {
    try await Sandbox.run { s in
      let path = try s.write("\0\0\0 ftypheic\0\0\0\0" + brands, to: "photo.heic")
      #expect(HEICProblem(refusedFileAt: path) == problem)
    }
  }

  @Test func aDamagedArchiveNeverUnfoldsFar() {
    var random = SeededGenerator(seed: 22)
    for _ in 0..<3000 {
      var bytes = Self.archive
      for _ in 0..<3 {
        bytes[.random(in: 8..<bytes.count, using: &random)] = .random(in: 0...255, using: &random)
      }
      #expect(FieldValue.bytes(bytes).readableText.count < 100_000)
    }
  }

  @Test(
    arguments: [
      ("%+d points for %@", ["5", "Ann"], "+5 points for Ann"), ("%g", ["2.50"], "2.5"),
      ("%.2f", ["12.5"], "12.50"),
      ("%02d:%02d", ["9", "5"], "09:05"), ("%2$@ %1$03lld", ["7", "Bond"], "Bond 007"),
      ("%X", ["255"], "FF"),
      ("%.1f%% of %d", ["3", "many"], "3.0% of many"), ("100% done", [], "100% done"),
      ("%999999d", ["1"], "1"),
    ] as [(String, [String], String)])
  func aFormatIsFilledAsOnAPhone(format: String, arguments: [String], text: String) {
    #expect(FormatString(format).filled(with: arguments) == text)
  }

  @Test(arguments: [
    ("10%\r50%\r100%\ndone", "100%\ndone"), ("a\r\nb", "a\nb"),
    ("\u{1B}[1mOK\u{1B}(B\u{1B}[m", "OK"),
    ("\u{1B}]8;;http://127.0.0.1:9/u\u{1B}\\unit\u{1B}]8;;\u{1B}\\", "unit"), ("a\u{8}b", "b"),
    ("done\u{7}", "done"),
    ("working\r\u{1B}[Kok", "ok"), ("a: 1%\nb: 1%\n\u{1B}[2A\u{1B}[2Ka: ok\n\n", "a: ok\nb: 1%\n"),
    ("\u{1B}]0;title\u{7}\u{1B}[?25lx\ty", "x\ty"), ("\u{1B}]never ended\nnext", "\nnext"),
  ])
  func outputReadsAsInATerminal(output: String, shown: String) {
    #expect(FieldValue.string(output).readableText == shown)
  }

  @Test(
    .timeLimit(.minutes(1)),
    arguments: ["\u{1B}[", "\u{1B}]", "\u{1B}[9999Cx", "x\u{1B}[2K", "\u{1B}[1m"])
  func aMegabyteOfEscapesGivesNoMoreText(code: String) {
    let output = String(repeating: code, count: (1 << 20) / code.utf8.count)
    #expect(FieldValue.string(output).readableText.utf8.count < 1 << 20)
  }

  @Test(
    arguments: [
      ("report.csv", "txt", "report.csv"), ("Plan.DOCX", "zip", "Plan.DOCX"),
      ("page.html", "txt", "page.html.txt"),
      ("../../.bashrc", "txt", "bashrc.txt"), ("a\u{202E}gnp.desktop", "txt", "agnp.desktop.txt"),
      ("-rf", "bin", "rf.bin"),
      ("door.jpg", "png", "door.jpg.png"), ("..", "png", "photo.png"), (nil, "jpg", "photo.jpg"),
      (
        String(repeating: "é", count: 300) + ".pdf", "pdf",
        String(repeating: "é", count: 100) + ".pdf"
      ),
    ] as [(String?, String, String)])
  func aFileKeepsItsNameAsFarAsThatIsSafe(sent: String?, kind: String, saved: String) {
    #expect(
      Asset(json: ["name": sent])?.fileName(inField: "photo", downloadedAt: "/cache/1-ab." + kind)
        == saved)
  }

  @Test(
    arguments: [("egg", "🥚"), ("laptop", nil), ("+1", "👍"), ("zzz", "💤")] as [(String, String?)])
  func aTagIsTheEmojiThatNtfyShows(tag: String, emoji: String?) {
    #expect(Emoji.named(tag) == emoji)
  }
}
