import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Platform
import Setup

extension Command {
  static let initialize = Command(
    "init", "[NAME]", "Add an account, asking on a terminal for what the flags leave open",
    options: SectionKind.account.options + [
      Option("token-stdin", "Sign in with the token on standard input"),
      Option("core-data", "Subscribe to the private database if it has Core Data's zone"),
      Option("install", "Start ckbell at each login"),
      Option("no-check", "Do not contact the server"),
    ] + Option.recording
  ) { call in
    var wizard = AccountWizard(locations: call.locations, console: call.console)
    wizard.name = call.operands.first
    wizard.values = call.values(for: SectionKind.account.keys)
    wizard.checks = !call.has("no-check")
    wizard.readsToken = call.has("token-stdin")
    wizard.followsCoreData = call.has("core-data") ? true : nil
    wizard.installs = call.has("install") ? true : nil
    try await wizard.run {
      guard await call.runningAgent() == nil else { return }
      try await Launch(locations: call.locations).startDetached()
      call.console.print("The agent is running.")
    }
    await call.announce(.apply)
  }

  static let login = Command(
    "login", "[ACCOUNT]", "Sign in",
    options: [
      Option("token-stdin", "Store the token on standard input, with no network call"),
      Option("user", "NAME", "For ntfy: sign in as this user, with a password"),
      Option("no-browser", "Print the address without opening it"),
      Option("timeout", "DURATION", "How long to wait for the browser; default 15m"),
    ] + Option.recording
  ) { call in
    let settings = try call.settings()
    let account = try settings.account(named: call.operands.first)
    switch account.service {
    case .cloudKit where call.has("user"):
      throw ValueError("--user is for ntfy accounts. Leave it out.")
    case .cloudKit, .ntfy: break
    }
    let signIn = try SignIn(
      account: account, settings: settings, locations: call.locations, console: call.console)
    if call.has("token-stdin") {
      try await signIn.fromStandardInput(user: call["user"])
    } else {
      let limit = try call["timeout"].map(Duration.init(argument:))
      try await signIn.interactively(
        user: call["user"], opensBrowser: !call.has("no-browser"), limit: limit)
    }
    await call.announce(.reconnect(account: account.name))
  }

  static let logout = Command(
    "logout", "[ACCOUNT]", "Forget a sign-in, and hide its history until the same user is back"
  ) { call in
    let settings = try call.settings()
    let account = try settings.account(named: call.operands.first)
    try await call.followFileIfNoAgent()
    let drafts = DraftFiles(call.locations).count(of: account.name)
    let runs = try settings.subscriptions(of: account).map {
      try call.inbox()?.commands.count(of: $0.name) ?? 0
    }.reduce(0, +)
    try await SignIn(
      account: account, settings: settings, locations: call.locations, console: call.console
    ).signOut()
    try await call.handlers().send(.signOut(account: account.name))
    call.console.print("Signed out of \(account.name).")
    call.tell(ofEnding: drafts, "draft")
    if runs > 0 {
      call.console.print("Queued on-change runs that wait until the same user is back: \(runs)")
    }
  }

  static let install = Command(
    "install", "", "Start this binary at each login and on a click",
    options: [Option("now", "Start the agent too")]
  ) { call in
    let paths = try await Installation.install(
      configuration: call.has("config") ? call.locations.configuration : nil)
    for path in paths { call.console.print("Wrote \(path)") }
    guard call.has("now") else { return }
    _ = try call.settings()
    if await call.runningAgent() == nil {
      try await Launch(locations: call.locations).startDetached()
    }
    let agent = try await call.requireAgent()
    let bar = ProgressBar()
    try await agent.waitForBaselines(progress: bar.show)
    bar.clear()
    call.console.print(
      call.otherConfiguration(in: try await agent.status()) ?? "The agent is running.")
  }

  static let uninstall = Command(
    "uninstall", "", "Undo install, keeping the configuration and the history"
  ) { call in
    let paths = try await Installation.uninstall()
    for path in paths { call.console.print("Removed \(path)") }
    if paths.isEmpty, call.console.showsOutput {
      call.console.print("Nothing was installed for this user.")
    }
    if let entry = Installation.autostartEntry {
      call.console.print("\(entry) belongs to the system, and still starts ckbell.")
    }
  }
}
