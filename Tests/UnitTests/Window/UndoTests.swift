import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Platform
import Rendering
import Testing
import Vocabulary

@testable import WindowModel

struct UndoTests {
  @Test(arguments: [nil, "And another thing"])
  func aReplyThatIsUndoneIsADraftAgain(typedSince: String?) async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.type("Thanks")
      w.model.actions.sendReply()
      await w.rest()
      typedSince.map(w.type)
      await w.undo()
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
      await w.undo()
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
      await w.undo()
      #expect(w.model.writes.drafts[key] == draft)
    }
  }

  @Test func undoAfterADeletionSaysSoAndLeavesTheStepBefore() async throws {
    try await WindowBench.run { w in
      var effects: [ViewLink.Effect] = []
      await w.resolve("n1")
      await w.select("n2")
      w.model.views.confirm = { _ in true }
      w.model.actions.deleteRecords()
      await w.rest()
      w.model.views.onEffect = { effects.append($0) }
      await w.undo()
      #expect(w.resolved == ["n1"])
      await w.undo()
      #expect(effects == [.toast("“Delete” cannot be undone"), .toast("Undone for “n1”")])
    }
  }

  @Test func undoAfterACreationSaysSoAndLeavesTheStepBefore() async throws {
    try await WindowBench.run { w in
      await w.resolve("n1")
      w.model.showCreatedRecord()
      await w.undo()
      #expect(w.resolved == ["n1"])
      await w.undo()
      #expect(w.resolved == [])
    }
  }

  @Test func anUndoIsNotShownAsSomebodyElsesChange() async throws {
    try await WindowBench.run { w in
      w.agent.receiptDelay = .milliseconds(50)
      await w.select("n1")
      w.type("Too soon")
      w.model.actions.sendReply()
      await w.rest()
      await w.undo()
      #expect(w.agent.withdrawn == ["Too soon"])
      #expect(w.model.record.content?.warnings == [])
      #expect(w.model.writes.failures == [:])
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
      await w.undo()
      #expect(
        effects == [
          .toast(
            "Undone for 2 of 3", detail: "n2: Nothing was written, since the record has changed.")
        ])
    }
  }

  @Test func undoGoesBackThroughSeveralRecordsAndSeveralWritesToOne() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.type("Thanks")
      w.model.actions.sendReply()
      await w.rest()
      await w.resolve("n1", "n2")
      #expect(w.resolved == ["n1", "n2"])
      for _ in 0..<3 { w.model.undo.takeBack() }
      await w.rest()
      #expect(w.resolved == [])
      #expect(w.agent.records["n1"]?["reply"] == .string(""))
    }
  }

  @Test func aRefusedUndoSaysSoAndLeavesTheEarlierSteps() async throws {
    try await WindowBench.run { w in
      var effects: [ViewLink.Effect] = []
      await w.resolve("n1", "n2")
      w.agent.change("n2", ["stars": .int64(1)])
      w.model.views.onEffect = { effects.append($0) }
      await w.undo()
      #expect(
        effects == [
          .toast("Could not undo", detail: "n2: Nothing was written, since the record has changed.")
        ])
      await w.undo()
      #expect(w.resolved == ["n2"])
    }
  }
}
