import CloudKitModel
import Configuration
import Platform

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

  private static let own = Locations.applicationID + ".Error."
  private static let standard = "org.freedesktop.DBus.Error."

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
      error as? AgentError ?? (error is ValueError ? .invalid("\(error)") : .failed("\(error)"))
  }

  init(reply: BusError) {
    self =
      switch reply.name {
      case Self.standard + "ServiceUnknown", Self.standard + "NameHasNoOwner": .notRunning
      case Self.standard + "NoReply": .unanswered
      case Self.standard + "UnknownMethod": .older
      case Self.standard + "InvalidArgs": .invalid(reply.description)
      case Self.own + "UnknownItem": .unknownItem
      case Self.own + "Conflict": .conflict
      case Self.own + "NeedsInput": .needsInput(reply.description)
      case Self.own + "OutcomeUnknown": .outcomeUnknown(reply.description)
      default: .failed(reply.description)
      }
  }

  package var reply: BusError {
    let name =
      switch self {
      case .invalid: Self.standard + "InvalidArgs"
      case .unknownItem: Self.own + "UnknownItem"
      case .conflict: Self.own + "Conflict"
      case .needsInput: Self.own + "NeedsInput"
      case .outcomeUnknown: Self.own + "OutcomeUnknown"
      case .notRunning, .unanswered, .older, .failed: Self.standard + "Failed"
      }
    return BusError(name: name, description)
  }

  package var meansNoAgent: Bool { self == .notRunning || self == .unanswered }
}
