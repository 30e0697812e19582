import CloudKitModel
import Diagnostics
import Harness
import Platform
import Testing

struct EventLogTests {
  @Test func theRingKeepsAboutTheLastFiveHundredEvents() async throws {
    try await Recording.run { recording in
      for number in 1...2000 { Log.info("\(number)") }
      let texts = recording.log.events(hiding: .secrets).map(\.text)
      #expect((500...520).contains(texts.count))
      #expect(texts.last == "2000")
    }
  }

  @Test func aCaptivePortalIsLoggedWithItsContentTypeAndTitle() async throws {
    try await Recording.run { recording in
      try await recording.receive(
        HTTPResponse(
          headers: ["content-type": "text/html"], body: Array("<TITLE> Hotel Wi-Fi </TITLE>".utf8)))
      #expect(recording.lines[0].hasSuffix("text/html, with the title: Hotel Wi-Fi"))
    }
  }

  @Test func aRefusalIsLoggedWithItsCodeAndItsRequestsID() async throws {
    try await Recording.run { recording in
      try await recording.receive(
        HTTPResponse(
          status: 429, json: json(#"{"serverErrorCode":"THROTTLED","retryAfter":30,"uuid":"u-1"}"#))
      )
      let event = recording.log.events(hiding: .contents)[0].json
      #expect(
        ["call", "status", "error", "requestID"].map { event[$0].scalarText } == [
          "records/lookup", "429", "THROTTLED", "u-1",
        ])
    }
  }

  @Test func aServersTextCannotMoveTheCursor() async throws {
    try await Recording.run { recording in
      try await recording.receive(
        HTTPResponse(
          status: 400, json: CloudKitError(.badRequest, "up\u{1b}[2A\r\n\u{9b}2J\u{8}down")))
      #expect(recording.lines[0].contains("down"))
      #expect(
        !recording.lines[0].unicodeScalars.contains { $0.properties.generalCategory == .control })
    }
  }

  @Test(arguments: [(UInt8(ascii: "["), 100 << 20), (0, 5000)])
  func aHugeOrBinaryReplyIsCutAndMarkedSo(byte: UInt8, size: Int) async throws {
    try await Recording.run(hiding: .secrets) { recording in
      try await recording.receive(HTTPResponse(body: Array(repeating: byte, count: size)))
      #expect(
        try recording.entries()[0]["response"]["content"]["comment"].string?.hasPrefix("cut")
          == true)
      #expect(try recording.text().utf8.count < 5000)
      #expect(recording.lines[0].contains("cut"))
    }
  }

  @Test func aRecordingDropsItsOldestEntriesToStayBounded() async throws {
    try await Recording.run(hiding: .secrets) { recording in
      let reply = HTTPResponse(json: ["uuid": String(repeating: "x", count: 900_000)] as JSON)
      for _ in 0..<11 { try await recording.receive(reply) }
      #expect(try recording.text().utf8.count < 9 << 20)
      #expect(try recording.text().prefix(200).contains("The oldest entries were dropped"))
    }
  }

  @Test(arguments: [
    ("", "banner"), ("predicate = n > 5", "no-match"), ("fires-on = delete", "ignored"),
    ("silent = true", "silent"), ("quiet-hours = 00:00-23:59", "quiet-hours"),
  ])
  func theLogSaysWhatBecameOfAChange(keys: String, outcome: String) async throws {
    try await Stage.run { stage in
      try await stage.start(notes + keys)
      try await stage.world.save(.note("a", ["n": .int64(1)]))
      await stage.world.check()
      #expect(
        stage.world.log.events(hiding: .secrets).compactMap { $0.json["outcome"].string } == [
          outcome
        ])
    }
  }
}
