import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Platform
import Rendering
import Testing
import Vocabulary

@testable import WindowModel

struct DraftTests {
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
      await w.undo()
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
      await w.undo()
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

  @Test(arguments: [false, true])
  func aDraftIsInReachWhateverBecameOfItsRecord(vanishes: Bool) async throws {
    try await WindowBench.run { w in
      w.model.navigator.go(to: .subscription("notes"), mode: .records)
      await w.rest()
      await w.select("n1")
      w.type("Half a reply")
      if vanishes { w.agent.vanish("n1") } else { await w.resolve("n1") }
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
    ("STRING", true, ["title"]), ("INT64", true, ["title", "id"]),
    ("STRING", false, ["title", "id"]),
  ])
  func aKeyThatIsMadeForTheUserIsNotAskedFor(type: String, isSQLiteData: Bool, keys: [String]) {
    let names = ["id", "title"] + (isSQLiteData ? [SQLiteData.recordStamp] : [])
    let fields = [("id", type), ("title", "STRING")].compactMap {
      SchemaField(line: ["field": $0, "type": $1], beside: names)
    }
    let source = ListSource(account: nil, database: .private, zone: nil, recordType: "reminders")
    #expect(
      RecordDraft(in: source, fields: fields).rows.filter { !$0.isAdvanced }.map(\.key) == keys)
  }
}
