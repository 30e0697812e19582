import CloudKitModel
import Configuration
import Platform
import WindowModel

extension MainWindow {
  /// Accounts, subscriptions, mutes, and the remedies of notices.
  func addSettingsActions() {
    func add(_ name: String, _ body: @escaping @MainLoop () async throws -> Void) {
      actions.add(name) { [toasts] in toasts.attempt(body) }
    }
    add("subscribe") { [self] in try edit(subscription: nil) }
    add("edit") { [self] in try edit(subscription: list.place.subscription) }
    add("unsubscribe", unsubscribe)
    add("add-account") { [self] in addAccount() }
    add("quiet-hours", askForQuietHours)
    add("mute") { [self] in try await mute(until: nil) }
    add("mute-hour") { [self] in try await mute(until: SystemClock.wallTime + .seconds(3600)) }
    add("unmute") { [self] in
      try await agent.call("UnmuteSubscription", .string(list.place.subscription ?? ""))
    }
    add("demo") { [self] in
      toasts.show("The demo is starting. Click its banners.")
      try await commands.run("demo")
    }
    add("remedy") { [self] in
      if let remedy = notices.remedy { try await apply(remedy) }
    }
  }

  private func apply(_ remedy: Notice.Remedy) async throws {
    switch remedy {
    case .startAgent: startAgent()
    case .unlock: if try await Keyring.unlock() { try await agent.call("Reload") }
    case .subscribe: try edit(subscription: nil)
    case .unmute: try await agent.call("Unmute")
    case .signIn(let account): try await signIn(to: account)
    case .reconnect(let account): try await agent.call("Reconnect", .string(account))
    case .edit(let name): try edit(subscription: name)
    }
  }

  /// Mutes the subscription that is shown, or else all.
  private func mute(until end: Timestamp?) async throws {
    try await agent.call(
      "MuteUntil", .string(list.place.subscription ?? ""), .string(end?.iso8601 ?? ""))
  }

  private func edit(subscription name: String?) throws {
    guard commands.isSetUp else { return addAccount() }
    let settings = try Settings(contentsOf: commands.configuration)
    form = try SubscriptionForm(editing: name, settings: settings, commands: commands, over: window)
  }

  private func unsubscribe() async throws {
    guard let name = list.place.subscription else { return }
    var prompt = Prompt(heading: "Unsubscribe from \(name)?", accept: "Unsubscribe")
    prompt.isDestructive = true
    guard await prompt.ask(over: window) != nil else { return }
    try await commands.run("unsubscribe", name)
    go(to: .unread)
  }

  private func askForQuietHours() async throws {
    var prompt = Prompt(heading: "Quiet Hours", accept: "Save")
    prompt.body =
      "Only critical items ring at these times, such as 22:00-07:00 or Sat-Sun 23:00-09:00."
    prompt.entry = ("Times", try commands.keys(ofSection: "agent", "")["quiet-hours"] ?? "")
    while let answer = await prompt.ask(over: window) {
      do { return try commands.setQuietHours(answer.text.trimmed) } catch {
        (prompt.body, prompt.entry) = ("\(error)", ("Times", answer.text))
      }
    }
  }

  private func addAccount() {
    form = AccountForm(commands: commands, over: window) { [self] name, isCloudKit in
      startAgent()
      if isCloudKit { toasts.attempt { [self] in try await signIn(to: name) } }
    }
  }

  private func signIn(to name: String) async throws {
    let account = try Settings(contentsOf: commands.configuration).account(named: name)
    if account.cloudKit != nil {
      toasts.show("Sign in to \(name) in your browser")
      // An earlier attempt would still hold the page's port.
      signingIn?.cancel()
      await signingIn?.value
      signingIn = toasts.attempt { [self] in
        try await commands.run("login", name)
        toasts.show("Signed in to \(name)")
      }
      return
    }
    var prompt = Prompt(heading: "Sign In to \(name)", accept: "Sign In")
    prompt.body = "With an access token, leave the user empty."
    (prompt.entry, prompt.asksSecret) = (("User", ""), true)
    guard let answer = await prompt.ask(over: window) else { return }
    try await commands.run(
      "login", name, flags: ["token-stdin"],
      options: answer.text.trimmed.nonEmpty.map { ["user": $0] } ?? [:], secret: answer.secret)
  }
}
