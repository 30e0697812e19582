import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Setup

extension Command {
  static let log = Command(
    "log", "", "Show the agent's latest requests, pushes and decisions",
    options: [
      Option("follow", "Go on with each new one"), Option("account", "NAME", "Only this account's"),
      .json,
    ]
  ) { call in
    let agent = try await AgentClient.requireOwnOrDemo(call.locations)
    var query = LogQuery(account: call["account"])
    repeat {
      let page = try await agent.log(query)
      for event in page.events { call.report(event, event.line) }
      query.after = page.cursor
      query.waits = true
    } while call.has("follow")
  }

  static let refresh = Command("refresh", "[ACCOUNT]", "Catch up now, and return when that is done")
  { call in
    let agent = try await call.requireAgent()
    try await waiting("Catching up") {
      try await agent.send(.refresh(account: call.operands.first))
    }
    if call.isForPerson { call.console.print("Caught up.") }
  }
}
