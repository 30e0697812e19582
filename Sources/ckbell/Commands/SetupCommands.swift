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
    options: [
      Option("type", "cloudkit|ntfy", "The kind of server; default cloudkit"),
      Option("container", "ID", "Such as iCloud.com.example.app"),
      Option("environment", "development|production", "The container's environment"),
      Option(
        "api-token", "TOKEN",
        "The API token; - reads it from standard input, out of the process list"),
      Option("api-token-file", "FILE", "A file that holds the API token"),
      Option("key-id", "ID", "A server-to-server key's id"),
      Option("key-file", "FILE", "Its private key, in PEM"),
      Option("server", "URL", "Default: Apple's. Required for ntfy"),
      Option("allow-http", "Allow plain HTTP beyond this machine"),
      Option("ca-file", "FILE", "A private certificate authority"),
      Option("proxy", "URL", "A proxy, or none"),
      Option("header-file", "FILE", "Name: value lines for a gateway before the server"),
      Option("client-certificate", "FILE", "A certificate for such a gateway, in PEM"),
      Option("client-key", "FILE", "Its private key, in PEM"),
      Option("schema", "FILE", "The container's exported .ckdb file"),
      Option("strings", "FILE", "The app's localised strings"),
      Option("callback-port", "PORT", "The port of the sign-in page on this machine"),
      Option("token-stdin", "Sign in with the token on standard input"),
      Option("core-data", "Subscribe to the private database if it has Core Data's zone"),
      Option("install", "Start ckbell at each login"),
      Option("no-check", "Do not contact the server"),
    ] + Option.recording
  ) { call in
    var wizard = AccountWizard(locations: call.locations)
    wizard.name = call.operands.first
    wizard.values = Dictionary(uniqueKeysWithValues: call.values(for: AccountSettings.keys))
    wizard.checks = !call.has("no-check")
    wizard.readsToken = call.has("token-stdin")
    wizard.followsCoreData = call.has("core-data") ? true : nil
    wizard.installs = call.has("install") ? true : nil
    if try await wizard.run(), await AgentClient.find(call.locations) == nil {
      try await Launch(locations: call.locations).startDetached()
      Terminal.print("The agent is running.")
    } else {
      await call.tellAgent(.apply)
    }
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
    let signIn = try SignIn(account: account, settings: settings, locations: call.locations)
    if call.has("token-stdin") {
      try await signIn.fromStandardInput(user: call["user"])
    } else {
      let limit = try call["timeout"].map(Duration.init(argument:))
      try await signIn.interactively(
        user: call["user"], opensBrowser: !call.has("no-browser"), limit: limit)
    }
    await call.tellAgent(.reconnect(account: account.name))
  }

  static let logout = Command(
    "logout", "[ACCOUNT]", "Forget a sign-in, and hide its history until the same user is back"
  ) { call in
    let settings = try call.settings()
    let account = try settings.account(named: call.operands.first)
    try await SignIn(account: account, settings: settings, locations: call.locations).signOut()
    try Files.remove(call.locations.drafts(of: account.name))
    if await AgentClient.find(call.locations) != nil {
      await call.tellAgent(.signOut(account: account.name))
    } else if let profiles = try call.inbox()?.profiles {
      try profiles.signOut(account: account.name)
      try RecordCache(locations: call.locations).erase(profiles: profiles.ids(of: account.name))
    }
    Terminal.print("Signed out of \(account.name).")
  }

  static let install = Command(
    "install", "", "Start this binary at each login and on a click",
    options: [Option("now", "Start the agent too")]
  ) { call in
    let paths = try await Installation.install(
      configuration: call.has("config") ? call.locations.configuration : nil)
    for path in paths { Terminal.print("Wrote \(path)") }
    guard call.has("now") else { return }
    _ = try call.settings()
    if await AgentClient.find(call.locations) == nil {
      try await Launch(locations: call.locations).startDetached()
    }
    let agent = try await AgentClient.require(call.locations)
    let bar = ProgressBar()
    try await agent.waitForBaselines(progress: bar.show)
    bar.clear()
    Terminal.print(
      call.otherConfiguration(in: try await agent.status()) ?? "The agent is running.")
  }

  static let uninstall = Command(
    "uninstall", "", "Undo install, keeping the configuration and the history"
  ) { _ in
    let paths = try await Installation.uninstall()
    for path in paths { Terminal.print("Removed \(path)") }
    if paths.isEmpty, Terminal.showsOutput {
      Terminal.print("Nothing was installed for this user.")
    }
    if let entry = Installation.autostartEntry {
      Terminal.print("\(entry) belongs to the system, and still starts ckbell.")
    }
  }
}
