import Agent
import Platform

extension Command {
  static let start = Command("start", "", "Start the agent in the background, unless it runs") {
    call in
    // The package's autostart entry runs this for every user, also for one who has no use for it.
    guard Files.exists(call.locations.configuration) else {
      return Terminal.printError("There is no configuration yet. To make one, run: ckbell init")
    }
    guard await AgentClient.find(call.locations) == nil else { return }
    _ = try call.settings()
    try await Launch(locations: call.locations).startDetached()
  }
}
