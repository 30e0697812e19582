import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Platform
import Rendering

/// `ckbell init`: adds an account to the configuration, asking on a terminal for what the flags
/// leave open.
@MainLoop
package struct AccountWizard {
  private enum Refusal: Error, CustomStringConvertible {
    case checkFailed(detail: String, remedy: String?)

    var description: String {
      switch self {
      case .checkFailed(let detail, let remedy):
        "\(detail). \(remedy ?? "") Nothing was saved; --no-check saves it unchecked."
      }
    }
  }

  package var name: String?
  /// The account's keys, as given by flags.
  package var values: [String: String] = [:]
  package var checks: Bool = true
  /// Standard input holds the web token.
  package var readsToken: Bool = false
  /// Answers to the offers, where a flag gave one.
  package var followsCoreData: Bool?
  package var installs: Bool?

  private let locations: Locations
  private let console: any Console
  private let input = SecretInput()
  private var asks: Bool { console.isInteractive && !readsToken }

  package init(locations: Locations, console: any Console) {
    self.locations = locations
    self.console = console
  }

  /// - Parameter start: Starts the agent, if the user says yes to that.
  package mutating func run(start: @MainLoop () async throws -> Void) async throws {
    let path = locations.configuration
    let old =
      Files.exists(path) ? try INIDocument(contentsOf: path) : try INIDocument("", path: path)
    if Array(values.keys) == ["api-token"], let name, old.section(.account, name) != nil {
      return try await replaceToken(of: name, in: old)
    }
    if let name { try requireNew(name, in: old) }
    try await (values["type"]?.lowercased() == "ntfy" ? askAboutNtfy() : askAboutCloudKit())
    let name = name ?? values["container"]?.split(separator: ".").last?.lowercased() ?? "ntfy"
    try requireNew(name, in: old)
    for key in SectionKind.account.pathKeys { values[key] = values[key].map { Files.absolute($0) } }
    let changes = namingSoleAccount(in: old) + [.init(.account, name, values)]
    let edit = try await save(changes, over: old, checking: name)
    let settings = edit.settings
    console.print("Added the account \(name) to \(path).")
    var nextSteps = try await offerSignInAndSubscription(
      for: settings.account(named: name), in: settings, document: edit.document)
    let isInstalling = await confirms(installs, "Start ckbell now, and at each login?")
    let otherPath = path == Locations.standard.configuration ? nil : path
    if isInstalling {
      _ = try await Installation.install(configuration: otherPath)
      console.print("ckbell now starts at each login.")
    }
    // Like `ckbell install`, the flag alone starts nothing.
    let starts = isInstalling && installs == nil
    if starts {
      try await start()
    } else {
      nextSteps.append(isInstalling ? "start" : "install --now")
    }
    if installs == true { nextSteps = Array(nextSteps.prefix(1)) }
    let command = otherPath.map { "ckbell --config \"\($0)\"" } ?? "ckbell"
    if !nextSteps.isEmpty {
      console.print("Next:" + nextSteps.map { "\n  \(command) \($0)" }.joined())
    }

  }

  private func requireNew(_ name: String, in document: INIDocument) throws {
    guard document.section(.account, name) != nil else { return }
    throw ConfigurationError(
      "\(locations.configuration) has an account \(name) already. Edit it there, or pick another name: ckbell init NAME. To replace its token: ckbell init \(name) --api-token -"
    )
  }

  /// Returns the commands that are left for the user to run.
  private func offerSignInAndSubscription(
    for account: AccountSettings, in settings: Settings, document: INIDocument
  ) async throws -> [String] {
    let isNtfy = account.service == .ntfy
    let subscribe = "subscribe NAME " + (isNtfy ? "--topic TOPIC" : "--record-type TYPE")
    if case .cloudKit(let cloudKit) = account.service, cloudKit.usesServerKey { return [subscribe] }
    guard try await signIn(to: account, in: settings) else {
      return ["login \(account.name)" + (isNtfy ? "    (if the server wants it)" : ""), subscribe]
    }
    guard checks, !isNtfy, try await wantsCoreDataSubscription(account, in: settings) else {
      return [subscribe]
    }
    // Core Data puts what others share with the user into the shared database.
    let own = account.name + "-changes"
    let shared = account.name + "-shared"
    let values = ["account": account.name, "kind": "database"]
    try ConfigurationEditor(document).applying([
      .init(.subscription, own, values),
      .init(.subscription, shared, values.merging(["database": "shared"]) { $1 }),
    ]).save()
    console.print("Added the subscription \(own).")
    console.print("Added the subscription \(shared), for what others share with you.")
    return []
  }

  private mutating func replaceToken(of name: String, in old: INIDocument) async throws {
    try await readTokenIfAsked()
    _ = try await save([.init(.account, name, values)], over: old, checking: name)
    console.print("Replaced the API token of \(name).")
  }

  /// `--api-token -` stands for the token on standard input.
  private mutating func readTokenIfAsked() async throws {
    guard values["api-token"] == "-" else { return }
    values["api-token"] = try await input.token(prompt: "API token (not shown): ")
  }

  /// Saves the file once it is valid and the server takes the account.
  private func save(
    _ changes: [ConfigurationEditor.Change], over old: INIDocument, checking name: String
  ) async throws -> ConfigurationEditor.Edit {
    let edit: ConfigurationEditor.Edit
    do throws(ConfigurationError) { edit = try ConfigurationEditor(old).applying(changes) } catch {
      throw error.unsaved
    }
    if checks { try await check(edit.settings.account(named: name), in: edit.settings) }
    try edit.save()
    return edit
  }

  /// With a second account, the subscriptions that left theirs out would no longer have one.
  private func namingSoleAccount(in document: INIDocument) -> [ConfigurationEditor.Change] {
    let accounts = document.sections(of: .account)
    guard accounts.count == 1 else { return [] }
    return document.sections(of: .subscription).filter { $0.values["account"] == nil }.map {
      .init(.subscription, $0.name, ["account": accounts[0].name])
    }
  }

  private mutating func askAboutNtfy() async throws {
    try await ask(
      "server", "Server", hint: "The address of your ntfy server, such as https://ntfy.example.org."
    )
  }

  private mutating func askAboutCloudKit() async throws {
    let console = "in the CloudKit Console, https://icloud.developer.apple.com"
    try await ask(
      "container", "Container",
      hint:
        "The container is named at the top of CloudKit Database \(console). It starts with iCloud.")
    try await ask(
      "environment", "Environment (development or production)",
      hint:
        "Apps from the App Store and TestFlight use production. Builds from Xcode use development.")
    try await readTokenIfAsked()
    guard ["key-id", "key-file", "api-token-file"].allSatisfy({ values[$0] == nil }) else { return }
    try await ask(
      "api-token", "API token (not shown)",
      hint: """
        Create an API token under Tokens & Keys \(console).
        \(SignIn.tokenAdvice)
        """)
  }

  private mutating func ask(_ key: String, _ question: String, hint: String) async throws {
    guard values[key] == nil else { return }
    guard asks else { throw ConfigurationError("--\(key) is missing. \(hint)") }
    console.printError("\n" + hint)
    while values[key] == nil {
      guard let answer = await console.ask(question + ": ", hidingInput: key == "api-token") else {
        throw ConfigurationError("There was no answer, so nothing was saved.")
      }
      let isValid =
        key != "environment" || ContainerEnvironment(rawValue: answer.lowercased()) != nil
      values[key] = isValid ? answer.nonEmpty : nil
    }
  }

  private func confirms(_ given: Bool?, _ question: String) async -> Bool {
    if let given { return given }
    guard asks, let answer = await console.ask("\n\(question) [Y/n] ") else { return false }
    return !answer.lowercased().hasPrefix("n")
  }

  private func check(_ account: AccountSettings, in settings: Settings) async throws {
    var examination = AccountExamination(account: account, settings: settings, locations: locations)
    await waiting("Asking the server") { await examination.checkAccess() }
    guard let failure = examination.findings.first(where: { $0.outcome == .failed }) else { return }
    throw Refusal.checkFailed(detail: failure.detail, remedy: failure.remedy)
  }

  /// Returns whether somebody is signed in now.
  private func signIn(to account: AccountSettings, in settings: Settings) async throws -> Bool {
    var signIn = try SignIn(
      account: account, settings: settings, locations: locations, console: console)
    signIn.input = input
    if readsToken {
      try await signIn.fromStandardInput(user: nil)
      return true
    }
    let offersSignIn =
      switch account.service {
      case .cloudKit: checks
      case .ntfy: false
      }
    guard offersSignIn,
      await confirms(nil, "Sign in now? Private data needs it, and pushes may.")
    else { return false }
    try await signIn.interactively(user: nil, opensBrowser: true, limit: nil)
    return true
  }

  private func wantsCoreDataSubscription(_ account: AccountSettings, in settings: Settings)
    async throws -> Bool
  {
    let user = SecretStore(account: account, storage: settings.agent.secrets, locations: locations)
    guard
      try await Container(account: account, user: user).database(.private).zones().contains(
        where: CoreData.owns)
    else { return false }
    if await confirms(
      followsCoreData, "This container has Core Data's zone. Be told of every change in it?")
    {
      return true
    }
    console.print(
      """
      This container has Core Data's zone. To be told of every change: ckbell subscribe changes --kind database
      And of those in what others share with you: ckbell subscribe shared --kind database --database shared
      """
    )
    return false
  }
}
