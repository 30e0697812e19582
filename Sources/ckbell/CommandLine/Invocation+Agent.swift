import Agent
import AgentAPI
import CloudKitModel
import Platform

extension Invocation {
  /// Says so if the agent with this status does not follow this command's file.
  func otherConfiguration(in status: AgentStatus) -> String? {
    guard let path = status.configuration, path != locations.configuration else {
      return nil
    }
    return "The running agent follows \(path). To change that, stop it first: ckbell quit"
  }

  /// Has a running agent take up a change now.
  func tellAgent(_ request: AgentRequest) async {
    guard let agent = await AgentClient.find(locations) else { return }
    do {
      do { try await agent.send(request) } catch AgentError.older {
        // An older agent lacks the method, but can at least read the file again.
        try await agent.send(.reload)
        throw AgentError.older
      }
    } catch {
      Terminal.printError("ckbell: the running agent says: \(error)")
    }
  }

  /// The agent, which is started if need be, unless none of `ids` names anything.
  func agent(startingFor ids: [String] = []) async throws -> AgentClient {
    if await AgentClient.find(locations) == nil {
      guard try ids.isEmpty || ids.contains(where: { try inbox()?.history.item(id: $0) != nil })
      else { throw AgentError.unknownItem }
      try await Launch(locations: locations).asLastRun.startDetached()
    }
    return try await AgentClient.require(locations)
  }
}
