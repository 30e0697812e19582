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
}
