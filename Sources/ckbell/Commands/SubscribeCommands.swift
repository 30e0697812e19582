import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Platform
import Setup

extension Command {
  static let subscribe = Command(
    "subscribe", "NAME", "Add a subscription to the configuration, or change one",
    options: subscriptionOptions + [Option("rearm", "Let a fires-once subscription fire again")]
      + Option.recording,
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
    do throws(ConfigurationError) { settings = try Settings(document, editing: old) } catch {
      throw error.unsaved
    }
    EventLog.current.mask.add(wordsOf: settings)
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
      let former = (try? Settings(old).subscription(named: name))?.account
      let move = former.flatMap {
        $0 == subscription.account ? nil : "from the account \($0) to \(subscription.account)"
      }
      if let move, Terminal.isInteractive,
        await !confirms("\(name) exists already. Move it \(move)?")
      {
        throw ValueError(
          "Nothing was changed. To follow both accounts, give the new subscription another name.")
      }
      try document.save()
      Terminal.print(
        move.map { "Moved the subscription \(name) \($0)." }
          ?? "\(existing == nil ? "Added" : "Changed") the subscription \(name).")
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
      await call.tellAgent(.apply)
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

  private static func section(named name: String, in document: INIDocument) throws
    -> INIDocument.Section
  {
    guard let section = document.section("subscription", name) else {
      let names = document.sections.filter { $0.kind == "subscription" }.map(\.name)
      throw ValueError(noSubscription: name, among: names)
    }
    return section
  }
}

extension Invocation {
  /// Says what the schema proves or the records suggest to be wrong. It gives up on a slow server.
  fileprivate func warn(about subscription: SubscriptionSettings, in settings: Settings) async {
    warn(subscription.problems + subscription.missingIndexes)
    if let problem = settings.schemaProblems[subscription.account] { warn([problem]) }
    // The subscription is saved, so a sample that fails is no failure of the command.
    guard
      let sampler = try? sampler(for: settings.account(named: subscription.account), in: settings),
      !sampler.hasKnownSchema
    else { return }
    let preview = try? await waiting("Checking it against the latest records") {
      try await SystemClock().withDeadline(.seconds(4)) {
        try await Preview(of: subscription, actions: settings.actions, sampler: sampler)
      }
    }
    if let preview { warn(of: preview, for: subscription) }
  }

  fileprivate func reset(subscription name: String, ifSpent: Bool) async throws {
    if await AgentClient.find(locations) != nil {
      await tellAgent(.reset(subscription: name, ifSpent: ifSpent))
    } else {
      try inbox()?.profiles.reset(subscription: name, ifSpent: ifSpent)
    }
  }
}
