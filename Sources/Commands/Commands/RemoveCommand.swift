import Agent
import CloudKitModel
import Configuration
import Platform
import Setup

extension Command {
  static let remove = Command(
    "remove", "ACCOUNT",
    "Delete an account: its subscriptions on the server, its sign-in, sections, history and files",
    options: [Option("yes", "Do not ask, and go on if the server is out of reach")]
      + Option.recording
  ) { call in
    let name = call.operands[0]
    // A file that has no account left has no rename to follow.
    if Launch(locations: call.locations).isSetUp { try await call.followFileIfNoAgent() }
    let removal = try AccountRemoval(
      account: name, locations: call.locations, inbox: try call.makeInbox())
    @MainLoop func leftOver(because error: any Error) throws -> String {
      "These subscriptions stay on the server (\(error)): \(try removal.savedSubscriptions.joined(separator: ", "))."
    }
    var mayLeaveSubscriptions = call.has("yes")
    if !call.has("yes") {
      do { try await waiting("Asking the server", removal.checkServer) } catch {
        call.console.printError(try leftOver(because: error))
        mayLeaveSubscriptions = true
      }
      guard call.console.isInteractive else {
        let advice =
          "Nothing was removed. To remove \(name)\(mayLeaveSubscriptions ? " all the same" : "") with its history, add --yes."
        throw mayLeaveSubscriptions
          ? CommandFault.removalUnconfirmed(advice: advice) as any Error : ValueError(advice)
      }
      guard
        await call.console.confirms("Remove \(name), with its subscriptions, sign-in and history?")
      else {
        throw CommandFault.removalDeclined
      }
    }
    do { try await waiting("Asking the server", removal.clearServer) } catch {
      guard mayLeaveSubscriptions else {
        throw CommandFault.removalIncomplete(leftOver: try leftOver(because: error))
      }
      call.console.printError(try leftOver(because: error))
    }
    try await removal.clearThisComputer {
      // With its last account gone, the agent has nothing left to do.
      if removal.isOfLastAccount { try await call.runningAgent()?.quit() }
      try await call.handlers().send(.erase(account: removal.name))
    }
    call.console.print("Removed the account \(name).")
  }
}
