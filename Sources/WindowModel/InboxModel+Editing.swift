import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Editing the open record's fields in place.
extension InboxModel {
  /// The open record's fields that have an editor.
  package var editedFields: [String] {
    guard let target, record.id != nil else { return [] }
    return writes.drafts.editedFields(ofRecord: target.recordKey, in: target.account)
  }

  package func edit(_ field: String) {
    guard let target else { return }
    writes.beginEditing(field, holding: record.reply?.record?[field], of: target)
    onEffect(.focusDraft(target.draft(.field(field))))
  }

  package func save(_ field: String) {
    if let target { writes.save(field, holding: record.reply?.record?[field], of: target) }
  }

  package func setFlag(_ field: String, to isOn: Bool) {
    if let target { writes.set(flag: field, to: isOn, of: target) }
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
    guard let key = question.flatMap({ target?.draft(.action($0.name)) }), writes.drafts[key] != nil
    else { return }
    let names = fields.prefix(3).map(\.fieldLabel).joined(separator: ", ")
    writes.warn(
      localized("Changed by somebody else meanwhile: {fields}", ["fields": names]), at: key)
  }

  func noteConflicts() {
    guard let target else { return }
    for field in editedFields {
      writes.noteConflict(in: field, nowHolding: record.reply?.record?[field], of: target)
    }
  }
}
