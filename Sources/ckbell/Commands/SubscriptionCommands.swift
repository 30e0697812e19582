import Agent
import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Platform
import Setup

extension Command {
  private static let subscriptionOptions: [Option] = [
    Option("account", "NAME", "The account, if there are several"),
    Option("kind", "query|zone|database", "What to watch; default query"),
    Option("database", "private|public|shared", "Default private"),
    Option("zone", "NAME", "A custom zone"),
    Option("record-type", "TYPE", "The record type"),
    Option("predicate", "TEXT", "Such as \"price < 100 AND city == 'York'\""),
    Option("topic", "NAME", "For ntfy"),
    Option("fires-on", "LIST", "Any of create,update,delete; default all"),
    Option("fires-once", "Fire once on this computer"),
    Option("title", "TEMPLATE", "Such as \"A new house in {city}\""),
    Option("body", "TEMPLATE", "The banner's text"), Option("silent", "No banner, sound or badge"),
    Option("handler", "COMMAND", "What a click runs"),
    Option("handler-url", "URL", "What a click opens"),
    Option("on-change", "COMMAND", "Run for each change"),
    Option("should-badge", "Saved on the server"),
  ]

  static let subscribe = Command(
    "subscribe", "NAME", "Add a subscription to the configuration, or change one",
    options: subscriptionOptions
      + SubscriptionSettings.keys.filter { key in !subscriptionOptions.contains { $0.name == key } }
      .map { Option($0, "VALUE", "See man 5 ckbell") }
      + [Option("rearm", "Let a fires-once subscription fire again")],
    details:
      "Each option sets the key of its name, and an empty value removes it. A running agent follows the file."
  ) { call in
    let (name, values) = (call.operands[0], call.values(for: SubscriptionSettings.keys))
    let old = try INIDocument(contentsOf: call.locations.configuration)
    let existing = old.section("subscription", name)
    if values.isEmpty, call.has("rearm") { _ = try section(named: name, in: old) }
    let document = try old.setting(values, in: "subscription", name)
    do throws(ConfigurationError) { _ = try Settings(document) } catch { throw error.unsaved }
    if document.text != old.text {
      try document.save()
      Terminal.print("\(existing == nil ? "Added" : "Changed") the subscription \(name).")
    } else if !call.has("rearm") {
      return Terminal.print("The subscription \(name) is like that already.")
    }
    let saved = document.section("subscription", name)?.name ?? name
    if call.has("rearm") {
      try await call.reset(subscription: saved, ifSpent: true)
      Terminal.print("\(name) can fire again.")
    } else {
      await call.tellAgent("Apply")
    }
    let bar = ProgressBar()
    try await AgentClient.find(call.locations)?.waitForBaselines(of: saved, progress: bar.show)
    bar.clear()
  }

  static let unsubscribe = Command(
    "unsubscribe", "NAME", "Remove a subscription from the configuration"
  ) { call in
    let document = try INIDocument(contentsOf: call.locations.configuration)
    let section = try section(named: call.operands[0], in: document)
    try document.removing(section).save()
    try await call.reset(subscription: section.name, ifSpent: false)
    Terminal.print(
      "Removed the subscription \(call.operands[0]). The agent deletes what it saved on the server."
    )
  }

  static let subscriptions = Command(
    "subscriptions", "", "List the subscriptions beside the server's", options: [.json]
  ) { call in
    let settings = try call.settings()
    let agentStatus = try? await AgentClient.find(call.locations)?.call("Status")
    let live = (agentStatus?["accounts"].elements ?? []).flatMap { $0["subscriptions"].elements }
    var rows: [[String]] = []
    var status: Int32 = 0
    for account in settings.accounts {
      let own = settings.subscriptions(of: account)
      var reports = own.map { SubscriptionReport($0, .local, "the topic \($0.source.topic)") }
      do {
        if account.cloudKit != nil {
          let user = SecretStore(
            account: account, storage: settings.agent.secrets, locations: call.locations)
          reports = try await SubscriptionReport.survey(
            own, in: Container(account: account, user: user))
        }
      } catch {
        reports = own.map { SubscriptionReport($0, .unknown, "\(error)") }
        Terminal.printError("ckbell: \(account.name): \(error). See: ckbell doctor")
        status = 1
      }
      for var report in reports {
        report.account = account.name
        report.add(live.first { $0["name"].string == report.name })
        if call.has("json") { Terminal.print(json: report) }
        rows.append([
          account.name, report.name, report.database?.rawValue ?? "", report.kind,
          report.state.rawValue, report.detail,
        ])
      }
    }
    if !call.has("json") {
      Terminal.print(rows.isEmpty ? "There are no subscriptions." : table(rows))
    }
    throw Exit(status: status)
  }

  private static func section(named name: String, in document: INIDocument) throws
    -> INIDocument.Section
  {
    guard let section = document.section("subscription", name) else {
      let names = document.sections.filter { $0.kind == "subscription" }.map(\.name)
      throw ValueError(
        "There is no subscription '\(name)'.\(name.suggestion(among: names) ?? " See: ckbell subscriptions")"
      )
    }
    return section
  }
}

extension Invocation {
  fileprivate func reset(subscription name: String, ifSpent: Bool) async throws {
    if await AgentClient.find(locations) != nil {
      await tellAgent("Reset", .string(name), .bool(ifSpent))
    } else {
      try inbox()?.profiles.reset(subscription: name, ifSpent: ifSpent)
    }
  }
}
