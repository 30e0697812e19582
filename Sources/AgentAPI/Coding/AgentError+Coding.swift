import Configuration
import Platform
import Vocabulary

extension AgentError {
  private static let own = Locations.applicationID + ".Error."
  private static let standard = "org.freedesktop.DBus.Error."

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
}
