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
    let edit: ConfigurationEditor.Edit
    do throws(ConfigurationError) {
      edit = try editor.applying([call.change(ofSubscription: name, in: editor.document)])
    } catch { throw error.unsaved }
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
    let bar = ProgressBar()
    try await call.runningAgent()?.waitForBaselines(of: saved, progress: bar.show)
    bar.clear()
    await call.warn(about: subscription, in: settings)
  }

  static let unsubscribe = Command(
    "unsubscribe", "NAME", "Remove a subscription from the configuration"
  ) { call in
    let editor = try ConfigurationEditor(path: call.locations.configuration)
    let section = try section(named: call.operands[0], in: editor.document)
    try editor.remove([(.subscription, section.name)])
    await call.announce(.reset(subscription: section.name, ifSpent: false))
    call.console.print(
      "Removed the subscription \(call.operands[0]). The agent deletes what it saved on the server."
    )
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
  /// Says what the schema proves or the records suggest to be wrong. It gives up on a slow server.
  fileprivate func warn(about subscription: SubscriptionSettings, in settings: Settings) async {
    warn(subscription.problems.map(\.description) + subscription.missingIndexes)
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
