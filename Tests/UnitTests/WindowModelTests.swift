import CloudKitModel
import Harness
import Platform
import Testing
import WindowModel

struct WindowModelTests {
  private func rows(_ ids: String...) -> [ItemRow] { ids.map { ItemRow(item: ["id": $0]) } }

  @Test func splicesTurnAnyListIntoAnyOther() {
    var random = SeededGenerator(seed: 1)
    func list() -> [String] {
      (0..<8).filter { _ in Bool.random(using: &random) }.map(String.init).shuffled(using: &random)
    }
    for _ in 0..<500 {
      var old = list()
      let new = list()
      for step in Splice.all(from: old, to: new) {
        old.replaceSubrange(step.position..<step.position + step.removed, with: step.added)
      }
      #expect(old == new)
    }
  }

  @Test func newRowsComeOnTopAndReadOnesStay() {
    var list = Rows(rows("c", "b", "a"))
    list.change(["b"], to: .read, listsReadItems: false, selected: [])
    list.merge(newest: rows("d", "c", "a"))
    #expect(list.ids == ["d", "c", "b", "a"])
  }

  @Test func aSelectedRowOutlivesItsSuccessorButNotItsRemoval() {
    var list = Rows(rows("b", "a"))
    list.change(["a", "b"], to: .superseded, listsReadItems: false, selected: ["a"])
    #expect(list.ids == ["a"])
    list.change(["a"], to: .removed, listsReadItems: false, selected: ["a"])
    #expect(list.ids.isEmpty)
  }

  @Test func aLockedKeyringIsShownWithItsRemedy() {
    let account: JSON = [
      "name": "a", "state": "starting", "detail": "waiting: the keyring is locked. Unlock it",
    ]
    let notice = Notice.inPlaceOfRows(in: .unread, search: "", status: ["accounts": [account]])
    #expect(notice.remedy == .unlock)
  }

  @Test func theSidebarsMuteGivesItsEnd() throws {
    let end = try #require(Timestamp(iso8601: "2099-01-02T03:04:00Z"))
    let unread = try #require(SidebarEntry.all(in: ["mutedUntil": end.iso8601]).first)
    #expect(unread.tooltip == "muted until \(end.local())")
  }

  @Test func anAccountWithoutATopicOffersToSubscribeOnThatAccount() {
    let account: JSON = ["name": "b", "state": "blocked", "detail": "there is no topic to follow"]
    let notice = Notice.aboveRows(in: .all, status: ["accounts": [account]])
    #expect(notice?.remedy == .subscribe(account: "b"))
  }

  @Test(arguments: [false, true])
  func anActionsQuestionIsShownOnce(deletes: Bool) throws {
    let offer: JSON = ["name": "reply", "label": "Reply", "ask": "Your reply", "deletes": deletes]
    let action = try #require(RecordContent(reply: ["actions": [offer]]).actions.first)
    let prompt = try #require(Prompt.before(action, onRecord: "a"))
    #expect([prompt.heading, prompt.body, prompt.placeholder].count { $0 == "Your reply" } == 1)
  }

  @Test(arguments: ["STRING", "LIST<STRING>"])
  func tickedValuesSurviveTheirPredicate(type: String) throws {
    let field = try #require(
      SchemaField(line: ["recordType": "T", "field": "genre", "type": type]))
    var checklist = Checklist(field: field)
    checklist.ticked = ["Rock 'n' roll", "a\\", "'} AND x == {'"]
    #expect(Checklist(predicate: checklist.predicate) == checklist)
  }

  @Test func aPredicateThatSaysMoreIsNoChecklist() {
    #expect(Checklist(predicate: "genre == 'Jazz' AND stars > 1") == nil)
  }

  @Test func markdownIsDrawnAndMarkupIsNot() {
    #expect(Markup(RichText(markdown: "**a** 1 < 2")).source == "<b>a</b> 1 &lt; 2")
    #expect(Markup(RichText(plain: "<b>a</b>")).source == "&lt;b&gt;a&lt;/b&gt;")
  }

  @Test func aStaleRecordSaysSoAndALongTextIsCut() {
    let record = Record.note("a", ["text": .string(String(repeating: "x", count: 1_000_000))])
    let content = RecordContent(reply: ["record": record.json.serialized, "stale": true])
    #expect(content.warnings.first?.contains("out of date") == true)
    #expect(content.text.plain.count == RecordContent.textLimit)
    #expect(content.wholeText?.count == 1_000_000)
  }
}
