import AgentAPI

/// What this window has done and can take back, the latest last.
struct UndoStack {
  /// An action or an edit, on the records for which it went well.
  struct Write {
    let account: String
    var records: [(member: Target.Member, receipt: WriteReceipt)]
    /// The answer that was sent, which becomes a draft again.
    let reply: (purpose: Drafts.Key.Purpose, text: String)?
    /// Taking it back has failed once, for a reason that may pass.
    var hasFailed: Bool = false
  }

  enum Step {
    case markedRead(ids: [String])
    case written(Write)
    /// The agent is told only once this can no longer be undone.
    case forgotten(ids: [String], from: Rows, generation: Int)
  }

  private static let limit = 100

  private var steps: [Step] = []

  var isEmpty: Bool { steps.isEmpty }

  mutating func push(_ step: Step) { steps = steps.suffix(Self.limit - 1) + [step] }

  mutating func pop() -> Step? { steps.popLast() }

  /// Takes off the latest step if it is a forgetting, and returns its ids.
  mutating func settleForgetting() -> [String]? {
    guard case .forgotten(let ids, _, _) = steps.last else { return nil }
    steps.removeLast()
    return ids
  }
}
