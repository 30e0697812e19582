import Agent
import CloudKitModel
import Platform

extension Invocation {
  /// Says so if the agent with this status does not follow this command's file.
  func otherConfiguration(in status: JSON) -> String? {
    guard let path = status["configuration"].string, path != locations.configuration else {
      return nil
    }
    return "The running agent follows \(path). To change that, stop it first: ckbell quit"
  }

  /// Has a running agent take up a change now.
  func tellAgent(_ method: String, _ arguments: Variant...) async {
    guard let agent = await AgentClient.find(locations) else { return }
    do {
      do { _ = try await agent.reply(to: method, arguments) } catch let error as OlderAgent {
        // An older agent lacks the method, but can at least read the file again.
        try await agent.call("Reload")
        throw error
      }
    } catch {
      Terminal.printError("ckbell: the running agent says: \(error)")
    }
  }
}
