import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

/// The client against literal JSON.
struct ClientTests {
  @MainLoop
  final class Script {
    let clock = ManualClock()
    var requests: [HTTPRequest] = []
    var replies: [HTTPResponse] = []

    func reply(_ body: String, status: Int = 200, headers: [String: String] = [:]) {
      replies.append(HTTPResponse(status: status, headers: headers, body: Array(body.utf8)))
    }

    func container() throws -> Container {
      let transport = DirectTransport { [self] request in
        requests.append(request)
        return replies.removeFirst()
      }
      return Container(
        server: try #require(WebAddress("https://127.0.0.1")), identifier: "iCloud.t",
        environment: .production,
        authentication: .apiToken("api", user: TransientWebToken("1__a+b/c=")), clientID: "me",
        transport: transport, clock: clock)
    }
  }

  @Test func tokensAreEncodedAndRotatedByAnErrorReplyToo() async throws {
    try await onLoop {
      let script = Script()
      script.reply(
        #"{"apnsToken":"tok","webcourierURL":"https://courier.example:443/aps?tok=tok&ttl=43200"}"#,
        headers: ["x-apple-cloudkit-web-auth-token": "2+"])
      script.reply(
        #"{"serverErrorCode":"ACCESS_DENIED"}"#, status: 403,
        headers: ["x-apple-cloudkit-web-auth-token": "3"])
      script.reply("{}")
      let container = try script.container()
      let token = try await container.createDeviceToken()
      await #expect(throws: CloudKitError.self) { try await container.currentUser() }
      try await container.register(token)
      #expect(
        script.requests.map { "\($0.method) \($0.url.target)" } == [
          "POST /device/1/iCloud.t/production/tokens/create?clientId=me&ckAPIToken=api&ckWebAuthToken=1__a%2Bb%2Fc%3D",
          "GET /database/1/iCloud.t/production/public/users/caller?clientId=me&ckAPIToken=api&ckWebAuthToken=2%2B",
          "POST /device/1/iCloud.t/production/tokens/register?clientId=me&ckAPIToken=api&ckWebAuthToken=3",
        ])
      #expect(
        try JSON(parsing: script.requests[2].body)
          == json(#"{"apnsEnvironment":"production","apnsToken":"tok","clientId":"me"}"#))
      #expect(
        token.lifetime == .seconds(43_200) && "\(token.courierURL)" == "https://courier.example")
    }
  }

  @Test func errorsInsideASuccessfulReplyAreErrors() async throws {
    try await onLoop {
      let script = Script()
      let database = try script.container().database(.private)
      script.reply(
        #"{"records":[{"recordName":"a","serverErrorCode":"NOT_FOUND"},{"recordName":"b","fields":{}}]}"#
      )
      #expect(try await database.lookup(["a", "b"]).keys.sorted() == ["b"])
      script.reply(
        #"{"zones":[{"zoneID":{"zoneName":"Z"},"serverErrorCode":"BAD_REQUEST","reason":"Unknown sync continuation type"}]}"#
      )
      let refusal = await #expect(throws: CloudKitError.self) {
        try await database.changes(in: .test, since: "old")
      }
      #expect(refusal?.isRefusedSyncToken == true)
      script.reply(
        #"{"subscriptions":[{"subscriptionID":"s","serverErrorCode":"INTERNAL_ERROR"}]}"#)
      await #expect(throws: CloudKitError.self) {
        try await database.save(Subscription(id: "s", trigger: .database))
      }
      let sent =
        #"{"operations":[{"operationType":"create","subscription":{"subscriptionID":"s","subscriptionType":"database"}}]}"#
      #expect(try JSON(parsing: script.requests[2].body) == json(sent))
      for body in ["<html>Sign in</html>", "{}"] {
        script.reply(body)
        await #expect(throws: Container.UnexpectedReply.self) { try await database.lookup(["a"]) }
      }
    }
  }

  @Test func nothingIsSentBeforeRetryAfterHasPassed() async throws {
    try await onLoop {
      let script = Script()
      let container = try script.container()
      script.reply(#"{"serverErrorCode":"THROTTLED","retryAfter":30}"#, status: 429)
      script.reply(#"{"userRecordName":"_u"}"#)
      for _ in 0..<2 {
        await #expect(throws: CloudKitError.self) { try await container.currentUser() }
      }
      #expect(script.requests.count == 1)
      await script.clock.advance(by: .seconds(30))
      #expect(try await container.currentUser() == "_u")
    }
  }

  @Test func aReplyThatIsTooLargeIsAskedForInSmallerPages() async throws {
    try await onLoop {
      let script = Script()
      script.reply("", headers: ["content-length": "\(Container.replyLimit + 1)"])
      script.reply(
        #"{"zones":[{"records":[{"recordName":"a","deleted":true}],"syncToken":"t","moreComing":true}]}"#
      )
      let page = try await script.container().database(.private).changes(in: .test, since: nil)
      #expect(page.changes == [.deleted(name: "a")] && page.moreComing)
      #expect(
        try script.requests.map { try JSON(parsing: $0.body)["zones"][0]["resultsLimit"].integer }
          == [200, 100])
    }
  }
}
