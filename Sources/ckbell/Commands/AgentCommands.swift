import Agent
import CloudKitModel
import Configuration
import Demo
import Inbox
import Platform

extension Command {
  static let demo = Command(
    "demo", "", "See it work, against a built-in server",
    options: [Option("data", "DIR", "Keep the demo's files here, not in a temporary folder")]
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

  static let run = Command(
    "run", "", "Run the agent",
    options: [
      Option(
        "in-foreground", "CUES",
        "While a client is attached: none (default), or any of alert,sound,badge"),
      Option("in-background", "CUES", "Otherwise: the same; default alert,sound,badge"),
      Option("on-cold-launch", "open|open-and-exit|ignore", "On a click while no agent runs"),
      Option("on-missed", "summary|each|ignore", "For changes made while down or offline"),
      Option("autostart", "Leave quietly if there is no configuration"),
      Option("open", "ID", "With --autostart: a cold launch for this item"),
    ]
  ) { call in
    var launch = Launch(locations: call.locations)
    launch.flags = Dictionary(uniqueKeysWithValues: call.values(for: Behaviour.keys))
    launch.isAutomatic = call.has("autostart")
    launch.click = call["open"].map {
      Click(reference: $0, activationToken: Host.takeVariable(Launch.tokenVariable))
    }
    try await launch.perform()
  }

  static let status = Command("status", "", "Show what each account is doing", options: [.json]) {
    call in
    let status = try await AgentClient.require(call.locations).call("Status")
    let accounts = status["accounts"].elements.flatMap { account in
      [["name", "environment", "state", "detail"].map { account[$0].string ?? "" }]
        + account["subscriptions"].elements.map {
          ["  " + ($0["name"].string ?? ""), "", $0["state"].string ?? "", remarks(on: $0)]
        }
    }
    guard !call.has("json") else { return Terminal.print(json: status) }
    Terminal.print(
      "In the \(status["appState"].string ?? ""), \(status["unread"].integer ?? 0) unread\(muteText(in: status).map { ", " + $0 } ?? "")"
    )
    Listing(headings: ["NAME", "ENVIRONMENT", "STATE", "DETAIL"], rows: accounts).print(
      ifEmpty: "There are no accounts.")
    let notes = [
      call.otherConfiguration(in: status),
      status["configurationError"].string.map { "The configuration was not reloaded: \($0)" },
    ]
    for note in notes.compactMap(\.self) { Terminal.print(note) }
  }

  private static func muteText(in status: JSON) -> String? {
    status["mutedUntil"].string.map { end in
      end == Mute.End.whenLifted.iso8601
        ? "muted" : "muted until \(Timestamp(iso8601: end)?.local() ?? end)"
    }
  }

  private static func remarks(on subscription: JSON) -> String {
    func count(_ json: JSON, _ text: (Int64) -> String) -> String? {
      json.integer.flatMap { $0 > 0 ? text($0) : nil }
    }
    let remarks = [
      subscription["progress"].present.map {
        ProgressBar.text(for: $0, withBar: Terminal.showsOutput)
      },
      count(subscription["unread"]) { "\($0) unread" }, muteText(in: subscription),
      count(subscription["onChange"]["failures"]) { "on-change has failed \($0) of 10 tries" },
      count(subscription["onChange"]["parked"]) { "\($0) parked. Run: ckbell retry" },
      subscription["detail"].string?.nonEmpty,
    ]
    return remarks.compactMap(\.self).joined(separator: "; ")
  }

  static let watch = Command(
    "watch", "", "Print items as they arrive, in place of banners",
    options: [
      Option("background", "Leave the agent in the background, so that banners go on"), .json,
    ]
  ) { call in
    let agent = try await AgentClient.require(call.locations)
    try await agent.follow(attached: !call.has("background")) { call.report($0, line(for: $0)) }
    throw PlatformError("the agent has stopped. Start it with: ckbell run")
  }

  static let quit = Command("quit", "", "Stop the agent") { call in
    guard let agent = await AgentClient.find(call.locations) else {
      return Terminal.printError("The agent is not running.")
    }
    try await agent.waitUntilGone { try await agent.call("Quit") }
  }
}
