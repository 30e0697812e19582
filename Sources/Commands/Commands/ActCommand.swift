import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Platform
import Setup
import Vocabulary

extension Command {
  static let act = Command(
    "act", "ID… NAME", "Run an action on items, or on rows of list",
    options: [
      Option("input", "TEXT", "The answer, for an action that asks"),
      Option("yes", "Delete without asking"), .json,
    ]
  ) { call in
    let ids = try call.operands.dropLast().map(call.completedID).distinct
    let name = call.operands[call.operands.count - 1]
    let agent = try await call.agent(startingFor: ids)
    // One label may stand for another action on each item.
    var offers: [String: ActionOffer] = [:]
    for id in ids { offers[id] = try await offer(name, of: id, from: agent) }
    var answers: [String: String] = [:]
    for question in ids.compactMap({ offers[$0]?.question }).distinct {
      answers[question] = try await answer(to: question, call)
    }
    try await confirmDeleting(ids.filter { offers[$0]?.deletes == true }, by: name, agent, call)
    var hasFailed = false
    for id in ids {
      let offer = offers[id]
      let input = offer?.question.flatMap { answers[$0] } ?? call["input"]
      do {
        try await write(to: id, through: agent, call) { tag in
          try await agent.perform(
            offer?.name ?? name, on: id, ActOptions(input: input, changeTag: tag))
        }
        let done = "Done: \(offer?.label ?? name)" + (ids.count > 1 ? " on \(id)" : "")
        call.report(["id": id, "outcome": "done", "detail": ""] as JSON, done)
      } catch  where call.has("json") {
        call.console.print(
          json: ["id": id, "outcome": outcome(after: error), "detail": "\(error)"] as JSON)
        hasFailed = true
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
    let agent = try await call.agent(startingFor: [id])
    try await write(to: id, through: agent, call) { tag in
      try await agent.edit(id, fields: Array(call.operands.dropFirst()), ActOptions(changeTag: tag))
    }
    call.console.print("Written.")
  }

  /// `nil` for an id that names nothing or lacks the action, which the agent then refuses in its own words.
  private static func offer(_ name: String, of id: String, from agent: AgentClient) async throws
    -> ActionOffer?
  {
    let offers: [ActionOffer]
    do { offers = try await agent.actions(of: id) } catch AgentError.unknownItem { return nil }
    return offers.first { $0.name.lowercased() == name.lowercased() }
      ?? offers.first { $0.label.lowercased() == name.lowercased() }
  }

  private static func confirmDeleting(
    _ ids: [String], by name: String, _ agent: AgentClient, _ call: Invocation
  )
    async throws
  {
    guard !ids.isEmpty else { return }
    for id in ids where try await agent.record(id, .stored).outlivesDeletion {
      call.warn([RecordTool.deletionRemark])
      break
    }
    guard !call.has("yes") else { return }
    guard call.console.isInteractive else {
      throw ValueError("\(name) deletes the record. To confirm that, add --yes.")
    }
    let question =
      ids.count == 1 ? "Delete the record for good?" : "Delete \(ids.count) records for good?"
    guard await call.console.confirms(question) else { throw WriteFailure.declined }
  }

  /// After a conflict the user is shown the newer record, on which a second try is then based. A command
  /// stays with the version that it was handed.
  private static func write(
    to id: String, through agent: AgentClient, _ call: Invocation,
    _ send: @escaping @MainLoop (_ changeTag: String?) async throws -> WriteReceipt
  ) async throws {
    let run = CommandRun.current.flatMap { $0.id == id ? $0 : nil }
    do {
      let receipt = try await waiting("Asking the server") { try await send(run?.changeTag) }
      try run?.noteWriting(changeTag: receipt.changeTag)
    } catch AgentError.conflict {
      try run?.noteConflict()
      guard run == nil else { throw AgentError.conflict }
      throw WriteFailure.conflict(now: try await agent.record(id, .fields).record)
    }
  }

  private static func outcome(after error: any Error) -> String {
    switch error {
    case WriteFailure.conflict, AgentError.conflict: "conflict"
    case AgentError.outcomeUnknown, AgentError.unanswered: "unknown"
    default: "failed"
    }
  }

  private static func answer(to question: String, _ call: Invocation) async throws -> String {
    if let given = call["input"] { return given }
    guard call.console.isInteractive, let answer = await call.console.ask(question + ": ") else {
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
