import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Inbox
import LocalServer
import Platform
import Testing

@testable import Agent

struct WriteTests {
  static func version(
    _ tag: String, _ fields: [String: String], created: Int64 = 1, device: String = "web"
  ) throws -> Record? {
    Record(json: [
      "recordName": "a", "recordType": "Note", "recordChangeTag": tag,
      "fields": fields.mapValues { ["value": $0, "type": "STRING"] },
      "created": ["timestamp": created] as JSON,
      "modified": ["timestamp": 5, "deviceID": device] as JSON,
    ])
  }

  @Test func aWriteWithoutAnAnswerIsSettledByTheRecordThatIsFound() throws {
    let address = RecordAddress(database: .private, zone: .test, name: "a")
    let base = try Self.version("1", ["status": "open"])
    let fields = Record(name: "a", type: "Note", fields: ["status": .string("done")])
    let edit = Write(at: address, on: base, .save(fields))
    let creation = Write(at: address, on: nil, .save(fields))
    let deletion = Write(at: address, on: base, .delete)
    let ours = try #require(try Self.version("2", ["status": "done"]))
    let rows: [(String, Write, Record?, Write.Outcome)] = try [
      ("unchanged", edit, base, .absent),
      ("just our fields", edit, ours, .written(own: .saved(ours))),
      (
        "and another field", edit, Self.version("3", ["status": "done", "note": "x"]),
        .written(own: nil)
      ),
      (
        "by another device", edit, Self.version("2", ["status": "done"], device: "another-device"),
        .written(own: nil)
      ),
      (
        "only another field", edit, Self.version("2", ["status": "open", "note": "x"]), .unknown
      ),
      ("a third value", edit, Self.version("3", ["status": "escalated"]), .unknown),
      ("gone", edit, nil, .unknown),
      ("gone, and made anew", edit, Self.version("9", ["status": "open"], created: 4), .unknown),
      ("not created", creation, nil, .absent),
      ("created", creation, ours, .written(own: .saved(ours))),
      ("not deleted", deletion, base, .absent),
      ("edited, not deleted", deletion, ours, .notWritten),
      ("deleted", deletion, nil, .written(own: .deleted(name: "a"))),
      ("made anew", deletion, Self.version("9", [:], created: 4), .unknown),
    ]
    for (name, write, found, outcome) in rows {
      #expect(
        write.outcome(finding: found, device: "this-computer", isAtOnce: true) == outcome, "\(name)"
      )
    }
    #expect(
      deletion.outcome(finding: nil, device: "this-computer", isAtOnce: false) == .written(own: nil)
    )
  }

  @Test func anEditThatAConflictRevealsStillMakesItsItem() async throws {
    try await Desk.withItem { desk, item in
      try desk.world.cloud.inject("drop-pushes")
      try await desk.world.save(.note("a", title: "edited"))
      #expect(try await desk.act("reply", on: item, input: "x") == .conflict)
      try await desk.open(item)
      #expect(try await desk.act("reply", on: item, input: "x") == nil)
      await desk.world.check()
      #expect(try desk.world.items().map(\.title) == ["a", "edited"])
    }
  }

  @Test func openingAnAddressDoesNotLetAWriteOverwriteAnUnseenChange() async throws {
    try await Desk.withItem { desk, item in
      try desk.world.cloud.inject("drop-pushes")
      try await desk.world.save(.note("a", ["reply": .string("escalated")]))
      #expect(try await desk.act("visit", on: item) == nil)
      #expect(try await desk.act("reply", on: item, input: "x") == .conflict)
      #expect(try await desk.stored()?["reply"] == .string("escalated"))
    }
  }

  @Test(arguments: [false, true])
  func aDeletionThatNeverArrivedDoesNotSilenceALaterOne(isKilled: Bool) async throws {
    try await Desk.withItem { desk, item in
      desk.onWrite { _ in
        await Wakeup().wait()
        throw CancellationError()
      }
      _ = try desk.begin("discard", on: item)
      await desk.world.clock.advance(by: .seconds(isKilled ? 1 : 40))
      if isKilled { await desk.world.crash() }
      try await desk.world.delete("a")
      if isKilled { try await desk.start() }
      #expect(try desk.world.events() == ["created a", "deleted a"])
    }
  }

  @Test(arguments: ["500", "502", "504", "503", "cut", "lost"])
  func aCommitWhoseReplyFailsIsReportedAsWrittenAndIsSilent(reply: String) async throws {
    try await Desk.withItem { desk, item in
      desk.onWrite { request in
        var response = await desk.world.cloud.respond(to: request)
        switch reply {
        case "cut": response.body.removeLast(20)
        case "lost": response.delivery = .hangUp
        case "500":
          response = HTTPResponse(status: 500, json: CloudKitError(.internalError, "oops"))
        case "503":
          response = HTTPResponse(
            status: 503, json: CloudKitError(.tryAgainLater, "busy", retryAfter: .seconds(3)))
        default: response = HTTPResponse(status: Int(reply) ?? 0, body: Array("<html>".utf8))
        }
        return response
      }
      try await #expect(desk.act("reply", on: item, input: "x") == nil)
      await desk.world.check()
      #expect(desk.world.count(of: "records/modify") == 1)
      #expect(try desk.world.events() == ["created a"])
    }
  }

  @Test func aReplyWithNoRecordsIsNotTakenForSuccess() async throws {
    try await Desk.withItem { desk, item in
      desk.onWrite { _ in HTTPResponse(json: try json(#"{"records":[]}"#)) }
      try await #expect(
        desk.act("reply", on: item, input: "x")?.description.contains(
          "does not have the change now") == true)
      #expect(try desk.world.items().map(\.isRead) == [false])
    }
  }

  @Test func aWriteThatNeverArrivesIsAwaitedQuietlyAndThenGivenUp() async throws {
    try await Desk.withItem { desk, item in
      desk.onWrite { _ in HTTPResponse(status: 504) }
      try await desk.act("reply", on: item, input: "x")
      await desk.world.clock.advance(by: .seconds(5))
      let lookups = desk.world.count(of: "records/lookup")
      await desk.world.clock.advance(by: .seconds(600))
      #expect(desk.world.count(of: "records/lookup") == lookups + 1, "one last look")
      try await desk.world.save(.note("b"))
      #expect(try desk.world.events() == ["created a", "created b"])
      await desk.world.check()
      #expect(try desk.world.rowCount(of: "writes") == 0)
    }
  }

  @Test func aSecondTryShowsThatTheFirstCannotArriveAnyMore() async throws {
    try await Desk.withItem { desk, item in
      desk.onWrite { _ in HTTPResponse(status: 504) }
      try await desk.act("reply", on: item, input: "x")
      desk.world.network = { _ in nil }
      try await #expect(desk.act("reply", on: item, input: "x") == nil)
      #expect(
        desk.world.log.events(hiding: .secrets).contains {
          $0.text.hasSuffix("got no answer: not written")
        })
      #expect(try desk.world.events() == ["created a"])
    }
  }

  @Test func anOutcomeIsUnknownOnlyUntilTheServerIsBack() async throws {
    try await Desk.withItem { desk, item in
      desk.world.network = { request in
        if request.isWrite { _ = await desk.world.cloud.respond(to: request) }
        throw HarnessError("the connection was closed")
      }
      try await #expect(
        desk.act("reply", on: item, input: "x")?.description.hasPrefix("it is unknown")
          == true)
      desk.world.network = { _ in nil }
      await desk.world.check()
      #expect(
        desk.world.log.events(hiding: .secrets).contains {
          $0.text.hasSuffix("got no answer: written")
        })
      #expect(try desk.world.events() == ["created a"])
    }
  }

  @Test(arguments: ["reply", "visit"])
  func aDoubleClickRunsAnActionOnce(action: String) async throws {
    try await Desk.withItem { desk, item in
      try desk.world.cloud.inject("latency=200ms")
      let first = try desk.begin(action, on: item, input: "x")
      await desk.world.clock.advance(by: .milliseconds(100))
      #expect(try await desk.act(action, on: item, input: "x") == nil)
      #expect(await first.value == nil)
      #expect(desk.world.count(of: "records/modify") + desk.launched.count == 1)
    }
  }

  @Test func aWriteWhoseCallerLeavesIsSettledAndLogged() async throws {
    try await Desk.withItem { desk, item in
      try desk.world.cloud.inject("latency=5s")
      let caller = try desk.begin("reply", on: item, input: "x")
      await desk.world.clock.advance(by: .seconds(1))
      caller.cancel()
      await desk.world.check()
      #expect(
        desk.world.log.events(hiding: .secrets).contains {
          $0.text.hasSuffix("\(item.id): written")
        })
      #expect(try desk.world.events() == ["created a"])
    }
  }

  @Test func aFractionMayFollowAWholeNumberWhereNoSchemaIsKnown() async throws {
    try await Desk.withItem(.note("a", ["reply": .int64(1)])) { desk, item in
      try await desk.act("reply", on: item, input: "1.5")
      #expect(try await desk.stored()?["reply"] == .double(1.5))
    }
  }

  @Test(arguments: [("1", FieldValue.int64(1)), ("1.5", .double(1.5))])
  func aNumberFieldOfTheSchemaIsWrittenAsANumber(text: String, value: FieldValue) throws {
    let field = try ContainerSchema(parsing: "DEFINE SCHEMA RECORD TYPE Note (price NUMBER);")
      .types[0].field(named: "price")
    #expect(
      try ValueReader("price", known: field, holding: nil).value(of: text) == value)
  }

  @Test func aFieldStaysEncryptedAfterAReplyThatListsOnlyWhatWasWritten() async throws {
    try await Desk.run { desk in
      try await desk.start(
        account + notes + Desk.actions + "[action tick]\nsubscriptions = notes\nset = done=yes\n")
      var record = Record.note("a", ["reply": .string("old")])
      record.encryptedFields = ["reply"]
      try await desk.world.save(record)
      desk.onWrite { request in
        var saved = try JSON(parsing: await desk.world.cloud.respond(to: request).body)["records"][
          0]
        saved["fields"] = try JSON(parsing: request.body)["operations"][0]["record"]["fields"]
        return HTTPResponse(json: ["records": [saved]] as JSON)
      }
      let item = try desk.world.items()[0]
      try await desk.open(item)
      try await desk.act("tick", on: item)
      #expect(try await desk.act("reply", on: item, input: "new") == nil)
      #expect(try await desk.stored()?.encryptedFields == ["reply"])
    }
  }

  @Test func anActionCanMarkAFieldAsEncrypted() async throws {
    try await Desk.run { desk in
      try await desk.start(
        account + notes
          + #"[action seal]\#nsubscriptions = notes\#nset = reply:json='{"value":"x","isEncrypted":true}'"#
      )
      try await desk.world.save(["a"])
      #expect(try await desk.act("seal", on: desk.world.items()[0]) == nil)
      #expect(try await desk.stored()?.encryptedFields == ["reply"])
    }
  }

  @Test func identicalRequestsShareOneLookup() async throws {
    try await Desk.withItem { desk, item in
      try desk.world.cloud.inject("latency=200ms")
      let records = try desk.parts.records
      let before = desk.world.count(of: "records/lookup")
      let readers = (0..<3).map { _ in spawn { await records.lookUp(item).recordIfFound } }
      await desk.world.clock.advance(by: .milliseconds(100))
      readers[0].cancel()
      await desk.world.clock.advance(by: .seconds(1))
      #expect(await readers[2].value?.name == "a")
      #expect(desk.world.count(of: "records/lookup") == before + 1)
    }
  }

  @Test func fiftyAbandonedLookupsDelayTheNextBannerByAtMostOneRoundTrip() async throws {
    try await Desk.run { desk in
      let world = desk.world
      let trip = Duration.milliseconds(200)
      try await desk.start(account + notes)
      try await world.save((0..<50).map { "r\($0)" })
      await world.clock.advance(by: .seconds(30))
      world.network = { request in
        if request.purpose != .courier { await world.clock.sleep(for: trip) }
        return nil
      }
      let records = try desk.parts.records
      for item in try world.items() {
        let reader = spawn { _ = try? await records.current(of: item) }
        await world.clock.advance(by: .milliseconds(30))
        reader.cancel()
      }
      try await world.save(["next"])
      await world.clock.advance(by: trip * 2)
      #expect(try world.events().last == "created next")
    }
  }

  @Test func aWriteToAReadOnlyShareNamesItsOwnerAsTheRemedy() async throws {
    try await Desk.run { desk in
      let world = desk.world
      let url = try #require(WebAddress("http://127.0.0.1/local/share"))
      try await world.app(as: "friend").database(.private).createZone(.test)
      _ = await world.cloud.respond(
        to: HTTPRequest(
          "POST", url, body: Array("container=iCloud.test&owner=friend&zone=Zone&with=owner".utf8)))
      try world.cloud.inject("read-only-shares")
      try await desk.start(
        account + "[subscription notes]\nkind = database\ndatabase = shared\n" + Desk.actions)
      try await world.save(.note("a"), as: "friend")
      let failure = try await desk.act("reply", on: #require(try world.items().first), input: "x")
      #expect(failure?.description.contains("Ask its owner") == true)
    }
  }

  @Test func aWriteToARecordThatWasMadeAnewHidesNotItsCreation() async throws {
    try await Desk.withItem { desk, item in
      try await desk.world.delete("a")
      try desk.world.cloud.inject("drop-pushes")
      try await desk.world.save(.note("a", title: "anew"))
      try await desk.open(item)
      #expect(try await desk.act("reply", on: item, input: "x") == nil)
      #expect(try desk.world.events() == ["created a", "deleted a", "created a"])
    }
  }
}
