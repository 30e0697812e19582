import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Inbox
import Platform
import Vocabulary

extension Invocation {
  /// Says so if the agent with this status does not follow this command's file.
  func otherConfiguration(in status: AgentStatus) -> String? {
    guard let path = status.configuration, path != locations.configuration else {
      return nil
    }
    return "The running agent follows \(path). To change that, stop it first: ckbell quit"
  }

  /// Throws before the command has changed anything.
  func refuseOlderAgent() async throws {
    do { try await runningAgent()?.checkRevision() } catch let error as AgentError
      where error.meansNoAgent
    {
      // It has just left, and the command goes on as it would without one.
    }
  }

  /// The agent's handlers: in the running agent, or else in this process.
  func handlers() async -> any AgentLink {
    if let agent = await runningAgent() { return agent }
    return LocalHandlers(locations: locations, openInbox: makeInbox, settings: settings)
  }

  /// Follows an account that was renamed while no agent ran, so that its sign-in and history are found.
  ///
  /// Whatever fails here, the command meets again where it needs the file or the store.
  func followRenamedAccounts() async {
    let launch = Launch(locations: locations)
    guard !launch.isStateInUse, launch.asLastRun.locations.configuration == locations.configuration,
      (try? Inbox.isOutdated(at: locations.store)) == false,
      let names = try? Settings(contentsOf: locations.configuration).accounts.map(\.name),
      let known = try? inbox()?.profiles.accounts(), !Set(known).isSubset(of: names),
      !Set(names).isSubset(of: known)
    else { return }
    try? await handlers().send(.apply)
  }

  /// Tells of a change that has been saved, so a failure here is only a remark.
  func announce(_ request: AgentRequest) async {
    do { try await handlers().send(request) } catch {
      console.printError("ckbell: the change is saved, but not in force yet: \(error)")
    }
  }

  /// Takes in an edit of the file that no agent has read, such as a new name for an account.
  func followFileIfNoAgent() async throws {
    if await runningAgent() == nil, Files.exists(locations.store) {
      try await handlers().send(.apply)
    }
  }

  /// Says what a command ends beside what it was asked to.
  func tell(ofEnding count: Int, _ thing: String) {
    if count > 0 { console.print("That ends \(count) \(thing)\(count == 1 ? "" : "s").") }
  }

  /// The agent, which is started if need be, unless none of `ids` names anything.
  func agent(startingFor ids: [String] = []) async throws -> AgentClient {
    if await runningAgent() == nil {
      guard try ids.isEmpty || ids.contains(where: { try inbox()?.history.subject(id: $0) != nil })
      else { throw AgentError.unknownItem }
      try await Launch(locations: locations).asLastRun.startDetached()
    }
    return try await requireAgent()
  }
}
