import CloudKitModel
import Platform
import Testing

@testable import Feeds

struct NtfyAttachmentTests {
  private func message(_ text: String, attachment: JSON) throws -> NtfyMessage {
    let server = try #require(WebAddress("http://127.0.0.1:9/ntfy"))
    let line: JSON = [
      "id": "Ab3", "event": "message", "time": 1, "message": text, "attachment": attachment,
    ]
    return try #require(NtfyMessage(json: line, server: server))
  }

  @Test(
    arguments: [
      ("http://localhost:8/file/Ab3.png", "http://127.0.0.1:9/ntfy/file/Ab3.png"),
      ("http://localhost:8/file/other.png", nil),
      ("http://localhost:8/door.png", nil), ("http://localhost:8/file/Ab3.%2F..%2Ftopic", nil),
    ] as [(String, String?)])
  func aMessagesOwnFileComesFromTheAccountsServer(url: String, download: String?) throws {
    #expect(
      try message("", attachment: ["url": url]).record["attachment"]?.assets.first?.downloadURL
        == download)
  }

  @Test(arguments: [
    ("attachment.json", "application/json", true), ("attachment.csv", "text/csv", true),
    ("attachment.html", "text/html; charset=utf-8", true),
    ("attachment.xml", "text/xml; charset=utf-8", true),
    ("attachment.png", "image/png", false), ("report.csv", "text/csv", false),
  ])
  func aLongMessageIsTextWhateverItLooksLike(name: String, type: String, isText: Bool) throws {
    let attachment: JSON = ["name": name, "type": type, "url": "http://127.0.0.1:9/ntfy/file/Ab3"]
    #expect(
      try (message("You received a file: " + name, attachment: attachment).longText != nil)
        == isText)
  }
}
