import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// The open record's editors, and the drafts that have none.
@MainLoop
package struct Editors {
  private let list: ListModel
  private let record: RecordModel
  private let writes: WriteModel
  private let offers: Offers
  private let undo: UndoStack
  private let views: ViewLink

  init(
    list: ListModel, record: RecordModel, writes: WriteModel, offers: Offers, undo: UndoStack,
    views: ViewLink
  ) {
    self.list = list
    self.record = record
    self.writes = writes
    self.offers = offers
    self.undo = undo
    self.views = views
  }

  /// The open record's fields that have an editor.
  package var editedFields: [String] {
    guard let target = offers.target, record.id != nil else { return [] }
    return writes.drafts.editedFields(ofRecord: target.recordKey, in: target.account)
  }

  package func edit(_ field: String) {
    guard let target = offers.target else { return }
    writes.beginEditing(field, holding: record.reply?.record?[field], of: target)
    views.onEffect(.focusDraft(target.draft(.field(field))))
  }

  package func save(_ field: String) {
    if let target = offers.target {
      writes.save(field, holding: record.reply?.record?[field], of: target)
    }
  }

  package func setFlag(_ field: String, to isOn: Bool) {
    if let target = offers.target { writes.set(flag: field, to: isOn, of: target) }
  }

  /// Asks until the name is one that CloudKit allows.
  package func addField(asking ask: @MainLoop (Prompt) async -> String?) async {
    var prompt = Prompt.addField
    while let name = await ask(prompt)?.trimmed {
      if name.isFieldName { return edit(name) }
      prompt.entryText = name
      prompt.body = localized(
        "A name starts with a letter, and has only letters, digits and underscores.")
    }
  }

  /// One who is typing may not see the record change above the box.
  func warnReply(ofChangeTo fields: [String]) {
    guard let key = offers.question.flatMap({ offers.target?.draft(.action($0.name)) }),
      writes.drafts[key] != nil
    else { return }
    let names = fields.prefix(3).map(\.fieldLabel).joined(separator: ", ")
    writes.warn(
      localized("Changed by somebody else meanwhile: {fields}", ["fields": names]), at: key)
  }

  func noteConflicts() {
    guard let target = offers.target else { return }
    for field in editedFields {
      writes.noteConflict(in: field, nowHolding: record.reply?.record?[field], of: target)
    }
  }

  /// In the list of drafts: those of the selected row for which the pane has no editor.
  package var strayDrafts: [Drafts.Entry] {
    guard list.place == .drafts, !record.isAway else { return [] }
    let stems = Set(list.rows.selected.compactMap(\.draftStem))
    let purposes =
      editedFields.map(Drafts.Key.Purpose.field)
      + [offers.question].compactMap { $0.map { .action($0.name) } }
    let edited = purposes.compactMap { offers.target?.draft($0) }.map(writes.drafts.path(of:))
    return writes.drafts.all.filter { stems.contains($0.stem) && !edited.contains($0.path) }
  }

  package func discard(_ draft: Drafts.Entry) {
    views.attempt {
      try writes.drafts.discard(draft)
      list.reload(holdsStill: false)
      offerToRestore { [writes] in writes.drafts.restore(draft) }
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

  private func offerToRestore(by restore: @escaping () -> Void) {
    undo.push(.discarded(restore: restore))
    views.onEffect(.toast(localized("Discarded"), offersUndo: true))
  }
}
