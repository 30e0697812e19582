import AgentAPI
import CloudKitModel
import Platform
import Rendering
import Vocabulary

/// What a toast can take back.
enum Undo {
  case markedRead(ids: [String])
  case written([(member: Target.Member, receipt: WriteReceipt)])
  /// The agent is told only once this can no longer be undone.
  case forgotten(ids: [String], from: Rows, generation: Int)
}

extension InboxModel {
  package var canUndo: Bool { undo != nil }

  package func takeBack() {
    guard let undo else { return }
    self.undo = nil
    attempt { [self] in
      switch undo {
      case .markedRead(let ids): try await agent.mark(ids, asRead: false)
      case .forgotten(let ids, let rows, let generation):
        list.hidden.subtract(ids)
        if generation == list.generation { return list.edit { $0.restore(Set(ids), from: rows) } }
      case .written(let writes): await takeBack(writes)
      }
      list.reload()
    }
  }

  /// Each edit is based on the version that was written, so a later change by anybody stops it.
  private func takeBack(_ written: [(member: Target.Member, receipt: WriteReceipt)]) async {
    var reasons: [String] = []
    writes.batch = nil
    for (member, receipt) in written {
      do {
        writes.noteOwn(
          try await agent.edit(
            member.id, fields: receipt.undo, ActOptions(changeTag: receipt.changeTag)),
          recordKey: member.recordKey)
      } catch {
        reasons.append("\(member.title): \(AgentError(error).sentence)")
      }
    }
    onEffect(
      reasons.isEmpty
        ? .toast(localized("Undone"))
        : .toast(localized("Could not undo"), detail: reasons.joined(separator: "\n\n")))
    record.refresh(after: .zero)
  }

  /// What could be undone until now is final.
  @discardableResult
  package func endUndo() -> Task<Void, Never>? { offer(undo: nil) }

  @discardableResult
  func offer(undo next: Undo?) -> Task<Void, Never>? {
    defer { undo = next }
    guard case .forgotten(let ids, _, _) = undo else { return nil }
    return attempt { [self] in
      defer { list.hidden.subtract(ids) }
      try await agent.send(.forget(ids: ids, subscription: nil))
    }
  }
}
