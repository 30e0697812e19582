import AgentAPI
import CloudKitModel
import Configuration
import Feeds
import Harness
import Platform
import Rendering
import Testing
import Vocabulary
import WindowModel

/// Acting on a whole list, and what a list and a record say.
struct WholeListTests {
  @Test func anEmptyBrowsedListNamesItsDatabase() async throws {
    try await WindowBench.run(records: 0) { w in
      w.model.navigator.go(
        to: .browse(ListSource(account: "test", database: .private, zone: nil, recordType: "Note")))
      await w.rest()
      #expect(w.model.notice?.detail == "This is the private database. Browse… shows the others.")
    }
  }

  @Test(arguments: [ListMode.changes, .records])
  func selectAllMeansTheRowsThatAreNotLoadedToo(mode: ListMode) async throws {
    try await WindowBench.run(records: 60) { w in
      w.model.navigator.go(to: .subscription("notes"), mode: mode)
      await w.rest()
      w.model.navigator.selectAll()
      await w.rest()
      w.model.offers.target?.offers.last.map(w.model.actions.choose)
      await w.rest()
      #expect(w.resolved.count == 60)
    }
  }

  @Test(arguments: [
    Place.drafts,
    .browse(ListSource(account: "test", database: nil, zone: nil, recordType: "Note")),
  ])
  func markingAllInAListWithoutItemsMarksNone(place: Place) async throws {
    try await WindowBench.run { w in
      w.model.navigator.go(to: place)
      await w.rest()
      w.model.tidying.markAllRead()
      await w.rest()
      #expect(w.agent.markedRead == [] && !w.model.hasUnread)
    }
  }

  @Test func inANarrowWindowSelectAllLeadsToTheActions() async throws {
    try await WindowBench.run { w in
      w.model.navigator.resize(to: 360)
      w.model.navigator.selectAll()
      await w.rest()
      #expect(w.model.navigator.panes.visible == [.record])
    }
  }

  @Test func aBatchThatIsStoppedLeavesTheRestSelected() async throws {
    try await WindowBench.run(records: 120) { w in
      w.model.navigator.selectAll()
      await w.rest()
      w.model.offers.target?.offers.last.map(w.model.actions.choose)
      await w.clock.advance(by: .milliseconds(100))
      w.model.writes.stop()
      await w.rest()
      #expect(w.resolved.count == 50)
      #expect(w.model.list.rows.selection.count == 70)

      var wasDrawnStopping = false
      w.model.views.onChange = { wasDrawnStopping = w.model.writes.isStopping }
      w.model.offers.target?.offers.last.map(w.model.actions.choose)
      await MainLoop.settled()
      #expect(w.model.writes.batch?.isRunning == true && !wasDrawnStopping)
    }
  }

  @Test func eachListRemembersItsViewFilterAndOrderAlsoThroughARestart() async throws {
    try await WindowBench.run { w in
      w.model.navigator.go(to: .subscription("notes"), mode: .records)
      w.model.navigator.narrow(to: "stars > 1")
      for _ in 0..<2 { w.model.navigator.sort(by: "stars") }
      w.model.navigator.go(to: .all)
      #expect(w.model.list.outlook == Outlook())
      w.model.navigator.go(to: .subscription("notes"))
      let outlook = w.model.list.outlook
      #expect(
        outlook.mode == .records && outlook.predicate == "stars > 1" && outlook.sort == "-stars")
      var memory = WindowMemory(locations: w.locations)
      memory.outlooks = w.model.navigator.outlooks
      try memory.save(in: w.locations)
      #expect(WindowMemory(locations: w.locations).outlooks[.subscription("notes")] == outlook)
    }
  }

  @Test(arguments: [(room: 10, waiting: 0), (room: 2, waiting: 1)])
  func aNewRowWaitsOnlyIfItWouldMoveTheSelectedOneOutOfView(room: Int, waiting: Int) async throws {
    try await WindowBench.run { w in
      w.model.list.room = room
      await w.select("n3")
      w.agent.change("new")
      await w.rest()
      #expect(w.model.list.rows.waiting.count == waiting)
    }
  }

  @Test func aDeletionSaysHowManyRecordsGoWithIt() async throws {
    try await WindowBench.run { w in
      w.agent.referrers = [Reference.Action.deleteSelf, .deleteSelf, .none].enumerated().map {
        number, action in
        var row = RecordRow(id: "c\(number)", title: "")
        row.record = Record(
          name: row.id, type: "Comment",
          fields: ["note": .reference(Reference(recordName: "n1", action: action))])
        return row
      }
      var asked = ""
      w.model.views.confirm = {
        asked = $0.body
        return false
      }
      await w.select("n1")
      w.model.actions.deleteRecords()
      await w.rest()
      #expect(asked.hasSuffix("At least 2 related records go with it. 1 related record stays."))
    }
  }

  @Test func whatChangedDoesNotShowASecret() {
    let old = Record.note(
      "a", ["password": .string("hunter1"), "data": .string(#"{"token":"hunter1"}"#)])
    let new = Record.note(
      "a", ["password": .string("hunter2"), "data": .string(#"{"token":"hunter2"}"#)])
    let changes = RecordContent(
      RecordReply(item: ItemReport(id: "1", title: "a"), record: new), since: old
    ).changes
    #expect(changes.map(\.field).sorted() == ["data", "password"])
    #expect(!changes.contains { ($0.before + $0.removed + $0.added + $0.after).contains("hunter") })
  }

  @Test func aLinkByKeyShowsItsTargetAmongTheValuesAndCanBeEdited() throws {
    var row = Record(
      name: "1:reminders", type: "reminders",
      fields: ["id": .int64(1), "listID": .int64(7), SQLiteData.recordStamp: .int64(1)])
    row.parent = Reference(recordName: "7:lists")
    let address = RecordAddress(database: .private, zone: .test, name: row.name)
    #expect(row.target(of: "listID", from: address)?.name == "7:lists")
    #expect(row.target(of: "id", from: address) == nil)
    var reply = RecordReply(item: ItemReport(id: "1", title: "a"), record: row)
    reply.references["listID"] = Record(
      name: "7:lists", type: "lists", fields: ["title": .string("Home")])
    let field = try #require(RecordContent(reply).values.first)
    #expect(field.text == "Home" && field.link == "listID" && field.entry != nil)
  }

  @Test func thePaneNamesThePersonAndTheButtonsThatAreLeftOut() {
    var record = Record.note("a", ["appVersion": .string("2.9"), "apiKey": .string("k1")])
    record.modified =
      Record(json: [
        "recordName": "a", "modified": ["timestamp": 1, "userRecordName": "_9f3"] as JSON,
      ])?.modified
    var reply = RecordReply(item: ItemReport(id: "1", title: "a"), record: record)
    reply.people = ["_9f3": "Tom"]
    reply.typeFields = ["title", "reply"]
    reply.withheldButtons = ["Open the door"]
    let content = RecordContent(reply)
    #expect(content.subtitle.hasPrefix("Tom"))
    #expect(content.values.map(\.label) == ["App Version"])
    #expect(content.details.map(\.name) == ["apiKey"] && content.emptyFields == ["reply"])
    #expect(content.warnings.contains { $0.hasSuffix("Open the door") })
  }
}
