import CloudKitClient
import CloudKitModel
import Feeds
import Harness
import Inbox
import LocalServer
import Platform
import Testing

/// The ways in which a real server may differ from what is documented.
struct FirstContactTests {
  @Test func aLapsedSignInThatGets401AsksForANewOne() async throws {
    try await World.run { world in
      try await world.start(notes)
      for fault in ["lapsed-401", "expire-sign-in"] { try world.cloud.inject(fault) }
      await world.check()
      #expect(world.status.state == .signedOut)
    }
  }

  @Test func aWrongAPITokenIsStillBlamed() async throws {
    try await World.run { world in
      world.network = { _ in
        HTTPResponse(status: 401, json: CloudKitError(.authenticationFailed, "no"))
      }
      try await world.start(notes)
      #expect(world.status.state == .blocked)
    }
  }

  @Test func aSingleUseTokenInAnErrorReplyIsKept() async throws {
    try await World.run { world in
      for fault in [
        "single-use-tokens", "tokens-in-errors", "refuse-subscriptions", "refuse-tokens",
      ] { try world.cloud.inject(fault) }
      try await world.start(notes)
      try await world.save(["a"])
      await world.check()
      #expect(try world.events() == ["created a"])
    }
  }

  @Test func aTypeThatComesIntoBeingWithoutAnIndexIsSubscribedToWithinAPollInterval() async throws {
    try await World.run { world in
      try world.cloud.inject("only-indexes=nothing")
      world.network = { request in
        String(decoding: request.body, as: UTF8.self).contains("\"Note\"")
          ? HTTPResponse(
            status: 404, json: CloudKitError(.notFound, "Did not find record type: Note")) : nil
      }
      try await world.start("poll-interval = 1m\n" + publicNotes)
      await world.clock.advance(by: .seconds(100))
      world.network = { _ in nil }
      await world.clock.advance(by: .seconds(61))
      try await world.savePublic(["a"])
      #expect(try world.events() == ["created a"])
    }
  }

  @Test func aThrottledAccountShowsTheWaitAndTheRequestsID() async throws {
    try await World.run { world in
      try world.cloud.inject("throttle=2m")
      try await world.start(notes)
      #expect(world.status.detail.contains(/a wait of 2m; request [0-9a-f-]{36}/))
    }
  }

  /// A run with few schedules is meant to be quick, and leaves the large container out.
  @Test(arguments: scheduleSeeds.count < 1000 ? [1000] : [1000, 20_000])
  func aDayOfADefaultSubscriptionCostsUnder600CallsAnd10MB(records: Int) async throws {
    try await World.run { world in
      try await world.savePublic(
        (0..<records).map { "0F8FAD5B-D9CB-469F-A165-\(100_000_000_000 + $0)" })
      await world.clock.advance(by: .seconds(3600))
      try await world.start(publicNotes)
      await world.clock.advance(by: .seconds(60))
      let before = (requests: world.requests.count, bytes: world.bytesReceived)
      await world.clock.advance(by: .seconds(86_400))
      let day = world.requests.dropFirst(before.requests)
      let polls = day.count { $0.request.purpose == .courier }
      let bytes = world.bytesReceived - before.bytes
      print(
        "A day at \(records) records: \(day.count - polls) calls, \(polls) held polls of the courier, \(bytes) bytes"
      )
      #expect(day.count - polls < 600)
      #expect(bytes < 10_000_000)
    }
  }

  @Test func aDeletionWhosePushIsLostIsFoundAsSoonAsStatusSays() async throws {
    try await World.run { world in
      try await world.savePublic((0..<900).map { "r\($0)" })
      await world.clock.advance(by: .seconds(3600))
      try await world.start(publicNotes)
      await world.clock.advance(by: .seconds(60))
      try world.cloud.inject("drop-pushes")
      try await world.delete("r1", in: .default, of: .public)
      let promise = world.status.subscriptions[0].detail.split(
        separator: "without its push within "
      ).last
      let delay = try #require(Duration(parsing: String(promise ?? "")))
      await world.clock.advance(by: delay)
      #expect(try world.events() == ["deleted r1"])
    }
  }
}
