import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Acting on what is selected.
extension InboxModel {
  /// `nil` until the agent has said what the selection offers.
  package var target: Target? {
    if let reply = record.reply, let id = record.id {
      let member = Target.Member(
        id: id, recordKey: reply.item.recordKey, title: record.content?.title ?? "",
        changeTag: reply.record?.changeTag)
      var target = Target(
        account: reply.item.account, members: [member],
        offers: (reply.actions + (record.isAway ? [] : offers.ofTwins.map(\.offer))).distinct)
      // Of a record that has gone since, only what the user has begun stays in view.
      if reply.isGone, reply.item.reason != .deleted {
        target.offers = target.offers.filter {
          writes.drafts[target.draft(.action($0.name))] != nil
        }
      }
      return target
    }
    guard list.rows.selection.count > 1, list.place != .drafts,
      let first = list.rows.all.first(where: { list.rows.selection.contains($0.id) })
    else { return nil }
    let account = (first.subscription.map(Place.subscription) ?? list.place).account(in: status)
    // A row that has left the list is no longer selected.
    let shown = Set(list.rows.selected.map(\.recordKey))
    return Target(
      account: account ?? "", members: selection.members.filter { shown.contains($0.recordKey) },
      offers: offers.shared)
  }

  /// The buttons. The action that the reply box is for needs none.
  package var buttons: [ActionOffer] {
    let question = question
    return target?.offers.filter { $0 != question } ?? []
  }

  /// In the list of drafts: those of the selected row for which the pane has no editor.
  package var strayDrafts: [Drafts.Entry] {
    guard list.place == .drafts, !record.isAway else { return [] }
    let stems = Set(list.rows.selected.compactMap(\.draftStem))
    let purposes =
      editedFields.map(Drafts.Key.Purpose.field)
      + [question].compactMap { $0.map { .action($0.name) } }
    let edited = purposes.compactMap { target?.draft($0) }.map(writes.drafts.path(of:))
    return writes.drafts.all.filter { stems.contains($0.stem) && !edited.contains($0.path) }
  }

  package func discard(_ draft: Drafts.Entry) {
    attempt { [self] in
      try writes.drafts.discard(draft)
      list.reload(holdsStill: false)
      offerToRestore { [writes] in try writes.drafts.restore(draft) }
    }
  }

  package func discard(_ key: Drafts.Key) {
    let text = writes.drafts[key]
    let base = writes.drafts[baseOf: key]
    writes.discard(key)
    guard let text, text != base else { return }
    offerToRestore { [writes] in
      writes.restore(WriteModel.Typed(purpose: key.purpose, text: text, base: base), as: key)
    }
  }

  private func offerToRestore(by restore: @escaping () throws -> Void) {
    undo.push(.discarded(restore: restore))
    onEffect(.toast(localized("Discarded"), offersUndo: true))
  }

  /// The action that the reply box is for: the chosen one, else one with a draft, else the first that asks.
  package var question: ActionOffer? {
    guard let target else { return nil }
    let asking = target.offers.filter { $0.question != nil }
    return asking.first { $0.name == offers.chosenQuestion } ?? asking.first {
      writes.drafts[target.draft(.action($0.name))] != nil
    } ?? asking.first
  }

  /// The selected rows' ids, or that of an old item which a banner has opened without a row.
  package var selectedIDs: [String] {
    list.rows.selected.map(\.id).nonEmpty ?? record.startID.map { [$0] } ?? []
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
    self.offers.shared = offers ?? []
    onChange()
  }

  func findOffers(ofTwinsOf row: ListRow) async throws {
    var found: [(id: String, offer: ActionOffer)] = []
    for id in row.twins { found += try await agent.actions(of: id).map { (id, $0) } }
    guard record.id == row.id else { return }
    offers.ofTwins = found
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
    offers.chosenQuestion = offer.name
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
    offers.chosenQuestion = question.name
    run(question, on: target)
  }

  private func run(_ offer: ActionOffer, on shown: Target) {
    var target = shown
    if record.reply?.actions.contains(offer) == false,
      let twin = offers.ofTwins.first(where: { $0.offer == offer })
    {
      target.members[0].id = twin.id
    }
    // The progress, and the button that stops it, are in the record's pane.
    if target.members.count > 1, !panes.visible.contains(.record) { turn(to: .record) }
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
    await record.findReferrers()
    var prompt = Prompt.delete(titles: target.members.map(\.title), label: label)
    if target.members.count == 1, case let count = record.referrers.count(where: \.cascades),
      count > 0
    {
      prompt.body +=
        " "
        + localized(
          "{count} related record goes with it.", plural: "{count} related records go with it.",
          count: count)
    } else if target.members.count > 1 {
      prompt.body += " " + localized("Records that belong to them go too.")
    }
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
    if !written.isEmpty {
      undo.push(
        .written(
          WriteModel.Written(account: report.target.account, records: written, typed: report.typed))
      )
    } else if !report.receipts.isEmpty {
      undo.push(.irreversible(label: report.label))
    }
    let values = [
      "action": report.label, "title": report.failures.first?.member.title.shortened(to: 40) ?? "",
    ]
    if !report.skipped.isEmpty {
      let counts = [
        "action": report.label, "done": "\(report.receipts.count)",
        "all": "\(report.target.members.count)",
      ]
      onEffect(
        .toast(
          localized("{action}: stopped after {done} of {all}", counts), offersUndo: !written.isEmpty
        ))
    } else if report.failures.isEmpty {
      let text = report.isEdit ? localized("Saved") : localized("{action}: done", values)
      onEffect(.toast(text, offersUndo: !written.isEmpty))
    } else {
      let text = localized(
        "{action} failed for {count} record", plural: "{action} failed for {count} records",
        count: report.failures.count, values)
      let reasons = report.failures.map { "\($0.member.title): \($0.error.sentence)" }
      onEffect(
        .toast(
          report.failures.count == 1 ? localized("{action} failed for “{title}”", values) : text,
          detail: reasons.joined(separator: "\n\n"), offersUndo: !written.isEmpty))
    }
    if report.target.members.count > 1,
      list.rows.selection.isSuperset(of: report.target.members.map(\.id))
    {
      let batch = writes.batch
      select(Set(report.remaining.map(\.id)))
      writes.batch = batch
      list.reload(holdsStill: false)
      onEffect(.focus(.list))
    }
    if report.target.recordKey == target?.recordKey { record.refresh(after: .zero) }
  }
}
