import CloudKitModel
import Harness
import Inbox
import Platform
import Testing

struct ReferenceTests {
  static let reports =
    "[subscription reports]\nzone = Zone\nrecord-type = Note\npredicate = n == 1\ntitle = About {post.title}\n"

  static func about(_ name: String) -> [String: FieldValue] {
    ["n": .int64(1), "post": .reference(Reference(recordName: name))]
  }

  @Test func aPageOfChangesCostsOneLookup() async throws {
    try await World.run { world in
      try await world.save(["post"])
      try await world.start(Self.reports)
      await world.kill()
      try world.cloud.inject("drop-pushes")
      try await world.save((0..<50).map { "r\($0)" }, Self.about("post"))
      try await world.start()
      #expect(try world.items().map(\.title) == Array(repeating: "About post", count: 50))
      #expect(world.count(of: "records/lookup") == 1)
    }
  }

  @Test func aRecordThatRefersToItselfEnds() async throws {
    try await World.run { world in
      try await world.start(Self.reports)
      try await world.save(["loop"], Self.about("loop"))
      #expect(try world.items().map(\.title) == ["About loop"])
    }
  }

  @Test func aSlowReferenceDelaysNoItemPastTwoSeconds() async throws {
    try await World.run { world in
      try await world.save(["post"])
      try await world.start(Self.reports)
      world.network = { [clock = world.clock] request in
        if String(decoding: request.body, as: UTF8.self).contains(#""post""#) {
          await clock.sleep(for: .seconds(20))
        }
        return nil
      }
      try await world.save(["r"], Self.about("post"))
      await world.clock.advance(by: .seconds(1.9))
      #expect(try world.events() == ["created r"])
    }
  }
}
