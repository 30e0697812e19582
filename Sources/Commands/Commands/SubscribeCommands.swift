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
    options: SectionKind.subscription.options + [
      Option("rearm", "Let a fires-once subscription fire again")
    ]
      + Option.recording,
    details:
      "Each option sets the key of its name, and an empty value removes it. A running agent follows the file."
  ) { call in
    let name = call.operands[0]
    let editor = try ConfigurationEditor(path: call.locations.configuration)
    if call.has("rearm"), call.values(for: SectionKind.subscription.keys).isEmpty {
      _ = try section(named: name, in: editor.document)
    }
    var edit: ConfigurationEditor.Edit
    let change = call.change(ofSubscription: name, in: editor.document)
    do throws(ConfigurationError) { edit = try editor.applying([change]) } catch {
      throw error.unsaved
    }
    if editor.document.section(.subscription, name) == nil,
      await call.prefersPublicDatabase(for: name, in: edit.settings)
    {
      edit = try editor.applying([change, .init(.subscription, name, ["database": "public"])])
    }
    let settings = edit.settings
    EventLog.current.mask.add(wordsOf: settings)
    let subscription = try settings.subscription(
      named: edit.document.section(.subscription, name)?.name ?? name)
    if edit.changesFile {
      try await save(edit, of: subscription, over: editor.document, call)
    } else if !call.has("rearm") {
      return call.console.print("The subscription \(name) is like that already.")
    }
    let saved = subscription.name
    if call.has("rearm") {
      await call.announce(.reset(subscription: saved, ifSpent: true))
      call.console.print("\(name) can fire again.")
    } else {
      await call.announce(.apply)
    }
    let nextSecond = SystemClock().now.wholeSecond + .seconds(1)
    let bar = ProgressBar()
    try await call.runningAgent()?.waitForBaselines(of: saved, progress: bar.show)
    bar.clear()
    // A message's time is cut to the second, so only from the next one on is it surely new.
    if subscription.source.kind == .topic {
      await SystemClock().sleep(for: nextSecond - SystemClock().now)
    }
    await call.warn(about: subscription, in: settings)
    if call.isForPerson, await call.runningAgent() == nil {
      call.console.printError("Banners come once the agent runs. Start it with: ckbell start")
    }
  }

  static let unsubscribe = Command(
    "unsubscribe", "NAME", "Remove a subscription from the configuration"
  ) { call in
    let editor = try ConfigurationEditor(path: call.locations.configuration)
    let section = try section(named: call.operands[0], in: editor.document)
    // A file with a mistake can still have a section taken out.
    try? await call.followFileIfNoAgent()
    let runs = try call.inbox()?.commands.count(of: section.name) ?? 0
    let actions =
      (try? Settings(editor.document))?.actions.filter { $0.subscriptions.contains(section.name) }
      ?? []
    try editor.remove([(.subscription, section.name)])
    await call.announce(.reset(subscription: section.name, ifSpent: false))
    call.console.print(
      "Removed the subscription \(call.operands[0]). The agent deletes what it saved on the server."
    )
    call.tell(ofEnding: runs, "queued on-change run")
    if !actions.isEmpty {
      let names = actions.map(\.name).joined(separator: ", ")
      call.warn([
        "a new subscription of this name would get its actions: \(names). See: ckbell action list"
      ])
    }
  }

  private static func save(
    _ edit: ConfigurationEditor.Edit, of subscription: SubscriptionSettings, over old: INIDocument,
    _ call: Invocation
  ) async throws {
    let name = call.operands[0]
    // There is no former account if this edit mends the file.
    let formerAccount = (try? Settings(old).subscription(named: name))?.account
    if let formerAccount, formerAccount != subscription.account {
      let move = "from the account \(formerAccount) to \(subscription.account)"
      if call.console.isInteractive,
        await !call.console.confirms("\(name) exists already. Move it \(move)?")
      {
        throw ValueError(
          "Nothing was changed. To follow both accounts, give the new subscription another name.")
      }
      try edit.save()
      return call.console.print("Moved the subscription \(name) \(move).")
    }
    try edit.save()
    let isNew = old.section(.subscription, name) == nil
    call.console.print("\(isNew ? "Added" : "Changed") the subscription \(name).")
    if isNew, subscription.source.kind != .topic, !call.has("database") {
      call.console.printError(
        "It follows the \(subscription.source.database.rawValue) database. --database chooses another."
      )
    }
  }

  private static func section(named name: String, in document: INIDocument) throws
    -> INIDocument.Section
  {
    guard let section = document.section(.subscription, name) else {
      let names = document.sections(of: .subscription).map(\.name)
      throw ValueError(noSubscription: name, among: names)
    }
    return section
  }
}

extension Invocation {
  /// Where the type has records only in the public database, it says so, and asks on a terminal.
  fileprivate func prefersPublicDatabase(for name: String, in settings: Settings) async -> Bool {
    guard !has("database"), !has("zone"),
      let subscription = try? settings.subscription(named: name),
      subscription.source.database == .private, let type = subscription.source.recordType
    else { return false }
    // This is only advice, which a slow or failing server leaves out.
    let isOnlyPublic = try? await SystemClock().withDeadline(.seconds(3)) { [self] in
      let sampler = try sampler(for: settings.account(named: subscription.account), in: settings)
      guard try await !sampler.records(in: .public, zone: nil, type: type).isEmpty else {
        return false
      }
      return try await !sampler.records(in: .private, zone: nil, type: type).contains {
        $0.record.isOfType(type)
      }
    }
    guard isOnlyPublic == true else { return false }
    let fact = "\(type) has records in the public database, and none in the private one."
    guard !console.isInteractive else {
      return await console.confirms(fact + " Follow the public one?")
    }
    warn([fact + " To follow those, run: ckbell subscribe \(name) --database public"])
    return false
  }

  /// Says what the schema proves or the records suggest to be wrong. It gives up on a slow server.
  fileprivate func warn(about subscription: SubscriptionSettings, in settings: Settings) async {
    warn(
      subscription.problems.map(\.description) + subscription.missingIndexes
        + subscription.source.remarks)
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

}
