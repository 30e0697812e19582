import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Platform
import Rendering
import Testing
import Vocabulary
import WindowModel

/// Drafts, the stack of Undo, and acting on a whole list.
struct WordsTests {
  @MainLoop private func resolve(_ keys: String..., in w: WindowBench) async {
    for key in keys {
      await w.select(key)
      w.model.offers.target?.offers.last.map(w.model.actions.choose)
      await w.rest()
    }
  }

  @MainLoop private func undo(in w: WindowBench) async {
    w.model.undo.takeBack()
    await w.rest()
  }

  @MainLoop private func resolved(in w: WindowBench) -> [String] {
    w.agent.records.filter { $0.value["status"] == .string("done") }.keys.sorted()
  }

  @Test(arguments: [nil, "And another thing"])
  func aReplyThatIsUndoneIsADraftAgain(typedSince: String?) async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.type("Thanks")
      w.model.actions.sendReply()
      await w.rest()
      typedSince.map(w.type)
      await undo(in: w)
      #expect(w.agent.records["n1"]?["reply"] == .string(""))
      #expect(
        w.model.writes.drafts.all.map(\.text) == [
          ["Thanks", typedSince].compactMap(\.self).joined(separator: "\n\n")
        ])
    }
  }

  @Test(arguments: [false, true])
  func anEditThatIsUndoneIsADraftAgainUnlessItStays(changesAgain: Bool) async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.model.editors.edit("title")
      let key = try #require(w.model.offers.target?.draft(.field("title")))
      w.model.writes.type("A better title", into: key)
      w.model.editors.save("title")
      await w.rest()
      if changesAgain { w.agent.change("n1", ["stars": .int64(1)]) }
      await undo(in: w)
      #expect(w.agent.records["n1"]?["title"] == .string(changesAgain ? "A better title" : "n1"))
      #expect(w.model.writes.drafts.all.map(\.text) == (changesAgain ? [] : ["A better title"]))
      #expect(w.model.writes.failures[key] == nil)
    }
  }

  @Test(arguments: [
    ("Second", "First\n\nSecond"), ("First, and more", "First, and more"),
    ("Firstly", "First\n\nFirstly"), ("HeadFirst", "First\n\nHeadFirst"),
  ])
  func anUndoneEditJoinsWhatHasBeenTypedSince(since: String, draft: String) async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      let key = try #require(w.model.offers.target?.draft(.field("title")))
      w.model.editors.edit("title")
      w.model.writes.type("First", into: key)
      w.model.editors.save("title")
      await w.rest()
      w.model.editors.edit("title")
      w.model.writes.type(since, into: key)
      await undo(in: w)
      #expect(w.model.writes.drafts[key] == draft)
    }
  }

  @Test(arguments: [false, true])
  func aDiscardedDraftComesBack(fromTheList: Bool) async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.type("Thanks")
      if fromTheList {
        w.model.editors.discard(w.model.writes.drafts.all[0])
      } else {
        w.model.editors.discard(try #require(w.replyKey))
      }
      await w.rest()
      #expect(w.model.writes.drafts.all == [])
      await undo(in: w)
      #expect(w.model.writes.drafts.all.map(\.text) == ["Thanks"])
    }
  }

  @Test func aDraftThatTheDiskRefusesIsListedAndReportedOnce() async throws {
    try await WindowBench.run { w in
      var toasts: [String] = []
      w.model.views.onEffect = { if case .toast(let text, _, _) = $0 { toasts.append(text) } }
      try Files.write([], to: Files.parent(of: w.locations.drafts(of: "test")))
      await w.select("n1")
      w.type("Half")
      w.type("Half a reply")
      #expect(w.model.writes.drafts.all.map(\.text) == ["Half a reply"])
      #expect(toasts == ["Drafts cannot be saved"])
      #expect(w.model.saveDraftsForClosing()?.heading == "Drafts cannot be saved")
      try Files.remove(Files.parent(of: w.locations.drafts(of: "test")))
      #expect(w.model.saveDraftsForClosing() == nil)
      #expect(Drafts(locations: w.locations)[try #require(w.replyKey)] == "Half a reply")
    }
  }

  @Test func aNewRecordIsADraftOfItsAccountWhileItHasWords() async throws {
    try await WindowBench.run { w in
      let file =
        "[account test]\nserver = http://127.0.0.1:9\ncontainer = iCloud.a\nenvironment = development\napi-token = t\n"
      try Files.write(Array(file.utf8), to: w.locations.configuration)
      let commands = CommandRunner(configuration: w.locations.configuration)
      let fields = [("title", "STRING"), ("list", "REFERENCE"), ("photo", "ASSET")].compactMap {
        SchemaField(line: ["field": $0, "type": $1])
      }
      let source = ListSource(account: nil, database: .public, zone: nil, recordType: "Note")
      let link = FieldValue.reference(Reference(recordName: "l1", action: .deleteSelf))
      let parent = RecordDraft.Parent(
        name: "l1", title: "Groceries",
        relation: Relation(recordType: "Note", field: "list", value: link))
      let form = try RecordForm(
        RecordDraft(in: source, fields: fields, parent: parent), model: w.model,
        commands: commands)
      form.values["title"] = " "
      #expect(w.model.writes.drafts.all == [])
      form.values["title"] = "Eggs"
      form.values["photo"] = "/eggs.png"
      #expect(DraftFiles(w.locations).count(of: "test") == 1)
      w.model.editors.discard(try #require(w.model.writes.drafts.all.first))
      await w.rest()
      await undo(in: w)
      let entry = try #require(w.model.writes.drafts.all.first)
      #expect(entry.text == "Eggs\nPhoto: /eggs.png")
      let later = RecordForm(continuing: entry, model: w.model, commands: commands)
      #expect(later?.title == "New Note · Groceries")
      #expect(later?.rows.contains { $0.key == "list" } == false)
      #expect(
        later?.arguments == [
          "title=Eggs", "photo:asset=/eggs.png", "list:json=" + link.json.serialized,
        ])
    }
  }

  @Test func anEmptyBrowsedListNamesItsDatabase() async throws {
    try await WindowBench.run(records: 0) { w in
      w.model.navigator.go(
        to: .browse(ListSource(account: "test", database: .private, zone: nil, recordType: "Note")))
      await w.rest()
      #expect(w.model.notice?.detail == "This is the private database. Browse… shows the others.")
    }
  }

  @Test func undoAfterADeletionSaysSoAndLeavesTheStepBefore() async throws {
    try await WindowBench.run { w in
      var effects: [ViewLink.Effect] = []
      await resolve("n1", in: w)
      await w.select("n2")
      w.model.views.confirm = { _ in true }
      w.model.actions.deleteRecords()
      await w.rest()
      w.model.views.onEffect = { effects.append($0) }
      await undo(in: w)
      #expect(resolved(in: w) == ["n1"])
      await undo(in: w)
      #expect(effects == [.toast("“Delete” cannot be undone"), .toast("Undone for “n1”")])
    }
  }

  @Test func anUndoThatWorksForSomeSaysForHowMany() async throws {
    try await WindowBench.run { w in
      var effects: [ViewLink.Effect] = []
      await w.select("n1", "n2", "n3")
      w.model.actions.choose(try #require(w.model.offers.target?.offers.last))
      await w.rest()
      w.agent.change("n2", ["stars": .int64(1)])
      w.model.views.onEffect = { effects.append($0) }
      await undo(in: w)
      #expect(
        effects == [
          .toast(
            "Undone for 2 of 3", detail: "n2: Nothing was written, since the record has changed.")
        ])
    }
  }

  @Test func aColleaguesReplyIsAnnouncedAtTheBox() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.type("Thanks")
      let key = try #require(w.replyKey)
      w.agent.change("n1", ["stars": .int64(1)])
      await w.rest()
      #expect(w.model.writes.failures[key] == nil)
      w.agent.change("n1", ["reply": .string("Fixed")])
      await w.rest()
      #expect(w.model.writes.failures[key] == "Changed by somebody else meanwhile: Reply")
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

  @Test func undoGoesBackThroughSeveralRecordsAndSeveralWritesToOne() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.type("Thanks")
      w.model.actions.sendReply()
      await w.rest()
      await resolve("n1", "n2", in: w)
      #expect(resolved(in: w) == ["n1", "n2"])
      for _ in 0..<3 { w.model.undo.takeBack() }
      await w.rest()
      #expect(resolved(in: w) == [])
      #expect(w.agent.records["n1"]?["reply"] == .string(""))
    }
  }

  @Test func aRefusedUndoSaysSoAndLeavesTheEarlierSteps() async throws {
    try await WindowBench.run { w in
      var effects: [ViewLink.Effect] = []
      await resolve("n1", "n2", in: w)
      w.agent.change("n2", ["stars": .int64(1)])
      w.model.views.onEffect = { effects.append($0) }
      await undo(in: w)
      #expect(
        effects == [
          .toast("Could not undo", detail: "n2: Nothing was written, since the record has changed.")
        ])
      await undo(in: w)
      #expect(resolved(in: w) == ["n2"])
    }
  }

  @Test(arguments: [false, true])
  func aDraftIsInReachWhateverBecameOfItsRecord(vanishes: Bool) async throws {
    try await WindowBench.run { w in
      w.model.navigator.go(to: .subscription("notes"), mode: .records)
      await w.rest()
      await w.select("n1")
      w.type("Half a reply")
      if vanishes { w.agent.vanish("n1") } else { await resolve("n1", in: w) }
      await w.rest()
      #expect(w.model.sidebar.first { $0.place == .drafts }?.unread == 1)
      w.model.navigator.go(to: .drafts)
      await w.rest()
      w.model.navigator.moveSelection(by: 1)
      await w.rest()
      let shown =
        w.model.editors.strayDrafts.map(\.text)
        + [w.replyKey].compactMap { $0.flatMap { w.model.writes.drafts[$0] } }
      #expect(shown == ["Half a reply"])
      w.replyKey.map(w.model.writes.discard)
      w.model.editors.strayDrafts.forEach(w.model.editors.discard)
      await w.rest()
      #expect(Files.names(in: w.locations.drafts(of: "test")) == [])
      #expect(!w.model.sidebar.contains { $0.place == .drafts })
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
      #expect(resolved(in: w).count == 60)
    }
  }

  @Test func aRelatedRecordDoesNotShowTheDraftOfTheOneThatLedToIt() async throws {
    try await WindowBench.run { w in
      w.agent.referrers = [RecordRow(id: "r-n2", title: "n2")]
      await w.select("n1")
      w.type("For n1")
      w.model.navigator.go(to: .drafts)
      await w.rest()
      w.model.navigator.moveSelection(by: 1)
      await w.rest()
      w.model.record.show(referrer: try #require(w.model.record.referrers.first))
      await w.rest()
      #expect(w.model.record.reply?.item.recordKey == "n2" && w.model.editors.strayDrafts == [])
    }
  }

  @Test func anEditorIsADraftOnlyOnceItHasBeenTypedIn() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.model.editors.edit("status")
      #expect(w.model.writes.drafts.all == [])
      w.model.writes.type(
        "closed", into: try #require(w.model.offers.target).draft(.field("status")))
      #expect(w.model.writes.drafts.all.map(\.text) == ["closed"])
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

  @Test func aBatchThatIsStoppedLeavesTheRestSelected() async throws {
    try await WindowBench.run(records: 120) { w in
      w.model.navigator.selectAll()
      await w.rest()
      w.model.offers.target?.offers.last.map(w.model.actions.choose)
      await w.clock.advance(by: .milliseconds(100))
      w.model.writes.stop()
      await w.rest()
      #expect(resolved(in: w).count == 50)
      #expect(w.model.list.rows.selection.count == 70)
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
