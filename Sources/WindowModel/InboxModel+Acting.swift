import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Acting on what is selected.
extension InboxModel {
  /// `nil` until the agent has said what the selection offers.
  package var target: Target? {
    if let reply = record.reply, let id = record.id, !record.isAway {
      let member = Target.Member(
        id: id, recordKey: reply.item.recordKey, title: record.content?.title ?? "",
        changeTag: reply.record?.changeTag)
      var target = Target(
        account: reply.item.account, members: [member],
        offers: (reply.actions + twinOffers.map(\.offer)).distinct)
      // Of a record that has gone since, only what the user has begun stays in view.
      if reply.isGone, reply.item.reason != .deleted {
        target.offers = target.offers.filter {
          writes.drafts[target.draft(.action($0.name))] != nil
        }
      }
      return target
    }
    let rows = list.rows.selected
    guard rows.count > 1 else { return nil }
    let members = rows.map { selectedVersions[$0.recordKey] ?? $0 }.map {
      Target.Member(
        id: $0.id, recordKey: $0.recordKey, title: $0.title,
        changeTag: $0.changeTag)
    }
    let account = Place.subscription(rows[0].subscription ?? list.place.subscription ?? "").account(
      in: status)
    return Target(
      account: account ?? "", members: members.grouped(by: \.recordKey).map(\.members[0]),
      offers: sharedOffers)
  }

  /// The action that the reply box is for: the chosen one, else one with a draft, else the first that asks.
  package var question: ActionOffer? {
    guard let target else { return nil }
    let asking = target.offers.filter { $0.question != nil }
    return asking.first { $0.name == chosenQuestion } ?? asking.first {
      writes.drafts[target.draft(.action($0.name))] != nil
    } ?? asking.first
  }

  /// The selected rows' ids, or that of an old item which a banner has opened without a row.
  package var selectedIDs: [String] {
    list.rows.selected.map(\.id).nonEmpty ?? record.id.map { [$0] } ?? []
  }

  package var canWrite: Bool {
    target != nil && record.reply?.item.isMessage != true && record.reply?.isGone != true
      && !list.rows.selected.contains(where: \.isMessage)
  }

  /// Only the configured actions that each of the subscriptions has.
  func findOffers(of rows: [ListRow]) async throws {
    var offers: [ActionOffer]?
    for row in rows.grouped(by: \.subscription).map(\.members[0]) {
      let own = try await agent.actions(of: row.id).filter { $0.deletes != nil }
      offers = offers?.filter(own.contains) ?? own
    }
    guard list.rows.selection == Set(rows.map(\.id)) else { return }
    sharedOffers = offers ?? []
    onChange()
  }

  func findOffers(ofTwinsOf row: ListRow) async throws {
    var found: [(id: String, offer: ActionOffer)] = []
    for id in row.twins { found += try await agent.actions(of: id).map { (id, $0) } }
    guard record.id == row.id else { return }
    twinOffers = found
    onChange()
  }

  /// For a button, or a number key. An action that asks takes the user to its reply box.
  package func choose(_ offer: ActionOffer) {
    guard let target else { return }
    if let text = offer.textToCopy {
      onEffect(.copy(text))
      return mark(asRead: true)
    }
    guard offer.question != nil else { return run(offer, on: target) }
    chosenQuestion = offer.name
    panes.current = .record
    markReadIfShown()
    onChange()
    onEffect(.focusDraft(target.draft(.action(offer.name))))
  }

  /// For a banner's button, once its record has come.
  package func choose(actionNamed name: String, of id: String) async {
    await record.refresh(after: nil, waitsForRest: false)?.value
    guard record.id == id else { return }
    target?.offers.first { $0.name == name }.map(choose)
    record.refresh(after: .zero)
  }

  package func sendReply() {
    guard let target, let question else { return }
    // Without a draft, the box would turn to another question.
    chosenQuestion = question.name
    run(question, on: target)
  }

  private func run(_ offer: ActionOffer, on shown: Target) {
    var target = shown
    if record.reply?.actions.contains(offer) == false,
      let twin = twinOffers.first(where: { $0.offer == offer })
    {
      target.members[0].id = twin.id
    }
    guard offer.deletes == true else {
      _ = writes.run(offer, on: target, activationToken: makeActivationToken())
      return
    }
    spawn { [self, target] in
      if await confirmDeleting(target, label: offer.label) {
        writes.run(offer, on: target, activationToken: nil)
      }
    }
  }

  package func deleteRecords() {
    guard let target else { return }
    spawn { [self] in
      if await confirmDeleting(target, label: localized("Delete")) {
        writes.delete(target)
      }
    }
  }

  private func confirmDeleting(_ target: Target, label: String) async -> Bool {
    var prompt = Prompt.delete(titles: target.members.map(\.title), label: label)
    // If the agent does not answer, neither will it delete.
    if (try? await agent.record(target.members[0].id, .stored))?.outlivesDeletion == true {
      prompt.body += " " + localized("Devices that have it already will keep it.")
    }
    return await confirm(prompt)
  }

  package func runHandler() {
    guard let id = record.id else { return }
    attempt { [agent, token = makeActivationToken()] in
      try await agent.send(.open(reference: id, activationToken: token))
    }
  }

  func finish(_ report: WriteModel.Report) {
    let written = report.target.members.compactMap { member in
      report.receipts[member.id].flatMap { $0.undo.isEmpty ? nil : (member, $0) }
    }
    offer(undo: written.isEmpty ? nil : .written(written))
    let values = [
      "action": report.label, "title": report.failures.first?.member.title.shortened(to: 40) ?? "",
    ]
    if report.failures.isEmpty {
      onEffect(.toast(localized("{action}: done", values), offersUndo: canUndo))
    } else {
      let text = localized(
        "{action} failed for {count} record", plural: "{action} failed for {count} records",
        count: report.failures.count, values)
      let reasons = report.failures.map { "\($0.member.title): \($0.error.sentence)" }
      onEffect(
        .toast(
          report.failures.count == 1 ? localized("{action} failed for “{title}”", values) : text,
          detail: reasons.joined(separator: "\n\n"), offersUndo: canUndo))
    }
    if report.target.members.count > 1,
      list.rows.selection.isSuperset(of: report.target.members.map(\.id))
    {
      let batch = writes.batch
      select(Set(report.failures.map(\.member.id)))
      writes.batch = batch
      list.reload(holdsStill: false)
      onEffect(.focus(.list))
    }
    if report.target.recordKey == target?.recordKey { record.refresh(after: .zero) }
  }
}
