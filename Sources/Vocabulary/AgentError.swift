import CloudKitModel

/// Why a request to the agent failed.
package enum AgentError: Error, Equatable, CustomStringConvertible {
  case notRunning
  /// The agent left the bus before it answered.
  case unanswered
  /// The agent has been running since before an upgrade.
  case older
  case unknownItem
  /// The record has changed since the user saw it.
  case conflict
  case invalid(String)
  case needsInput(String)
  /// A write may or may not have happened.
  case outcomeUnknown(String)
  case failed(String)

  package var description: String {
    switch self {
    case .notRunning: "the agent is not running. Start it with: ckbell install --now, or ckbell run"
    case .unanswered: "the agent has stopped. Start it with: ckbell start"
    case .older:
      "an agent of an older release is still running. Restart it: ckbell quit && ckbell start"
    case .unknownItem: "there is no such item. List them with: ckbell history --all"
    case .conflict: "the record has changed since you saw it, so nothing was written"
    case .invalid(let reason), .needsInput(let reason), .outcomeUnknown(let reason),
      .failed(let reason):
      reason
    }
  }

  /// Any error, as a client gets to see it.
  package init(_ error: any Error) {
    self =
      error as? AgentError ?? (error is any Mistake ? .invalid("\(error)") : .failed("\(error)"))
  }

  package var meansNoAgent: Bool { self == .notRunning || self == .unanswered }
}
