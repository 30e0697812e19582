import Platform
import Rendering
import Testing
import WindowModel

/// In these texts, U stands for an origin.
struct RichTextTests {
  static func expanded(_ text: String) -> String {
    text.replacing("U/", with: "http://127.0.0.1:9/")
  }

  static func links(in text: RichText) -> [String] {
    text.blocks.flatMap(\.spans).compactMap(\.link)
  }

  @Test(arguments: [
    ("5~10 and 20~30", "5~10 and 20~30"), ("~5 or `~/a` \\~ 6~", "~5 or ~/a ~ 6~"),
    ("~~9 €~~ 5 €", "~~9 €~~ 5 €"),
    ("![](U/door.png)", "U/door.png"), ("[INFO]: started", "[INFO]: started"),
    ("Log\n\n[a]: up\n[b]: U/b", "Log\n[a]: up\n[b]: U/b"), ("[the log][1]\n\n[1]: U/a", "the log"),
    ("21&deg;C &mdash; 5&euro; &AMP; &#65;&nosuch;", "21°C — 5€ & A&nosuch;"),
    ("| a | b |\n|---|---|\n| 1 | **2** |", "a · b\n1 · 2"),
    ("- a\n  - b\n    1. c\n- d", "• a\n  • b\n    1. c\n• d"),
    ("```\n  a\n b\n```", "  a\n b"), ("U/__init__.py", "U/__init__.py"), ("---", "---"),
  ])
  func markdownLosesNoneOfItsMeaning(markdown: String, plain: String) {
    #expect(RichText(markdown: Self.expanded(markdown)).plain == Self.expanded(plain))
  }

  @Test(
    arguments: [
      ("url=U/a", ["U/a"]), ("详情：U/a。", ["U/a"]), ("“U/a”", ["U/a"]), (#"{"url":"U/a"}"#, ["U/a"]),
      ("'U/a','b'", ["U/a"]),
      ("(see U/wiki/A_(b))", ["U/wiki/A_(b)"]), ("U/a…", ["U/a"]), ("U/a?x=[1]", ["U/a?x=[1]"]),
      ("U/a,U/b!", ["U/a", "U/b"]),
      ("U/~ann/Zürich.", ["U/~ann/Zürich"]),
      ("Ask <a.b+c@example.org>.", ["mailto:a.b+c@example.org"]),
      ("git@example.org:a.git icon@2x.png root@host http://", []),
    ] as [(String, [String])])
  func aLinkIsTheAddressAndNoMore(text: String, links: [String]) {
    #expect(Self.links(in: RichText(plain: Self.expanded(text))) == links.map(Self.expanded))
    #expect(Self.links(in: RichText(markdown: Self.expanded(text))) == links.map(Self.expanded))
    #expect(RichText(plain: Self.expanded(text)).plain == Self.expanded(text))
  }

  @Test func aTableIsOneOnThePageAndInTheWindow() {
    let table = RichText(markdown: "| disk | % |\n|---|---|\n| a< | 91 |")
    #expect(HTML(table).markup.hasSuffix("<tr><td>a&lt;</td><td>91</td></tr></table>"))
    #expect(Markup(table).source == "<tt><b>disk  %</b></tt>\n<tt>a&lt;    91</tt>")
  }

  @Test(
    .timeLimit(.minutes(1)), arguments: [("> ", ""), ("- ", ""), ("*a ", " a*"), ("![", "](a)")])
  func markdownNestedTenThousandDeepStaysAsSent(opening: String, closing: String) {
    let markdown =
      String(repeating: opening, count: 10_000) + "x" + String(repeating: closing, count: 10_000)
    #expect(RichText(markdown: markdown) == RichText(plain: markdown))
  }

  @Test(.timeLimit(.minutes(1))) func aTableThatUnfoldsToMillionsOfCellsStaysAsSent() {
    let markdown = ["|a", "|-", "|b\n"].map { String(repeating: $0, count: 5000) }.joined(
      separator: "\n")
    #expect(RichText(markdown: markdown).blocks.count == 1)
  }

  @Test(
    .timeLimit(.minutes(1)),
    arguments: ["[a](", "[ (](", "*a_ ", "<", "[a]: ", "&deg;", "a@", "http://", "`a``", "[]("])
  func aTextOfUnclosedMarksKeepsItsWords(piece: String) {
    #expect(
      RichText(markdown: String(repeating: piece, count: 60_000 / piece.count)).plain.count > 10_000
    )
  }
}
