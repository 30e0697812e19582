import CloudKitModel
import Harness
import Inbox
import Platform
import Testing

@testable import Agent

/// The files of ntfy messages, and the long texts that the server makes files of.
struct NtfyFileTests {
  enum Way: CaseIterable {
    case stream, replay, secondLook, beforeFirstContact
  }

  private static let alerts = NtfyFeedTests.alerts

  @MainLoop
  private static func publishLongText(in world: World) {
    world.ntfy.file = ("the long text", world.clock.uptime + .milliseconds(100))
    let attachment: JSON = [
      "name": "attachment.txt", "type": "text/plain", "url": "http://127.0.0.1/file/id0.txt",
      "size": 13,
    ]
    world.ntfy.publish("You received a file: attachment.txt", ["attachment": attachment])
  }

  @Test(arguments: Way.allCases)
  func aLongTextIsReadOnceHoweverItComes(way: Way) async throws {
    try await World.run { world in
      world.followsSections = true
      world.ntfy.isReachable = way != .beforeFirstContact
      try await world.start(Self.alerts)
      await world.clock.advance(by: .seconds(1))
      if way == .replay { world.ntfy.isReachable = false }
      if way == .secondLook { world.ntfy.reachesStreams = false }
      Self.publishLongText(in: world)
      await world.clock.advance(by: .seconds(20))
      world.ntfy.isReachable = true
      await world.clock.advance(by: .seconds(120))
      #expect(try world.items().map(\.body) == ["the long text"])

      let downloads = world.ntfy.downloads
      try await world.start()
      await world.clock.advance(by: .seconds(10))
      #expect(world.ntfy.downloads == downloads)
    }
  }

  @Test(
    arguments: [
      "message CONTAINS 'long'", "p > 4 OR msg BEGINSWITH 'the'", "self CONTAINS 'long'",
    ], [[], [429, 429], [0], [503]])
  func everyLongTextThatAPredicateTestsIsRead(predicate: String, refusals: [Int]) async throws {
    try await World.run { world in
      try await world.start(Self.alerts + "predicate = " + predicate)
      await world.clock.advance(by: .seconds(10))
      await world.kill()
      for _ in 0..<8 { Self.publishLongText(in: world) }
      world.ntfy.downloadRefusals = refusals
      try await world.start()
      await world.clock.advance(by: .seconds(120))
      #expect(try world.items().map(\.body) == Array(repeating: "the long text", count: 8))
      #expect(world.losses == [])
    }
  }

  @Test(
    arguments: [403, 404, 429, 500], ["message CONTAINS 'long'", "NOT message CONTAINS 'text'"])
  func aTestedTextThatCannotBeHadIsToldOfAndHoldsNothingUp(status: Int, predicate: String)
    async throws
  {
    try await World.run { world in
      try await world.start(Self.alerts + "predicate = " + predicate)
      await world.clock.advance(by: .seconds(10))
      await world.kill()
      for _ in 0..<8 { Self.publishLongText(in: world) }
      world.ntfy.publish("not long")
      world.ntfy.downloadRefusals = Array(repeating: status, count: 1000)
      try await world.start()
      await world.clock.advance(by: .seconds(30))
      #expect(try world.items().map(\.body) == ["not long"])
      #expect(world.losses.count == 1 && world.losses[0].contains("alerts"))
    }
  }

  @Test func aLongTextIsNotFetchedAgainAsAFile() async throws {
    try await Desk.run { desk in
      let world = desk.world
      try await desk.start(Self.alerts)
      await world.clock.advance(by: .seconds(10))
      Self.publishLongText(in: world)
      await world.clock.advance(by: .seconds(1))
      let downloads = world.ntfy.downloads
      let item = try #require(try world.items().first)
      try await desk.parts.records.files.secureAttachment(of: item)
      #expect(item.body == "the long text" && world.ntfy.downloads == downloads)
    }
  }

  @Test func aLongTextThatIsOlderThanItsSubscriptionIsNotRead() async throws {
    try await World.run { world in
      world.followsSections = true
      Self.publishLongText(in: world)
      await world.clock.advance(by: .seconds(60))
      world.ntfy.isReachable = false
      try await world.start(Self.alerts)
      await world.clock.advance(by: .seconds(20))
      world.ntfy.isReachable = true
      await world.clock.advance(by: .seconds(120))
      #expect(!world.ntfy.topicCounts.isEmpty && world.ntfy.downloads == 0)
    }
  }

  @Test func onChangeGetsAFileThatTheServerStoresAfterSendingItsMessage() async throws {
    try await Desk.run { desk in
      let world = desk.world
      try await desk.start(Self.alerts)
      await world.clock.advance(by: .seconds(1))
      let attachment: JSON = [
        "name": "door.log", "url": "http://127.0.0.1/file/id0.log", "size": 4,
        "expires": world.ntfy.seconds + 3600,
      ]
      world.ntfy.file = ("open", world.clock.uptime + .milliseconds(100))
      world.ntfy.publish("hello", ["attachment": attachment])
      await MainLoop.settled()
      let item = try #require(try world.items().first)
      let records = try desk.parts.records
      let fetch = spawn { await Result(awaiting: { try await records.recordAsChanged(of: item) }) }
      await world.clock.advance(by: .seconds(1))
      let record = try await fetch.value.get()
      let path = try #require(record["attachment"]?.assets.first?.downloadPath)
      #expect(try Files.read(path) == Array("open".utf8))
    }
  }

  @Test(arguments: ["icon", "attachment"])
  func onChangeGetsAMessageWhoseFileIsGone(key: String) async throws {
    try await Desk.run { desk in
      let ntfy = desk.world.ntfy
      let url = "http://127.0.0.1/file/gone.png"
      try await desk.start(Self.alerts)
      let attachment: JSON = [
        "name": "gone.png", "url": url, "size": 10, "expires": ntfy.seconds - 1,
      ]
      ntfy.publish("hello", [key: key == "icon" ? url.json : attachment])
      await desk.world.clock.advance(by: .seconds(1))
      let record = try await desk.parts.records.recordAsChanged(
        of: #require(try desk.world.items().first))
      #expect(ntfy.downloads == 1)
      #expect(record[key]?.assets.map { $0.json["path"] } == [.null])
    }
  }
}
