import CloudKitModel
import Feeds
import Platform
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
    #expect(message.alert.traits.link == (isKept ? link : nil))
  }
}
