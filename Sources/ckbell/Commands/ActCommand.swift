import Agent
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
      guard try call.inbox()?.history.item(id: id) != nil else { throw UnknownItem() }
      try await Launch(locations: call.locations).asLastRun.startDetached()
    }
    let agent = try await AgentClient.require(call.locations)
    let offers = try await agent.call("Actions", .string(id)).elements
    let byName = offers.first { $0["name"].string?.lowercased() == name.lowercased() }
    // The agent refuses a name that it does not offer.
    let offer = byName ?? offers.first { $0["label"].string == name } ?? .null
    var options: [String: Variant] = [:]
    options["input"] = try await answer(to: offer["ask"].string, given: call["input"]).map(
      Variant.string)
    if offer["deletes"].isTrue, !call.has("yes") {
      guard Terminal.isInteractive else {
        throw ValueError("\(name) deletes the record. To confirm that, add --yes.")
      }
      guard await confirms("Delete the record for good?") else {
        throw PlatformError("nothing was deleted")
      }
    }
    do {
      try await waiting("Asking the server") {
        _ = try await agent.call("Act", .string(id), .string(name), .dictionary(options))
      }
      Terminal.print("Done: \(offer["label"].string ?? name)")
    } catch let error as BusError where error.name.hasSuffix("InvalidArgs") {
      throw ValueError(error.description)
    } catch let error as BusError where error.name.hasSuffix("Conflict") {
      let newer = try await agent.call("Record", .string(id))["record"].string.flatMap {
        Record(json: try JSON(parsing: $0))
      }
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
