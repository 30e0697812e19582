import Agent
import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Platform
import Setup

extension Command {
  /// One for each key.
  static let subscriptionOptions: [Option] = [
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
    Option("image", "FIELD", "An asset field whose picture the banner shows"),
    Option("icon", "NAME", "An icon's name or path"),
    Option("urgency", "low|normal|critical", "Default normal"),
    Option("sound", "NAME", "default, none, a name in the sound theme, or a path"),
    Option("quiet-hours", "TIMES", "Such as 22:00-07:00, or none"),
    Option(
      "message-actions", "LIST", "For ntfy: which of view,copy,http become buttons; default view"),
    Option("initial", "skip|deliver", "Whether the records that exist go to on-change"),
    Option(
      "in-foreground", "CUES", "While a client has the focus: none, or any of alert,sound,badge"),
    Option("in-background", "CUES", "Otherwise: the same"),
    Option("on-cold-launch", "open|open-and-exit|ignore", "On a click while no agent runs"),
    Option("on-missed", "summary|each|ignore", "For changes made while down, offline or muted"),
    Option(
      "register", "true|false", "Whether to save it on the server; without that, ckbell polls"),
    Option("alert-body", "TEXT", "The push's text, which the user's phone shows too"),
    Option("alert-localization-key", "KEY", "The same, as a key into the app's strings"),
    Option("alert-localization-args", "LIST", "The fields that fill that string"),
    Option("desired-keys", "LIST", "Fields for the push to carry"),
    Option("category", "NAME", "The push's category"),
    Option("should-badge", "The push raises the app's badge on the phone"),
  ]

  static let subscribe = Command(
    "subscribe", "NAME", "Add a subscription to the configuration, or change one",
    options: subscriptionOptions + [Option("rearm", "Let a fires-once subscription fire again")],
    details:
      "Each option sets the key of its name, and an empty value removes it. A running agent follows the file."
  ) { call in
    let name = call.operands[0]
    let old = try INIDocument(contentsOf: call.locations.configuration)
    let values = call.subscriptionValues(for: name, in: old)
    let existing = old.section("subscription", name)
    if values.isEmpty, call.has("rearm") { _ = try section(named: name, in: old) }
    let document = try old.setting(values, in: "subscription", name)
    let settings: Settings
    do throws(ConfigurationError) { settings = try Settings(document) } catch {
      throw error.unsaved
    }
    let subscription = try settings.subscription(
      named: document.section("subscription", name)?.name ?? name)
    // A problem that the file has had all along must not stand in the way of another edit.
    let known = (try? Settings(old).subscription(named: name).problems) ?? []
    if let problems = subscription.problems.filter({ !known.contains($0) }).nonEmpty {
      throw ConfigurationError(
        problems.map { "[subscription \(name)] " + $0 }.joined(separator: "\n")
      ).unsaved
    }
    if document.text != old.text {
      try document.save()
      Terminal.print("\(existing == nil ? "Added" : "Changed") the subscription \(name).")
      if existing == nil, subscription.source.kind != .topic, !call.has("database") {
        Terminal.printError(
          "It follows the \(subscription.source.database.rawValue) database. --database chooses another."
        )
      }
    } else if !call.has("rearm") {
      return Terminal.print("The subscription \(name) is like that already.")
    }
    let saved = subscription.name
    if call.has("rearm") {
      try await call.reset(subscription: saved, ifSpent: true)
      Terminal.print("\(name) can fire again.")
    } else {
      await call.tellAgent("Apply")
    }
    let bar = ProgressBar()
    try await AgentClient.find(call.locations)?.waitForBaselines(of: saved, progress: bar.show)
    bar.clear()
    await call.warn(about: subscription, in: settings)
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
    let document = try INIDocument(contentsOf: call.locations.configuration)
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
          reports = try await waiting("Asking the server") {
            try await SubscriptionReport.survey(own, in: Container(account: account, user: user))
          }
        }
      } catch {
        reports = own.map { SubscriptionReport($0, .unknown, "\(error)") }
        Terminal.printError("ckbell: \(account.name): \(error). See: ckbell doctor")
        status = 1
      }
      for var report in reports {
        report.account = account.name
        if report.state != .other {
          report.keys = document.section("subscription", report.name).map {
            Dictionary(uniqueKeysWithValues: $0.entries.map { ($0.key, $0.value) })
          }
        }
        report.add(live.first { $0["name"].string == report.name })
        if call.has("json") { Terminal.print(json: report) }
        rows.append([
          account.name, report.name, report.database?.rawValue ?? "", report.kind,
          report.state.rawValue, report.detail,
        ])
        if Terminal.showsOutput, let predicate = report.keys?["predicate"] {
          rows.append(["", "", "", "", "", "where " + predicate])
        }
      }
    }
    if !call.has("json") {
      let (headings, remark) = (
        ["ACCOUNT", "NAME", "DATABASE", "KIND", "STATE", "DETAIL"], "There are no subscriptions."
      )
      if rows.isEmpty {
        Terminal.print(remark)
      } else {
        Listing(headings: headings, rows: rows).print(ifEmpty: remark)
      }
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
  /// The keys that the options set. A new subscription of an ntfy account follows the topic of its name.
  func subscriptionValues(for name: String, in document: INIDocument) -> [(
    key: String, value: String
  )] {
    let values = values(for: SubscriptionSettings.keys)
    let isNtfy = (try? Settings(document).account(named: self["account"]))?.service == .ntfy
    let needsTopic =
      isNtfy && document.section("subscription", name) == nil && !has("topic") && !has("rearm")
    return needsTopic ? values + [("topic", name)] : values
  }

  /// Says what the schema proves or the records suggest to be wrong. It gives up on a slow server.
  fileprivate func warn(about subscription: SubscriptionSettings, in settings: Settings) async {
    guard
      let sampler = try? sampler(for: settings.account(named: subscription.account), in: settings)
    else { return }
    let preview =
      sampler.hasKnownSchema
      ? nil
      : try? await SystemClock().withDeadline(.seconds(4)) {
        try await Preview(of: subscription, actions: settings.actions, sampler: sampler)
      }
    warn(subscription.problems + [settings.schemaProblems[subscription.account]].compactMap(\.self))
    preview.map { warn(of: $0, for: subscription) }
  }

  fileprivate func reset(subscription name: String, ifSpent: Bool) async throws {
    if await AgentClient.find(locations) != nil {
      await tellAgent("Reset", .string(name), .bool(ifSpent))
    } else {
      try inbox()?.profiles.reset(subscription: name, ifSpent: ifSpent)
    }
  }
}
