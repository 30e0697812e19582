import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// Going back through what this window has done.
extension InboxModel {
  package var canUndo: Bool { !undo.isEmpty }

  /// Steps are taken back one after the other, and after the writes that are under way.
  package func takeBack() {
    let latest = writes.running.isEmpty ? undo.pop() : nil
    undoing = attempt { [self, earlier = undoing] in
      await earlier?.value
      _ = await writes.finishAll()
      switch latest ?? undo.pop() {
      case nil: return
      case .markedRead(let ids): try await agent.mark(ids, asRead: false)
      case .forgotten(let ids, let rows, let generation):
        list.hidden.subtract(ids)
        if generation == list.generation { return list.edit { $0.restore(Set(ids), from: rows) } }
      case .written(let write): await takeBack(write)
      }
      list.reload()
    }
  }

  private func takeBack(_ write: UndoStack.Write) async {
    let failures = await writes.takeBack(write)
    var again = write
    again.hasFailed = true
    let passing = Set(
      failures.filter { $0.error != .conflict && $0.error != .unknownItem }.map(\.member.id))
    again.records.removeAll { !passing.contains($0.member.id) }
    if !write.hasFailed, !again.records.isEmpty { remember(.written(again)) }
    let reasons = failures.map { "\($0.member.title): \($0.error.sentence)" }
    if reasons.isEmpty {
      onEffect(
        .toast(
          write.reply == nil ? localized("Undone") : localized("Undone. The text is a draft again.")
        ))
    } else {
      onEffect(.toast(localized("Could not undo"), detail: reasons.joined(separator: "\n\n")))
    }
    record.refresh(after: .zero)
  }

  func remember(_ step: UndoStack.Step) {
    settleForgetting()
    undo.push(step)
  }

  /// Items that could be brought back until now are forgotten for good.
  @discardableResult
  package func settleForgetting() -> Task<Void, Never>? {
    guard let ids = undo.settleForgetting() else { return nil }
    return attempt { [self] in
      defer { list.hidden.subtract(ids) }
      try await agent.send(.forget(ids: ids, subscription: nil))
    }
  }
}
