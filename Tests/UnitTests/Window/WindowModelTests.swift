import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Platform
import Rendering
import Testing
import Vocabulary
import WindowModel

struct WindowModelTests {
  private func rows(_ ids: String...) -> [ListRow] {
    ids.map { ListRow(ItemReport(id: $0, title: $0)) }
  }

  private func status(_ state: ServiceState, cause: StateCause? = nil, route: CatchUpRoute? = nil)
    -> AgentStatus
  {
    var account = AgentStatus.Account(name: "a", state)
    var subscription = SubscriptionStatus(name: "s", state)
    subscription.route = route
    account.cause = cause
    account.subscriptions = [subscription]
    return AgentStatus(accounts: [account])
  }

  private func content(_ fields: [String: FieldValue], previous: [String: FieldValue]? = nil)
    -> RecordContent
  {
    var item = ItemReport(id: "1", title: "Feedback updated")
    item.reason = .updated
    var reply = RecordReply(
      item: item, record: Record(name: "FB-1", type: "Feedback", fields: fields))
    reply.previous = previous.map { Record(name: "FB-1", type: "Feedback", fields: $0) }
    return RecordContent(reply)
  }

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
    list.change(["b"], to: .read, listsReadItems: false)
    list.add(newest: rows("d", "c", "a"))
    #expect(list.ids == ["d", "c", "b", "a"])
  }

  @Test func newRowsWaitAboveWhileARowIsSelected() {
    var list = Rows(rows("b", "a"))
    list.select(["a"])
    list.add(newest: rows("d", "c", "b"))
    #expect(list.ids == ["b", "a"])
    #expect(list.waiting.map(\.id) == ["d", "c"])
    list.select([])
    #expect(list.ids == ["d", "c", "b", "a"])
  }

  @Test func aSelectedRowOutlivesItsSuccessorButNotItsRemoval() {
    var list = Rows(rows("b", "a"))
    list.select(["a"])
    list.change(["a", "b"], to: .superseded, listsReadItems: false)
    list.release()
    #expect(list.ids == ["a"])
    list.change(["a"], to: .removed, listsReadItems: false)
    #expect(list.ids.isEmpty)
  }

  @Test func twoSubscriptionsItemsAboutOneChangeShareARow() {
    let twins = ["first", "second"].map { name in
      var item = ItemReport(id: name, title: "a")
      item.subscription = name
      item.recordKey = "key"
      return ListRow(item, namesSubscription: true)
    }
    #expect(Rows(twins).ids == ["first"])
  }

  @Test func aRowLeadsWithWhatItsRecordIsAbout() {
    var item = ItemReport(id: "1", title: "New Feedback")
    item.about = "Crash on launch"
    item.body = "Crash on launch"
    item.reason = .created
    item.typeName = "Feedback"
    #expect(ListRow(item).title == "Crash on launch")
    #expect(ListRow(item).text == "New Feedback")
  }

  @Test func aRowInAListOfSeveralSubscriptionsTellsItsUrgencyAndItsSubscription() {
    var item = ItemReport(id: "1", title: "Disk full")
    item.urgency = .critical
    item.subscription = "servers"
    let time = item.changedAt.dateAndTime
    #expect(ListRow(item, namesSubscription: true).spokenDetail == "Critical, servers, \(time)")
    item.urgency = .normal
    #expect(ListRow(item).spokenDetail == time)
  }

  @Test func aLockedKeyringIsShownWithItsRemedy() {
    #expect(
      Notice.inPlaceOfRows(in: .unread, search: "", status: status(.starting, cause: .keyring))
        .remedy == .unlock)
  }

  @Test func anAccountWithoutATopicOffersToSubscribeOnThatAccount() {
    #expect(
      Notice.aboveRows(in: .all, status: status(.blocked, cause: .noTopic))?.remedy
        == .subscribe(account: "a"))
  }

  @Test func theSidebarsMuteGivesItsEnd() throws {
    let end = try #require(Timestamp(iso8601: "2099-01-02T03:04:00Z"))
    var muted = AgentStatus()
    muted.mutedUntil = .at(end)
    #expect(
      SidebarEntry.all(in: muted).first?.tooltip == "No banners come until \(end.dateAndTime).")
  }

  @Test func pushAloneGetsNoTick() {
    #expect(
      SidebarEntry.all(in: status(.connected, route: .pushAlone)).compactMap(\.health) == [
        .pushAlone, .pushAlone,
      ])
  }

  @Test func withoutAnAgentNothingClaimsHealth() {
    #expect(SidebarEntry.all(in: status(.connected), isCurrent: false).compactMap(\.health) == [])
  }

  @Test func withoutAnAgentDraftsAreStillCounted() {
    let entries = SidebarEntry.all(in: status(.connected), isCurrent: false, drafts: 2)
    #expect(entries.first { $0.place == .drafts }?.unread == 2)
  }

  @Test func theSubjectLeadsAndTextsComeBeforeShortValues() {
    let fields: [String: FieldValue] = [
      "appVersion": .string("2.9"), "message": .string("It closes."), "subject": .string("Crash"),
    ]
    let replied = fields.merging(["reply": .string(String(repeating: "Thanks. ", count: 50))]) {
      $1
    }
    #expect(content(replied).fields.map(\.name) == ["subject", "message", "reply", "appVersion"])
  }

  @Test func appendedWordsAreMarkedInTheirContext() throws {
    let old = String(repeating: "word ", count: 100) + "end"
    let change = try #require(
      content(["text": .string(old + " and more")], previous: ["text": .string(old)]).changes.first)
    #expect(Markup(change).source.hasSuffix("word end<b> and more</b>"))
    #expect(change.before.count < 50)
  }

  @Test func twoNumbersCannotBeReadAsOne() {
    #expect(Markup(Difference(field: "stars", from: "3", to: "1")).source == "<s>3</s> › <b>1</b>")
    #expect(Markup(Difference(field: "isDone", from: "0", to: "1")).source == "<s>0</s> › <b>1</b>")
  }

  @Test func aReplacedWordIsMarkedWithASignThatTurnsWithItsDirection() {
    let change = Difference(field: "text", from: "الباب مفتوح الآن", to: "الباب مغلق الآن")
    #expect(Markup(change).source == "الباب <s>مفتوح</s> › <b>مغلق</b> الآن")
  }

  @Test func anEditWithoutAnOldVersionSaysSo() {
    #expect(
      content(["text": .string("a")]).warnings == [
        "ckbell has no earlier version, so it cannot show what changed."
      ])
  }

  @Test(arguments: [
    (FieldValue.int64(2), "1.5"), (.double(1), "many"), (.double(1), "inf"),
    (.timestamp(Timestamp(milliseconds: 0)), "soonish"), (.list(.int64, []), "1\nx"),
  ])
  func aValueOfTheWrongTypeIsRefused(value: FieldValue, text: String) {
    #expect(throws: WriteRefusal.self) {
      try FieldEntry.argument(text, for: "f", holding: value)
    }
  }

  @Test func aTextTooLongForTheEditorIsNotOfferedForEditing() {
    func entry(length: Int) -> FieldEntry? {
      content(["text": .string(String(repeating: "x", count: length))]).fields[0].entry
    }
    #expect(entry(length: 100_000) == .text)
    #expect(entry(length: 100_001) == nil)
  }

  @Test func aTextEndsAtALetterBuriedInAccents() {
    let text = "Café 👨‍👩‍👧‍👦 e" + String(repeating: "\u{301}", count: 500) + " and on"
    let field = content(["text": .string(text)]).fields[0]
    #expect(field.text == "Café 👨‍👩‍👧‍👦 …")
    #expect(field.wholeText == text)
    #expect(field.entry == nil)
  }

  @Test func whatStandsBeforeAChangeIsShortHoweverManyAccentsItHas() {
    let letter = "e" + String(repeating: "\u{301}", count: 500)
    let change = Difference(field: "text", from: letter + " old", to: letter + " new")
    #expect(change.before.unicodeScalars.count == 41)
  }

  @Test func textThatLooksLikeANumberStaysText() throws {
    let input = try FieldEntry.argument("007", for: "f", holding: .string("x"))
    #expect(input == "f:json=" + FieldValue.string("007").json.serialized)
  }

  @Test func markdownIsDrawnAndMarkupIsNot() {
    #expect(Markup(RichText(markdown: "**a** 1 < 2")).source == "<b>a</b> 1 &lt; 2")
    #expect(Markup(RichText(plain: "<b>a</b>")).source == "&lt;b&gt;a&lt;/b&gt;")
  }

  @Test func manyLongFieldsShareOneLimit() {
    let long = FieldValue.string(String(repeating: "x", count: 9000))
    #expect(
      content(["a": long, "b": long, "c": long]).fields.map(\.text.count) == [8000, 300, 300])
  }

  @Test func aLongTextIsCutAndCanBeCopiedWhole() throws {
    let field = try #require(
      content(["text": .string(String(repeating: "x", count: 1_000_000))]).fields.first)
    #expect(field.text.count == RecordContent.textLimit)
    #expect(field.wholeText?.count == 1_000_000)
  }
}
