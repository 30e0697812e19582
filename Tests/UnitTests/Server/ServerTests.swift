import CloudKitModel
import Harness
import LocalServer
import Platform
import Testing

/// The server against literal JSON, so that a misreading in the shared model cannot pass.
@MainLoop
struct Wire {
  let clock = ManualClock()
  let cloud: LocalCloud

  init() throws { cloud = try LocalCloud(clock: clock) }

  nonisolated static func run(_ body: @escaping @MainLoop (Wire) async throws -> Void) async throws
  {
    try await onLoop {
      let wire = try Wire()
      try await wire.call(
        "private/zones/modify",
        #"{"operations":[{"operationType":"create","zone":{"zoneID":{"zoneName":"Z"}}}]}"#)
      try await body(wire)
    }
  }

  func send(_ target: String, _ body: String? = nil, headers: [String: String] = [:]) async throws
    -> HTTPResponse
  {
    let url = try #require(
      WebAddress(target.hasPrefix("http") ? target : "http://127.0.0.1" + target))
    return await cloud.respond(
      to: HTTPRequest(
        body == nil ? "GET" : "POST", url, headers: headers, body: Array((body ?? "").utf8)))
  }

  @discardableResult
  func call(
    _ path: String, _ body: String? = nil, as query: String = "ckWebAuthToken=owner",
    in environment: String = "development"
  ) async throws -> JSON {
    try JSON(
      parsing: await send("/database/1/iCloud.t/\(environment)/\(path)?ckAPIToken=t&\(query)", body)
        .body)
  }

  @discardableResult
  func modify(
    _ type: String, _ record: String, zone: String = "Z", as query: String = "ckWebAuthToken=owner"
  ) async throws -> JSON {
    let reply = try await call(
      "private/records/modify",
      #"{"zoneID":{"zoneName":"\#(zone)"},"operations":[{"operationType":"\#(type)","record":\#(record)}]}"#,
      as: query)
    return reply["records"][0].present ?? reply
  }

  @discardableResult
  func subscribe(
    _ subscription: String, to database: String = "private", in environment: String = "development"
  ) async throws -> JSON {
    try await call(
      database + "/subscriptions/modify",
      #"{"operations":[{"operationType":"create","subscription":\#(subscription)}]}"#,
      in: environment
    )["subscriptions"][0]
  }

  func device(_ client: String = "desk") async throws -> String {
    let reply = try await send(
      "/device/1/iCloud.t/development/tokens/create?ckAPIToken=t&ckWebAuthToken=owner",
      #"{"apnsEnvironment":"development","clientId":"\#(client)"}"#)
    return try #require(JSON(parsing: reply.body)["webcourierURL"].string)
  }

  /// Every push that waits for the device.
  func pushes(at url: String) async throws -> [JSON] {
    var pushes: [JSON] = []
    let poller = spawn {
      while let push = try? JSON(parsing: await send(url).body) { pushes.append(push) }
    }
    await MainLoop.settled()
    poller.cancel()
    await poller.value
    return pushes
  }
}

struct ServerTests {
  static let note =
    #"{"recordName":"a","recordType":"N","fields":{"n":{"value":1},"s":{"value":"x"}}}"#
  static let onNotes =
    #""subscriptionType":"query","query":{"recordType":"N"},"firesOn":["create","update","delete"]"#

  @Test(arguments: [
    ("public/changes/zone", #"{"zones":[{"zoneID":{"zoneName":"Z"}}]}"#, "BAD_REQUEST"),
    ("private/changes/zone", #"{"zones":[{"zoneID":{"zoneName":"_defaultZone"}}]}"#, "BAD_REQUEST"),
    ("private/changes/zone", #"{"zones":[{"zoneID":{"zoneName":"None"}}]}"#, "ZONE_NOT_FOUND"),
    (
      "private/changes/zone", #"{"zones":[{"zoneID":{"zoneName":"Z"},"syncToken":"junk"}]}"#,
      "continuation"
    ),
    (
      "public/zones/modify",
      #"{"operations":[{"operationType":"create","zone":{"zoneID":{"zoneName":"Y"}}}]}"#,
      "BAD_REQUEST"
    ),
    (
      "public/records/modify",
      #"{"atomic":true,"operations":[{"operationType":"create","record":\#(note)}]}"#, "atomic"
    ),
    (
      "public/records/modify", #"{"operations":[{"operationType":"update","record":\#(note)}]}"#,
      "recordChangeTag"
    ),
    (
      "public/records/modify",
      #"{"operations":[{"operationType":"create","record":{"recordType":"N","fields":{"t":{"value":1.5,"type":"TIMESTAMP"}}}}]}"#,
      "BAD_REQUEST"
    ),
    (
      "public/records/modify",
      #"{"operations":[{"operationType":"create","record":{"recordType":"N","fields":{"t":{"value":1,"isEncrypted":true}}}}]}"#,
      "encrypted"
    ),
    (
      "public/records/modify",
      #"{"operations":[{"operationType":"create","record":{"recordType":"N","fields":{"f":{"value":{"fileChecksum":"c"}}}}}]}"#,
      "receipt"
    ),
    (
      "public/records/modify",
      #"{"operations":[{"operationType":"create","record":{"recordType":"N","fields":{"r":{"value":{"recordName":"x","action":"VALIDATE"}}}}}]}"#,
      "VALIDATING_REFERENCE_ERROR"
    ),
    ("public/records/lookup", #"{"records":[{"recordName":"none"}]}"#, "NOT_FOUND"),
    (
      "public/records/lookup",
      #"{"records":[\#(Array(repeating: "{}", count: 201).joined(separator: ","))]}"#, "1 to 200"
    ),
    (
      "public/records/query",
      #"{"query":{"recordType":"N","filterBy":[{"comparator":"IN","fieldName":"n","fieldValue":{"value":[1]}}]}}"#,
      "list type"
    ),
    ("public/tokens/create", "{}", "method not allowed"),
    ("public/subscriptions/list", "{}", "method not allowed"),
  ])
  func itRefusesWhatAppleRefuses(path: String, body: String, refusal: String) async throws {
    try await Wire.run { wire throws in
      let reply = try await wire.call(path, body).serialized
      #expect(reply.contains("serverErrorCode") && reply.contains(refusal), "\(reply)")
    }
  }

  @Test(arguments: [
    ("shared", onNotes), ("public", #""subscriptionType":"database""#),
    ("private", #""subscriptionType":"zone","zoneID":{"zoneName":"_defaultZone"}"#),
    (
      "private",
      onNotes + #","notificationInfo":{"additionalFields":["a","b","c","d","e","f","g"]}"#
    ),
  ])
  func subscriptionsAreAllowedOnlyWhereAppleAllowsThem(database: String, keys: String) async throws
  {
    try await Wire.run { wire throws in
      let reply = try await wire.subscribe(#"{"subscriptionID":"s",\#(keys)}"#, to: database)
      #expect(
        reply["serverErrorCode"].string == "BAD_REQUEST" && reply["subscriptionID"].string == "s")
    }
  }

  @Test func duplicatesAndNewShapesInProductionAreRefused() async throws {
    try await Wire.run { wire throws in
      let first = #"{"subscriptionID":"a",\#(Self.onNotes)}"#
      #expect(
        try await wire.subscribe(first, in: "production")["reason"].string?.contains("production")
          == true)
      for _ in 0..<2 {
        #expect(try await wire.subscribe(first)["subscriptionType"].string == "query")
      }
      #expect(
        try await wire.subscribe(#"{"subscriptionID":"b",\#(Self.onNotes)}"#)["serverErrorCode"]
          .string == "INTERNAL_ERROR")
      #expect(
        try await wire.subscribe(first, in: "production")["subscriptionType"].string == "query")
    }
  }

  @Test func webTokensRotateAndAreBoundToTheirAPIToken() async throws {
    try await Wire.run { wire throws in
      let path = "/database/1/iCloud.t/development/public/users/caller?ckAPIToken="
      let anonymous = try await wire.send(path + "t")
      #expect(
        try anonymous.status == 421 && JSON(parsing: anonymous.body)["redirectURL"].string != nil)
      let token = try #require(
        await wire.send(path + "t&ckWebAuthToken=owner").headers["x-apple-cloudkit-web-auth-token"])
      #expect(
        try await wire.send(path + "t&ckWebAuthToken=" + token).status == 421,
        "a + that is not encoded is a space")
      #expect(
        try await wire.send(path + "other&ckWebAuthToken=" + token.percentEncoded).status == 421)
      for _ in 0..<2 {
        #expect(try await wire.send(path + "t&ckSession=" + token.percentEncoded).status == 200)
      }
      try wire.cloud.inject("single-use-tokens")
      #expect(try await wire.send(path + "t&ckWebAuthToken=" + token.percentEncoded).status == 421)
    }
  }

  @Test func writesFollowTheirTagsAndBatchesAreAtomic() async throws {
    try await Wire.run { wire throws in
      let tag = try #require(await wire.modify("create", Self.note)["recordChangeTag"].string)
      #expect(try await wire.modify("create", Self.note)["serverErrorCode"].string == "EXISTS")
      let edit = #"{"recordName":"a","recordChangeTag":"\#(tag)","fields":{"n":{"value":2}}}"#
      #expect(
        try await wire.modify("update", edit)["fields"]
          == json(#"{"n":{"value":2,"type":"INT64"},"s":{"value":"x","type":"STRING"}}"#))
      #expect(try await wire.modify("update", edit)["serverErrorCode"].string == "CONFLICT")
      #expect(try await wire.modify("forceReplace", edit)["fields"]["s"] == .null)
      let batch = try await wire.call(
        "private/records/modify",
        #"{"zoneID":{"zoneName":"Z"},"operations":[{"operationType":"create","record":{"recordName":"b","recordType":"N"}},{"operationType":"create","record":\#(Self.note)}]}"#
      )
      #expect(batch["records"].elements[each: "serverErrorCode"] == ["ATOMIC_ERROR", "EXISTS"])
      try await wire.modify(
        "create",
        #"{"recordName":"b","recordType":"N","fields":{"p":{"value":{"recordName":"a","action":"DELETE_SELF"}}}}"#
      )
      try await wire.modify("forceDelete", #"{"recordName":"a"}"#)
      let changes = try await wire.call(
        "private/changes/zone", #"{"zones":[{"zoneID":{"zoneName":"Z"}}]}"#)["zones"][0]
      #expect(
        try changes["records"]
          == json(#"[{"recordName":"a","deleted":true},{"recordName":"b","deleted":true}]"#))
    }
  }

  @Test func queriesPageSortAndTrailWrites() async throws {
    try await Wire.run { wire throws in
      for n in [3, 1, 2, 9] {
        try await wire.modify(
          "create", #"{"recordName":"r\#(n)","recordType":"N","fields":{"n":{"value":\#(n)}}}"#)
      }
      func names(_ sort: String) async throws -> [[String]] {
        var pages: [[String]] = []
        var marker: JSON = .null
        repeat {
          let page = try await wire.call(
            "private/records/query",
            #"{"zoneID":{"zoneName":"Z"},"resultsLimit":2,"continuationMarker":\#(marker.serialized),"query":{"recordType":"N","sortBy":[\#(sort)],"filterBy":[{"comparator":"LESS_THAN","fieldName":"n","fieldValue":{"value":5}}]}}"#
          )
          pages.append(page["records"].elements[each: "recordName"])
          marker = page["continuationMarker"]
        } while marker != .null
        return pages
      }
      #expect(try await names("") == [["r3", "r1"], ["r2"]])
      #expect(try await names(#"{"fieldName":"n","ascending":false}"#) == [["r3", "r2"], ["r1"]])
      try wire.cloud.inject("lag-queries=3s")
      #expect(try await names("") == [[]])
    }
  }

  @Test func aPushHasApplesShapeAndIsHandedOutOnceToOtherDevices() async throws {
    try await Wire.run { wire throws in
      let desk = try await wire.device()
      let writer = try await wire.device("writer")
      try await wire.subscribe(
        #"{"subscriptionID":"q",\#(Self.onNotes),"notificationInfo":{"alertBody":"Hi","shouldBadge":true,"additionalFields":["s"]}}"#
      )
      try await wire.subscribe(
        #"{"subscriptionID":"z","subscriptionType":"zone","zoneID":{"zoneName":"Z"}}"#)
      try await wire.subscribe(
        #"{"subscriptionID":"once","subscriptionType":"query","query":{"recordType":"N"},"firesOn":["update"],"firesOnce":true}"#
      )
      try await wire.modify("create", Self.note, as: "ckWebAuthToken=owner&clientId=writer")
      let pushes = try await wire.pushes(at: desk)
      let user = LocalCloud.userRecordName(of: "owner")
      let id = pushes[0]["ck"]["nid"].serialized
      let common = #""ce":2,"cid":"iCloud.t","ckuserid":"\#(user)","nid":\#(id)"#
      let expected = """
        [{"aps":{"alert":"Hi","badge":1},"ck":{\(common),"aux":{},"qry":{"sid":"q","dbs":1,"fo":1,"rid":"a","zid":"Z","zoid":"\(user)","af":{"s":"x"}}}},
         {"ck":{\(common),"fet":{"sid":"z","dbs":1,"zid":"Z","zoid":"\(user)"}}}]
        """
      #expect(try pushes.json == json(expected))
      #expect(try await wire.pushes(at: desk).isEmpty)
      #expect(try await wire.pushes(at: writer).isEmpty)
      for _ in 0..<2 { try await wire.modify("forceUpdate", Self.note) }
      let later = try await wire.pushes(at: desk)
      #expect(later.compactMap { $0["aps"]["badge"].integer } == [2, 3])
      #expect(later.count { $0["ck"]["qry"]["sid"].string == "once" } == 1)
    }
  }

  @Test func anOversizedPushIsPrunedInApplesOrder() async throws {
    try await Wire.run { wire throws in
      let desk = try await wire.device()
      try await wire.subscribe(
        #"{"subscriptionID":"q",\#(Self.onNotes),"notificationInfo":{"shouldBadge":true,"alertBody":"\#(String(repeating: "x", count: 5000))"}}"#
      )
      try await wire.modify("create", Self.note)
      let push = try #require(await wire.pushes(at: desk).first)
      #expect(
        push.bytes.count <= 4096 && push["ck"]["p"] != .null && push["ck"]["qry"]["rid"] == .null
          && push["aps"] == ["badge": 1])
    }
  }

  @Test(arguments: [
    ("http://127.0.0.1/", ["origin": "http://evil.example"]), ("http://evil.example/", [:]),
    ("http://127.0.0.1/local/faults", ["sec-fetch-site": "same-site"]),
    (
      "http://127.0.0.1/database/1/c/development/public/zones/list?ckAPIToken=t",
      ["sec-fetch-site": "cross-site", "sec-fetch-dest": "document"]
    ),
  ])
  func otherWebOriginsAreTurnedAway(url: String, headers: [String: String]) async throws {
    try await Wire.run { wire throws in
      let status = try await wire.send(url, headers: headers).status
      #expect(status == 403)
    }
  }
}
