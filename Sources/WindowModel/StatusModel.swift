import AgentAPI
import Platform
import Vocabulary

/// The agent's status, or why there is none.
@MainLoop
final class StatusModel {
  /// A burst of signals costs one call in this time.
  private static let pause = Duration.milliseconds(100)

  var onChange: () -> Void = {}
  /// The last that the agent gave, which holds only while ``notice`` is `nil`.
  private(set) var last: AgentStatus = AgentStatus()
  private(set) var notice: Notice? = .connecting

  private let agent: any AgentLink
  private let clock: any Timekeeper
  private var fetching: Task<Void, Never>?
  private var isOutdated = false

  init(agent: any AgentLink, clock: any Timekeeper) {
    self.agent = agent
    self.clock = clock
  }

  func agentIsStarting() {
    notice = .connecting
    onChange()
  }

  func agentLeft(because reason: String?) {
    fetching.take()?.cancel()
    notice = .noAgent(reason: reason)
    onChange()
  }

  func fetchSoon() {
    isOutdated = true
    guard fetching == nil else { return }
    fetching = spawn { [self] in
      while isOutdated {
        isOutdated = false
        await fetch()
        await clock.sleep(for: Self.pause)
        guard !Task.isCancelled else { return }
      }
      fetching = nil
    }
  }

  func fetch() async {
    let outcome = await Result(awaiting: {
      try await agent.checkRevision()
      return try await agent.status()
    })
    guard !Task.isCancelled else { return }
    switch outcome.mapError(AgentError.init) {
    case .success(let fresh):
      last = fresh
      notice = nil
    case .failure(let error):
      notice =
        error.meansNoAgent ? .noAgent(reason: nil) : .attention(for: "ckbell", error.sentence)
    }
    onChange()
  }
}
