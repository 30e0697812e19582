import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Platform

extension Command {
  static let demo = Command(
    "demo", "", "See it work, against a built-in server",
    options: [Option("data", "DIR", "Keep the demo's files here, not in a temporary folder")]
      + Option.recording
  ) { call in
    let directory =
      try call["data"].map { Files.absolute($0) }
      ?? Files.makeTemporaryDirectory(prefix: "ckbell-demo")
    // The folder is left if the demo fails, and a browser may still be reading the last page.
    try await Demonstration(directory: directory).perform()
    guard !call.has("data") else { return }
    await SystemClock().sleep(for: .seconds(3))
    try Files.remove(directory)
  }

  static let start = Command("start", "", "Start the agent in the background, unless it runs") {
    call in
    // The package's autostart entry runs this for every user, also for one who has no use for it.
    let launch = Launch(locations: call.locations)
    guard launch.isSetUp else {
      return call.console.printError("There is no account yet. To add one, run: ckbell init")
    }
    guard await call.runningAgent() == nil else { return }
    _ = try call.settings()
    try await launch.startDetached()
  }

  static let run = Command(
    "run", "", "Run the agent",
    options: ConfigurationKey.appStates.map(Option.init(for:)) + [
      Option("autostart", "Leave quietly if there is no configuration"),
      Option("open", "ID", "With --autostart: a cold launch for this item"),
    ] + Option.recording
  ) { call in
    var launch = Launch(locations: call.locations)
    launch.flags = call.values(for: ConfigurationKey.appStates)
    launch.isAutomatic = call.has("autostart")
    launch.click = call["open"].map {
      Click(reference: $0, activationToken: Host.takeVariable(Launch.tokenVariable))
    }
    try await launch.perform()
  }

  static let watch = Command(
    "watch", "", "Print items as they arrive, in place of banners",
    options: [
      Option("background", "Leave the agent in the background, so that banners go on"), .json,
    ]
  ) { call in
    let agent = try await call.requireAgent()
    try await agent.follow(attached: !call.has("background")) { call.report($0, line(for: $0)) }

  }

  static let quit = Command("quit", "", "Stop the agent") { call in
    guard let agent = await call.runningAgent() else {
      return call.console.printError("The agent is not running.")
    }
    try await agent.quit()
  }
}
