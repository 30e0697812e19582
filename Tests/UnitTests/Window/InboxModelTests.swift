import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Platform
import Testing
import WindowModel

struct InboxModelTests {
  @Test func aRefusedReplyStaysWithItsRecordAndIsNamedByIt() async throws {
    try await WindowBench.run { w in
      var toasts: [String] = []
      w.model.views.onEffect = { if case .toast(let text, _, _) = $0 { toasts.append(text) } }
      w.agent.refuses = { _ in true }
      await w.select("n1")
      w.type("for n1")
      w.model.actions.sendReply()
      await w.select("n2")
      #expect(w.replyKey.map { w.model.writes.drafts[$0] } == .some(nil))
      #expect(toasts == ["Reply failed for “n1”"])
      await w.select("n1")
      let key = try #require(w.replyKey)
      #expect(w.model.writes.drafts[key] == "for n1")
      #expect(w.model.writes.failures[key] == "The server refused")
    }
  }

  @Test func aDraftOutlivesTheWindowInAFileThatOnlyTheUserCanRead() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.type("later")
      let key = try #require(w.replyKey)
      #expect(Drafts(locations: w.locations)[key] == "later")
      let folder = w.locations.drafts(of: "test")
      #expect(
        Set(Files.names(in: folder).map { Files.status(of: folder + "/" + $0)?.permissions }) == [
          0o600
        ])
    }
  }

  @Test func theOpenRecordFollowsAnotherDevicesEditAndMarksIt() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.agent.change("n1", ["status": .string("escalated")])
      await w.rest()
      #expect(w.model.record.content?.fields.filter(\.isChanged).map(\.text) == ["escalated"])
      w.type("seen")
      w.model.actions.sendReply()
      await w.rest()
      #expect(w.agent.written.map(\.text) == ["seen"])
    }
  }

  @Test func referrersComeAlthoughAnotherListChangesWhileTheRecordLoads() async throws {
    try await WindowBench.run { w in
      w.agent.referrers = [RecordRow(id: "x1", title: "A comment")]
      w.model.navigator.moveSelection(by: 1)
      for _ in 0..<20 {
        await w.clock.advance(by: .milliseconds(100))
        w.model.handle(.recordsChanged(subscription: "other"))
      }
      await w.rest()
      #expect(w.model.record.referrers.map(\.title) == ["A comment"])
    }
  }

  @Test func aFieldThatIsSavedDuringAnotherWriteIsSavedNext() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      for (field, text) in [("status", "fixed"), ("stars", "5")] {
        w.model.editors.edit(field)
        w.model.writes.type(text, into: try #require(w.model.offers.target).draft(.field(field)))
        w.model.editors.save(field)
      }
      await w.rest()
      #expect(w.agent.records["n1"]?["status"] == .string("fixed"))
      #expect(w.agent.records["n1"]?["stars"] == .int64(5))
    }
  }

  @Test func aSelectionKeepsTheVersionsThatItWasMadeWith() async throws {
    try await WindowBench.run { w in
      await w.select("n1", "n2")
      w.agent.change("n2", ["reply": .string("theirs")])
      await w.rest()
      w.type("mine")
      w.model.actions.sendReply()
      await w.rest()
      #expect(w.agent.written.map(\.recordKey) == ["n1"])
    }
  }

  @Test func aLineThatIsAddedToAListLeavesTheOtherMembers() throws {
    let steps = ["Open it\nand wait", "", "Close"].map(FieldValue.string)
    let dates = [FieldValue.timestamp(Timestamp(milliseconds: 1_700_000_012_345))]
    for (old, line) in [
      (FieldValue.list(.string, steps), "New"), (.list(.timestamp, dates), "2030-01-02 07:00"),
    ] {
      let reader = ValueReader("f", known: nil, holding: old, syntax: .editor)
      let new = try reader.value(of: ValueSyntax.editor.text(of: old) + "\n" + line)
      #expect(Array(new.members.dropLast()) == old.members)
    }
  }

  @Test func movingThroughFiftyRowsLooksUpOnlyTheLast() async throws {
    try await WindowBench.run(records: 60) { w in
      for _ in 0..<50 {
        w.model.navigator.moveSelection(by: 1)
        await w.clock.advance(by: .milliseconds(40))
      }
      await w.rest()
      #expect(w.model.record.content?.title == "n10")
      #expect(w.agent.lookups == 1)
    }
  }

  @Test func inANarrowWindowAnItemIsReadOnlyOnceItIsShown() async throws {
    try await WindowBench.run { w in
      w.model.navigator.resize(to: 360)
      for key in ["n4", "n3", "n2"] { await w.select(key) }
      #expect(w.agent.markedRead == [])
      w.model.navigator.enterRecord()
      await w.rest()
      #expect(w.agent.markedRead == ["i2"])
    }
  }

  @Test func aDoubleClickRunsAnActionOnce() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.agent.latency = { .milliseconds(10) }
      for _ in 0..<2 {
        w.model.actions.choose(try #require(w.model.offers.target?.offers.last))
        await w.clock.advance(by: .milliseconds(150))
      }
      #expect(w.agent.written.count == 1)
    }
  }

  @Test func aFailureAmongSeveralRowsStopsNoOtherAndStaysSelected() async throws {
    try await WindowBench.run { w in
      w.model.navigator.go(to: .subscription("notes"), mode: .records)
      await w.rest()
      await w.select("n1", "n2", "n3")
      w.agent.refuses = { $0 == "n2" }
      w.model.actions.choose(try #require(w.model.offers.target?.offers.last))
      await w.rest()
      #expect(w.agent.written.map(\.recordKey) == ["n3", "n1"])
      #expect(w.model.list.rows.selected.map(\.title) == ["n2"])
      #expect(
        w.model.writes.batch?.outcomes.map(\.sentence) == [
          "n3: done", "n2: The server refused", "n1: done",
        ])
    }
  }

  @Test func aWrongValueIsRefusedBeforeAnyRequest() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.model.editors.edit("stars")
      let key = try #require(w.model.offers.target?.draft(.field("stars")))
      w.model.writes.type("four", into: key)
      w.model.editors.save("stars")
      #expect(w.model.writes.failures[key] == "This field holds a whole number, such as 12.")
      #expect(w.model.writes.running.isEmpty)
    }
  }

  @Test func aConflictShowsTheOtherValueAndKeepsWhatWasTyped() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.model.editors.edit("status")
      let key = try #require(w.model.offers.target?.draft(.field("status")))
      w.model.writes.type("mine", into: key)
      w.model.editors.save("status")
      w.agent.change("n1", ["status": .string("theirs")])
      await w.rest()
      #expect(w.model.writes.failures[key]?.contains("“theirs”") == true)
      #expect(w.model.writes.drafts[key] == "mine")
      w.model.editors.save("status")
      await w.rest()
      #expect(w.agent.records["n1"]?["status"] == .string("mine"))
    }
  }

  @Test(arguments: [false, true])
  func aWriteIsUndoneUnlessTheRecordHasChangedAgain(changesAgain: Bool) async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.model.actions.choose(try #require(w.model.offers.target?.offers.last))
      await w.rest()
      if changesAgain { w.agent.change("n1", ["stars": .int64(5)]) }
      w.model.undo.takeBack()
      await w.rest()
      #expect(w.agent.records["n1"]?["status"] == .string(changesAgain ? "done" : "open"))
    }
  }

  @Test(arguments: [false, true])
  func anItemIsForgottenOnlyOnceThatCannotBeUndone(isUndone: Bool) async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.model.tidying.forgetSelection()
      await w.rest()
      #expect(w.model.list.rows.all.count == 4)
      if isUndone { w.model.undo.takeBack() }
      w.model.undo.settleForgetting()
      await w.rest()
      #expect(w.agent.items.count == (isUndone ? 5 : 4))
      #expect(w.model.list.rows.all.count == w.agent.items.count)
    }
  }

  @Test func undoingMarkAllBringsTheRowsBack() async throws {
    try await WindowBench.run(records: 13) { w in
      w.model.navigator.go(to: .unread)
      await w.rest()
      w.model.tidying.markAllRead()
      await w.rest()
      #expect(w.model.list.rows.all.isEmpty)
      w.model.undo.takeBack()
      await w.rest()
      #expect(w.model.list.rows.all.count == 13)
    }
  }

  @Test func aRefusedSwitchLeavesNoDraft() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.agent.refuses = { _ in true }
      w.model.editors.setFlag("isUrgent", to: true)
      await w.rest()
      #expect(w.model.editors.editedFields == [])
    }
  }

  @Test func aFieldsDraftKnowsOfAConflictInTheNextWindowToo() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      w.model.editors.edit("status")
      let key = try #require(w.model.offers.target?.draft(.field("status")))
      w.model.writes.type("mine", into: key)
      w.agent.onSignal = { _ in }
      w.agent.change("n1", ["status": .string("theirs")])
      let next = InboxModel(agent: w.agent, drafts: Drafts(locations: w.locations), clock: w.clock)
      spawn { await next.navigator.reveal("i5") }
      await w.rest()
      #expect(next.writes.failures[key]?.contains("“theirs”") == true)
    }
  }

  @Test func closingWaitsForEveryWriteAndLearnsOfAFailure() async throws {
    try await WindowBench.run { w in
      await w.select("n1", "n2", "n3")
      w.agent.refuses = { $0 == "n2" }
      w.model.actions.choose(try #require(w.model.offers.target?.offers.last))
      let closing = spawn { (await w.model.writes.finishAll(), w.agent.written.count) }
      await w.rest()
      let (wentWell, written) = await closing.value
      #expect(!wentWell)
      #expect(written == 2)
    }
  }

  @Test func undoingForgetPutsAReadRowBackInItsPlace() async throws {
    try await WindowBench.run { w in
      w.model.navigator.go(to: .unread)
      await w.rest()
      for key in ["n4", "n3", "n2"] { await w.select(key) }
      w.model.tidying.forgetSelection()
      w.model.undo.takeBack()
      await w.rest()
      #expect(w.model.list.rows.all.map(\.title) == ["n4", "n3", "n2", "n1", "n0"])
    }
  }

  @Test func aRecordThatStopsMatchingMovesNoSelectedRow() async throws {
    try await WindowBench.run { w in
      w.model.navigator.go(to: .subscription("notes"), mode: .records)
      await w.rest()
      await w.select("n2")
      w.agent.change("n4", ["status": .string("done")])
      await w.rest()
      #expect(w.model.list.rows.position(of: "r-n2") == 2)
      #expect(w.model.list.rows.all.filter(\.isLeaving).map(\.title) == ["n4"])
    }
  }

  @Test func aFieldsNameIsAskedForUntilCloudKitWouldAllowIt() async throws {
    try await WindowBench.run { w in
      await w.select("n1")
      var answers = ["a=b", "zip code", "", "zip_code"]
      await w.model.editors.addField { _ in answers.removeFirst() }
      #expect(w.model.editors.editedFields == ["zip_code"])
    }
  }
}
