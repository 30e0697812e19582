import Agent
import Platform

extension Command {
  static let start = Command("start", "", "Start the agent in the background, unless it runs") {
    call in
    // The package's autostart entry runs this for every user, also for one who has no use for it.
    let launch = Launch(locations: call.locations)
    guard launch.isSetUp else {
      return Terminal.printError("There is no account yet. To add one, run: ckbell init")
    }
    guard await AgentClient.find(call.locations) == nil else { return }
    _ = try call.settings()
    try await launch.startDetached()
  }
}
