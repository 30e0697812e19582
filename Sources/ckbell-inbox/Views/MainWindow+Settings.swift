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
    add("subscribe") { [self] in try subscribe(account: nil) }
    add("edit") { [self] in
      if let name = list.place.subscription { try edit(subscription: name) }
    }
    add("unsubscribe", unsubscribe)
    add("add-account") { [self] in addAccount() }
    add("quiet-hours", askForQuietHours)
    add("mute") { [self] in try await mute(until: nil) }
    add("mute-hour") { [self] in try await mute(until: SystemClock.wallTime + .seconds(3600)) }
    add("unmute") { [self] in try await unmute(subscription: list.place.subscription) }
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
    case .subscribe(let account): try subscribe(account: account)
    case .unmute(let subscription): try await unmute(subscription: subscription)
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

  /// With no subscription, lifts every mute.
  private func unmute(subscription: String?) async throws {
    try await agent.call("UnmuteSubscription", .string(subscription ?? ""))
  }

  /// With no account, the form starts at that of the list.
  private func subscribe(account: String?) throws {
    guard commands.isSetUp else { return addAccount() }
    let settings = try Settings(contentsOf: commands.configuration)
    form = try SubscriptionForm(
      .add(account: account ?? list.place.account(in: settings)), settings: settings,
      commands: commands, over: window)
  }

  private func edit(subscription name: String) throws {
    let settings = try Settings(contentsOf: commands.configuration)
    form = try SubscriptionForm(
      .edit(settings.subscription(named: name)), settings: settings, commands: commands,
      over: window)
  }

  private func unsubscribe() async throws {
    guard let name = list.place.subscription else { return }
    guard await Prompt.unsubscribe(from: name).ask(over: window) != nil else { return }
    try await commands.run("unsubscribe", name)
    go(to: .unread)
  }

  private func askForQuietHours() async throws {
    let agentKeys = try commands.keys(ofSection: "agent", "")
    var prompt = Prompt.quietHours(agentKeys["quiet-hours"] ?? "")
    while let answer = await prompt.ask(over: window) {
      do {
        return try commands.setQuietHours(answer.text.trimmed)
      } catch {
        prompt.body = "\(error)"
        prompt.entryText = answer.text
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
    if account.cloudKit == nil {
      await signInToNtfy(account: name)
    } else {
      await signInThroughBrowser(account: name)
    }
  }

  private func signInThroughBrowser(account name: String) async {
    toasts.show("Sign in to \(name) in your browser")
    // An earlier attempt would still hold the page's port.
    signingIn?.cancel()
    await signingIn?.value
    signingIn = toasts.attempt { [self] in
      try await commands.run("login", name)
      toasts.show("Signed in to \(name)")
    }
  }

  /// Asks until the server takes the password or the token, or the user cancels.
  private func signInToNtfy(account name: String) async {
    var prompt = Prompt.ntfySignIn(to: name)
    while let answer = await prompt.ask(over: window) {
      prompt.entryText = answer.text
      guard !answer.secret.trimmed.isEmpty else {
        prompt.body = "Fill in the password or the access token."
        continue
      }
      var options: [String: String] = [:]
      options["user"] = answer.text.trimmed.nonEmpty
      do {
        try await commands.run("login", name, options: options, secret: answer.secret)
        return toasts.show("Signed in to \(name)")
      } catch {
        prompt.body = "\(error)"
      }
    }
  }
}
