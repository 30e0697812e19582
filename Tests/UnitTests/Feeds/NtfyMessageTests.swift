import CloudKitModel
import Configuration
import Feeds
import Platform
import Rendering
import Testing

struct NtfyMessageTests {
  @Test(arguments: [
    ("https://example.org/a", true), ("mailto:a@example.org?subject=Hi%20there", true),
    ("file:///etc/passwd", false), ("javascript:alert(1)", false),
    ("http://example.org;.example.net/", false),
    ("mailto:a@example.org?Attach=/etc/passwd", false),
    ("mailto:a@example.org?%61ttach=/etc/passwd", false),
    ("mailto:a@example.org?%61ttach=/etc/passwd&x=%zz", false),
  ])
  func onlyAHarmlessLinkIsKept(link: String, isKept: Bool) throws {
    let server = try #require(WebAddress("http://127.0.0.1"))
    let message = try #require(
      NtfyMessage(json: ["event": "message", "time": 1, "click": link], server: server))
    #expect(message.alert.hints.link == (isKept ? link : nil))
  }

  private func record(_ members: String) throws -> Record {
    let server = try #require(WebAddress("http://127.0.0.1"))
    return try #require(
      NtfyMessage(
        json: json(#"{"id":"i","event":"message","time":1,"topic":"t",\#(members)}"#),
        server: server)
    ).record
  }

  @Test(arguments: [("white_check_mark", "✅ Backup"), ("x", "❌ Backup"), ("nightly", "Backup")])
  func aTagBecomesAnEmojiOrALabel(tag: String, title: String) throws {
    let message = Message(try record(#""title":"Backup","tags":["\#(tag)"]"#))
    #expect(message.title == title && message.labels == (title == "Backup" ? [tag] : []))
  }

  @Test(
    arguments: [
      (
        #""content_type":"text/markdown","message":"**3 jobs** done, see [the log](http://127.0.0.1/log)""#,
        "3 jobs done, see the log", ["http://127.0.0.1/log"]
      ),
      (
        #""content_type":"text/markdown","message":"[a](javascript:alert(1)) [b](file:///etc/passwd)""#,
        "a b", []
      ),
      (#""message":"See http://127.0.0.1/a.""#, "See http://127.0.0.1/a.", ["http://127.0.0.1/a"]),
      (#""message":"\u001b[32mOK\u001b[0m""#, "OK", []),
    ] as [(String, String, [String])])
  func theTextReadsAsItsSenderMeantIt(members: String, plain: String, links: [String]) throws {
    let text = Message(try record(members)).text
    #expect(text.plain == plain && text.blocks.flatMap(\.spans).compactMap(\.link) == links)
  }

  @Test func markdownBringsNoMarkupOfItsOwnAndLoadsNothing() {
    let page = HTML(
      RichText(markdown: "<script>x</script>\n\n![a](http://127.0.0.1/a.png) <img src=x>")
    ).markup
    #expect(!page.contains("<script") && !page.contains("<img") && page.contains("&lt;script"))
  }

  @Test(arguments: ["priority IN {'high','urgent'}", "prio >= 4", "message CONTAINS 'failed'"])
  func aPredicateAsPeopleWriteItMatches(predicate: String) throws {
    let source = try settings(
      "[account n]\ntype = ntfy\nserver = http://127.0.0.1\n[subscription t]\ntopic = t\npredicate = "
        + predicate
    ).subscriptions[0].source
    #expect(source.matches(try record(#""priority":4,"message":"Backup failed.""#)))
    #expect(!source.matches(try record(#""priority":3,"message":"Backup done.""#)))
  }

  @Test func aCommandGetsTheVariablesOfNtfysOwnClient() throws {
    let variables = Message(try record(#""title":"T","message":"M","tags":["a","b"]"#)).environment
    #expect(
      ["NTFY_TITLE", "NTFY_MESSAGE", "NTFY_TAGS", "NTFY_TOPIC"].map { variables[$0] } == [
        "T", "M", "a,b", "t",
      ])
  }
}
