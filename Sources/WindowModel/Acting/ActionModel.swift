import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Carries out what the user chooses for the selection, and tells how it went.
@MainLoop
package struct ActionModel {
  private let agent: any AgentLink
  private let list: ListModel
  private let record: RecordModel
  private let writes: WriteModel
  private let offers: Offers
  private let selection: Selection
  private let navigator: Navigator
  private let undo: UndoStack
  private let views: ViewLink

  init(
    agent: any AgentLink, list: ListModel, record: RecordModel, writes: WriteModel, offers: Offers,
    selection: Selection, navigator: Navigator, undo: UndoStack, views: ViewLink
  ) {
    self.agent = agent
    self.list = list
    self.record = record
    self.writes = writes
    self.offers = offers
    self.selection = selection
    self.navigator = navigator
    self.undo = undo
    self.views = views
  }

  /// For a button, or a number key. An action that asks takes the user to its reply box.
  package func choose(_ offer: ActionOffer) {
    guard let target = offers.target else { return }
    if let text = offer.textToCopy {
      views.onEffect(.copy(text))
      return selection.mark(asRead: true)
    }
    guard offer.question != nil else { return run(offer, on: target) }
    offers.turnReplyBox(to: offer)
    navigator.show(.record)
    views.onEffect(.focusDraft(target.draft(.action(offer.name))))
  }

  /// For a banner's button, once its record has come.
  package func choose(actionNamed name: String, of id: String) async {
    await record.refresh(after: nil, waitsForRest: false)?.value
    guard record.id == id else { return }
    offers.target?.offers.first { $0.name == name }.map(choose)
    record.refresh(after: .zero)
  }

  package func sendReply() {
    guard let target = offers.target, let question = offers.question else { return }
    // Without a draft, the box would turn to another question.
    offers.turnReplyBox(to: question)
    run(question, on: target)
  }

  private func run(_ offer: ActionOffer, on shown: Target) {
    var target = shown
    if let twin = offers.twin(offering: offer) { target.members[0].id = twin }
    // The progress, and the button that stops it, are in the record's pane.
    if target.members.count > 1, !navigator.panes.visible.contains(.record) {
      navigator.turn(to: .record)
    }
    guard offer.deletes == true else {
      writes.run(offer, on: target, activationToken: views.makeActivationToken())
      return
    }
    spawn { [target] in
      if await confirmDeleting(target, label: offer.label) {
        writes.run(offer, on: target, activationToken: nil)
      }
    }
  }

  package func deleteRecords() {
    guard let target = offers.target else { return }
    spawn {
      if await confirmDeleting(target, label: localized("Delete")) {
        writes.delete(target)
      }
    }
  }

  private func confirmDeleting(_ target: Target, label: String) async -> Bool {
    await record.findReferrers()
    // If the agent does not answer, neither will it delete.
    let first = try? await agent.record(target.members[0].id, .stored)
    var prompt = Prompt.delete(titles: target.members.map(\.title), label: label)
    prompt.body = ([prompt.body] + consequences(ofDeleting: target, like: first)).joined(
      separator: " ")
    return await views.confirm(prompt)
  }

  /// Only the server knows of every type, and of what refers to a referrer in turn.
  private func consequences(ofDeleting target: Target, like first: RecordReply?) -> [String] {
    let referrers = target.members.count == 1 ? record.referrers : []
    var sentences: [String] = []
    if case let count = referrers.count(where: \.cascades), count > 0 {
      sentences.append(
        localized(
          "At least {count} related record goes with it.",
          plural: "At least {count} related records go with it.", count: count))
    } else if first?.record?.dialect ?? .plain == .plain {
      sentences.append(
        target.members.count == 1
          ? localized("Any records that belong to it go too.")
          : localized("Records that belong to them go too."))
    }
    if case let count = referrers.count(where: \.isIndependent), count > 0 {
      sentences.append(
        localized(
          "{count} related record stays.", plural: "{count} related records stay.", count: count))
    }
    if first?.outlivesDeletion == true {
      sentences.append(localized("Devices that have it already will keep it."))
    }
    return sentences
  }

  package func runHandler() {
    guard let id = record.id else { return }
    views.attempt { [agent, token = views.makeActivationToken()] in
      try await agent.send(.open(reference: id, activationToken: token))
    }
  }

  func finish(_ report: WriteModel.Report) {
    let written = report.target.members.compactMap { member in
      report.receipts[member.id].flatMap { $0.undo.isEmpty ? nil : (member, $0) }
    }
    if !written.isEmpty {
      undo.push(
        .written(
          WriteModel.Written(account: report.target.account, records: written, typed: report.typed))
      )
    } else if !report.receipts.isEmpty {
      undo.push(.irreversible(label: report.label))
    }
    views.onEffect(report.toast(offersUndo: !written.isEmpty))
    if report.target.members.count > 1,
      list.rows.selection.isSuperset(of: report.target.members.map(\.id))
    {
      let batch = writes.batch
      selection.select(Set(report.remaining.map(\.id)))
      writes.batch = batch
      list.reload(holdsStill: false)
      views.onEffect(.focus(.list))
    }
    if report.target.recordKey == offers.target?.recordKey { record.refresh(after: .zero) }
  }
}
