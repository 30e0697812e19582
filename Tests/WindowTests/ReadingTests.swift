import CloudKitModel
import Harness
import Platform
import Testing

/// Whatever a record or a failure has to say can be reached and read.
struct ReadingTests {
  @Test func everyFieldCanBeReachedUnderItsWholeName() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      let names = (1...120).map { "operatingSystemComponent\(1000 + $0)" }
      try await s.save(.note("a", Dictionary(uniqueKeysWithValues: names.map { ($0, .int64(1)) })))
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.press("Show All 121 Fields")
      let shown = try await s.see("Details", "Edit " + names[119])
      #expect(Set(shown[each: "name"]).isSuperset(of: names.map { "Edit " + $0 }))
      try await s.keepWindowScreenshot("window-many-fields")
    }
  }

  @Test func theFieldsDoNotWaitForASlowFile() async throws {
    try await onDesktop { s in
      try s.serveHere { request, cloud in
        guard request.method == "GET", request.url.segments.first == "assets" else { return nil }
        var response = await cloud.respond(to: request)
        response.delivery = .paced(bytesPerSecond: 1000)
        return response
      }
      try await s.setUp(notes)
      let file = try s.write(String(repeating: "x", count: 500_000), to: "large.txt")
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=a", "city=York", "file:asset=" + file)
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      let shown = try await s.see("York", "Edit city", "Cancel file")
      #expect(shown[each: "role"].contains("progress bar"))
      try await s.press("Cancel file")
      try await s.see("Download file")
    }
  }

  @Test func aFileOnAnotherHostIsALinkThatNamesIt() async throws {
    try await onDesktop { s in
      let address = "http://localhost:9/door.png"
      let now = SystemClock().now.milliseconds / 1000
      let message = """
        {"event":"message","id":"a","time":\(now + 2),"topic":"alerts","title":"Door",\
        "attachment":{"name":"door.png","url":"\(address)"}}
        """
      var streamCount = 0
      // As much of an ntfy server as one message needs. What the first stream holds counts as old.
      try s.serveHere { request, _ in
        guard request.url.parameters["poll"] == nil else { return HTTPResponse() }
        streamCount += 1
        let open = #"{"event":"open","time":\#(now)}"#
        let rest = streamCount == 1 ? #"{"event":"keepalive","time":\#(now + 1)}"# : message
        return HTTPResponse(body: Array("\(open)\n\(rest)\n".utf8))
      }
      try s.configureNtfy("[subscription alerts]\ntopic = alerts")
      try await s.startAgent(until: nil)
      try await s.waitForOwner(of: "org.ckbell.Agent")
      try await s.openWindow()
      try await s.see("Unread: Door")
      try await s.keys("j")
      try await s.press("Open on localhost")
      try await until("the browser") { s.viewed == [address] }
    }
  }

  @Test func aFailuresReasonCanBeReadInANarrowWindow() async throws {
    try await onDesktop { s in
      let reason = "the container takes no more writes of this kind today"
      try s.serveHere { request, _ in
        guard String(decoding: request.body, as: UTF8.self).contains("isResolved") else {
          return nil
        }
        let refusal = #"{"serverErrorCode":"BAD_REQUEST","reason":"\#(reason)"}"#
        return HTTPResponse(status: 400, body: Array(refusal.utf8))
      }
      try await s.setUp(
        notes + "[action close]\nsubscriptions = notes\nlabel = Resolve\nset = isResolved=1")
      try await s.save(["a"])
      try await s.openWindow()
      try await s.see("Unread: a")
      try await s.keys("j")
      try await s.makeWindowNarrow()
      try await s.keys("Return")
      try await s.press("Resolve")
      try await s.see("Resolve failed for “a”")
      try await s.click("Details", last: true)
      try await until("the reason") {
        try await s.controls()[each: "name"].contains { $0.hasPrefix("a: ") && $0.contains(reason) }
      }
      try await s.keepScreenshot("window-narrow-reason")
    }
  }
}
