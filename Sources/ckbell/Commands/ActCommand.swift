import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Inbox
import Platform
import Setup

extension Command {
  static let act = Command(
    "act", "ID NAME", "Run one of an item's actions",
    options: [
      Option("input", "TEXT", "The answer, for an action that asks"),
      Option("yes", "Delete without asking"),
    ]
  ) { call in
    let (id, name) = (try call.completedID(call.operands[0]), call.operands[1])
    if await AgentClient.find(call.locations) == nil {
      guard try call.inbox()?.history.item(id: id) != nil else { throw AgentError.unknownItem }
      try await Launch(locations: call.locations).asLastRun.startDetached()
    }
    let agent = try await AgentClient.require(call.locations)
    let offers = try await agent.actions(of: id)
    // The agent refuses a name that it does not offer.
    let offer =
      offers.first { $0.name.lowercased() == name.lowercased() }
      ?? offers.first { $0.label.lowercased() == name.lowercased() }
    let options = ActOptions(input: try await answer(to: offer?.question, given: call["input"]))
    if offer?.deletes == true, !call.has("yes") {
      guard Terminal.isInteractive else {
        throw ValueError("\(name) deletes the record. To confirm that, add --yes.")
      }
      guard await confirms("Delete the record for good?") else {
        throw PlatformError("nothing was deleted")
      }
    }
    do {
      try await waiting("Asking the server") {
        try await agent.send(.act(id: id, action: name, options))
      }
      Terminal.print("Done: \(offer?.label ?? name)")
    } catch AgentError.conflict {
      let (error, newer) = (AgentError.conflict, try await agent.record(id, .fields).record)
      throw PlatformError(
        "\(error). It is now as below. To act on that, run this again.\n\(newer?.terminalText ?? "")"
      )
    }
  }

  private static func answer(to question: String?, given: String?) async throws -> String? {
    guard let question, given == nil else { return given }
    guard Terminal.isInteractive, let answer = await Terminal.ask(question + ": ") else {
      throw ValueError("This action asks: \(question). Give the answer with --input TEXT.")
    }
    return answer
  }
}
