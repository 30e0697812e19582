import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Setup
import Vocabulary

extension Command {
  static let act = Command(
    "act", "ID… NAME", "Run an action on items, or on rows of list",
    options: [
      Option("input", "TEXT", "The answer, for an action that asks"),
      Option("yes", "Delete without asking"),
    ]
  ) { call in
    let ids = try call.operands.dropLast().map(call.completedID).distinct
    let name = call.operands[call.operands.count - 1]
    let agent = try await call.agent(startingFor: ids)
    var offer: ActionOffer?
    // The agent refuses an id that names nothing, and a name that an item does not offer.
    for id in ids where offer == nil {
      let offers: [ActionOffer]
      do { offers = try await agent.actions(of: id) } catch AgentError.unknownItem { continue }
      offer =
        offers.first { $0.name.lowercased() == name.lowercased() }
        ?? offers.first { $0.label.lowercased() == name.lowercased() }
    }
    let options = ActOptions(
      input: try await answer(to: offer?.question, given: call["input"], on: call.console))
    if offer?.deletes == true, !call.has("yes") {
      guard call.console.isInteractive else {
        throw ValueError("\(name) deletes the record. To confirm that, add --yes.")
      }
      guard
        await call.console.confirms(
          ids.count == 1 ? "Delete the record for good?" : "Delete \(ids.count) records for good?")
      else {
        throw WriteFailure.declined
      }
    }
    var hasFailed = false
    for id in ids {
      do {
        try await write(.act(id: id, action: name, options), to: id, through: agent)
        call.console.print("Done: \(offer?.label ?? name)" + (ids.count > 1 ? " on \(id)" : ""))
      } catch  where ids.count > 1 {
        call.console.printError("ckbell: \(id): \(error)")
        hasFailed = true
      }
    }
    if hasFailed { throw Exit(status: 1) }
  }

  static let edit = Command(
    "edit", "ID FIELD=VALUE…", "Write fields of an item's record, or of a row of list",
    details:
      "The fields are as in record save. Nothing is written if the record has changed since you saw it."
  ) { call in
    let id = try call.completedID(call.operands[0])
    let request = AgentRequest.edit(id: id, fields: Array(call.operands.dropFirst()), ActOptions())
    try await write(request, to: id, through: call.agent(startingFor: [id]))
    call.console.print("Written.")
  }

  /// After a conflict the user is shown the newer record, on which a second try is then based.
  private static func write(_ request: AgentRequest, to id: String, through agent: AgentClient)
    async throws
  {
    do { try await waiting("Asking the server") { try await agent.send(request) } } catch AgentError
      .conflict
    {
      throw WriteFailure.conflict(now: try await agent.record(id, .fields).record)
    }
  }

  private static func answer(to question: String?, given: String?, on console: any Console)
    async throws -> String?
  {
    guard let question, given == nil else { return given }
    guard console.isInteractive, let answer = await console.ask(question + ": ") else {
      throw ValueError("This action asks: \(question). Give the answer with --input TEXT.")
    }
    return answer
  }
}

private enum WriteFailure: Error, CustomStringConvertible {
  case declined
  case conflict(now: Record?)

  var description: String {
    switch self {
    case .declined: "nothing was deleted"
    case .conflict(let now):
      "\(AgentError.conflict). It is now as below. To act on that, run this again.\n\(now?.terminalText ?? "")"
    }
  }
}
