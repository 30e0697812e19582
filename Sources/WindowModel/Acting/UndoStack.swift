import AgentAPI
import CloudKitModel
import Platform
import Rendering

/// What this window has done, and takes back from the latest on.
@MainLoop
package final class UndoStack {
  enum Step {
    case markedRead(ids: [String])
    case written(WriteModel.Written)
    /// It keeps an Undo that is meant for it from taking back the step before.
    case irreversible(label: String)
    case discarded(restore: () -> Void)
    /// The agent is told only once this can no longer be undone.
    case forgotten(ids: [String], from: Rows, generation: Int)
  }

  private static let limit = 100

  private let agent: any AgentLink
  private let list: ListModel
  private let record: RecordModel
  private let writes: WriteModel
  private let views: ViewLink
  private var steps: [Step] = []
  private var undoing: Task<Void, Never>?

  init(
    agent: any AgentLink, list: ListModel, record: RecordModel, writes: WriteModel,
    views: ViewLink
  ) {
    self.agent = agent
    self.list = list
    self.record = record
    self.writes = writes
    self.views = views
  }

  package var isEmpty: Bool { steps.isEmpty }

  func push(_ step: Step) {
    settleForgetting()
    steps = steps.suffix(Self.limit - 1) + [step]
  }

  /// Items that could be brought back until now are forgotten for good.
  @discardableResult
  package func settleForgetting() -> Task<Void, Never>? {
    guard case .forgotten(let ids, _, _) = steps.last else { return nil }
    steps.removeLast()
    return spawn { [self] in
      do { try await agent.send(.forget(ids: ids, subscription: nil)) } catch {
        views.tell(of: error)
      }
      list.hidden.subtract(ids)
    }
  }

  /// Steps are taken back one after the other, and after the writes that are under way.
  package func takeBack() {
    let latest = writes.running.isEmpty ? steps.popLast() : nil
    undoing = spawn { [self, earlier = undoing] in
      await earlier?.value
      _ = await writes.finishAll()
      guard let step = latest ?? steps.popLast() else { return }
      do { try await takeBack(step) } catch { views.tell(of: error) }
    }
  }

  private func takeBack(_ step: Step) async throws {
    switch step {
    case .markedRead(let ids): try await agent.mark(ids, asRead: false)
    case .forgotten(let ids, let rows, let generation):
      list.hidden.subtract(ids)
      if generation == list.generation { return list.edit { $0.restore(Set(ids), from: rows) } }
    case .written(let write): await takeBack(write)
    case .irreversible(let label):
      return views.onEffect(.toast(localized("“{action}” cannot be undone", ["action": label])))
    case .discarded(let restore): restore()
    }
    list.reload()
  }

  private func takeBack(_ write: WriteModel.Written) async {
    let failures = await writes.takeBack(write)
    let retryable = Set(
      failures.filter { $0.error != .conflict && $0.error != .unknownItem }.map(\.member.id))
    var again = write
    again.hasFailed = true
    again.records.removeAll { !retryable.contains($0.member.id) }
    var reasons = failures.map { "\($0.member.title): \($0.error.sentence)" }
    if !write.hasFailed, !again.records.isEmpty {
      push(.written(again))
      reasons.insert(localized("Undo again to try these once more."), at: 0)
    }
    views.onEffect(
      .toast(
        Self.summary(ofUndoing: write, failures: failures.count),
        detail: reasons.joined(separator: "\n\n").nonEmpty))
    record.refresh(after: .zero)
  }

  private static func summary(ofUndoing write: WriteModel.Written, failures: Int) -> String {
    let count = write.records.count
    guard failures < count else { return localized("Could not undo") }
    guard count == 1 else {
      return localized(
        "Undone for {done} of {all}", ["done": "\(count - failures)", "all": "\(count)"])
    }
    let title = ["title": write.records[0].member.title.shortened(to: 30)]
    return write.typed == nil
      ? localized("Undone for “{title}”", title)
      : localized("Undone, and a draft again: “{title}”", title)
  }
}
