import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Platform

/// `ckbell init`: adds an account to the configuration, asking on a terminal for what the flags
/// leave open.
@MainLoop
package struct AccountWizard {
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
  private var asks: Bool { Terminal.isInteractive && !readsToken }

  package init(locations: Locations) { self.locations = locations }

  /// Returns whether the user has said yes to starting ckbell.
  package mutating func run() async throws -> Bool {
    let path = locations.configuration
    let old =
      Files.exists(path) ? try INIDocument(contentsOf: path) : try INIDocument("", path: path)
    if Array(values.keys) == ["api-token"], let name, old.section("account", name) != nil {
      try await replaceToken(of: name, in: old)
      return false
    }
    try await (values["type"]?.lowercased() == "ntfy" ? askAboutNtfy() : askAboutCloudKit())
    let name = name ?? values["container"]?.split(separator: ".").last?.lowercased() ?? "ntfy"
    guard old.section("account", name) == nil else {
      throw ConfigurationError(
        "\(path) has an account \(name) already. Edit it there, or pick another name: ckbell init NAME. To replace its token: ckbell init \(name) --api-token -"
      )
    }
    for key in [
      "api-token-file", "key-file", "ca-file", "strings", "schema", "header-file",
      "client-certificate",
      "client-key",
    ] {
      values[key] = values[key].map { Files.absolute($0) }
    }
    let entries = AccountSettings.keys.compactMap { key in values[key].map { (key: key, value: $0) }
    }
    var document = try naming(soleAccountIn: old).setting(entries, in: "account", name)
    let settings: Settings
    do throws(ConfigurationError) { settings = try Settings(document) } catch {
      throw error.unsaved
    }
    let account = try settings.account(named: name)
    if checks { try await check(account, in: settings) }
    try document.save()
    Terminal.print("Added the account \(name) to \(path).")
    var nextSteps = [
      "subscribe NAME " + (account.cloudKit == nil ? "--topic TOPIC" : "--record-type TYPE")
    ]
    if account.cloudKit?.usesServerKey != true {
      if try await !signIn(to: account, in: settings) {
        nextSteps.insert(
          "login \(name)" + (account.cloudKit == nil ? "    (if the server wants it)" : ""),
          at: 0)
      } else if checks, account.cloudKit != nil,
        try await wantsCoreDataSubscription(account, in: settings)
      {
        document = try document.setting(
          [("account", name), ("kind", "database")], in: "subscription", name + "-changes")
        try document.save()
        Terminal.print("Added the subscription \(name)-changes.")
        nextSteps = []
      }
    }
    let isInstalling = await confirms(installs, "Start ckbell now, and at each login?")
    let starts = isInstalling && installs == nil
    if !starts { nextSteps.append("install --now") }
    if isInstalling {
      _ = try await Installation.install(
        configuration: path == Locations.standard.configuration ? nil : path)
      Terminal.print("ckbell now starts at each login.")
    }
    let command =
      path == Locations.standard.configuration ? "ckbell" : "ckbell --config \"\(path)\""
    if !nextSteps.isEmpty {
      Terminal.print("Next:" + nextSteps.map { "\n  \(command) \($0)" }.joined())
    }
    return starts
  }

  private func replaceToken(of name: String, in old: INIDocument) async throws {
    let token =
      values["api-token"] == "-" ? await Terminal.ask("", hidingInput: true) : values["api-token"]
    let document = try old.setting([("api-token", token ?? "")], in: "account", name)
    let settings: Settings
    do throws(ConfigurationError) { settings = try Settings(document) } catch {
      throw error.unsaved
    }
    if checks { try await check(settings.account(named: name), in: settings) }
    try document.save()
    Terminal.print("Replaced the API token of \(name).")
  }

  /// With a second account, the subscriptions that left theirs out would no longer have one.
  private func naming(soleAccountIn document: INIDocument) throws -> INIDocument {
    let accounts = document.sections.filter { $0.kind == "account" }
    guard accounts.count == 1 else { return document }
    return try document.sections.filter {
      $0.kind == "subscription" && !$0.entries.contains { $0.key == "account" }
    }
    .reduce(document) {
      try $0.setting([("account", accounts[0].name)], in: "subscription", $1.name)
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
    if values["api-token"] == "-" {
      values["api-token"] = await Terminal.ask("", hidingInput: true)
    }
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
    Terminal.printError("\n" + hint)
    while values[key] == nil {
      guard let answer = await Terminal.ask(question + ": ", hidingInput: key == "api-token") else {
        throw ConfigurationError("There was no answer, so nothing was saved.")
      }
      let isValid =
        key != "environment" || ContainerEnvironment(rawValue: answer.lowercased()) != nil
      values[key] = isValid ? answer.nonEmpty : nil
    }
  }

  private func confirms(_ given: Bool?, _ question: String) async -> Bool {
    if let given { return given }
    guard asks, let answer = await Terminal.ask("\n\(question) [Y/n] ") else { return false }
    return !answer.lowercased().hasPrefix("n")
  }

  private func check(_ account: AccountSettings, in settings: Settings) async throws {
    var examination = AccountExamination(account: account, settings: settings, locations: locations)
    await examination.checkAccess()
    guard let failure = examination.findings.first(where: { $0.outcome == .failed }) else { return }
    throw PlatformError(
      "\(failure.detail). \(failure.remedy ?? "") Nothing was saved; --no-check saves it unchecked."
    )
  }

  /// Returns whether somebody is signed in now.
  private func signIn(to account: AccountSettings, in settings: Settings) async throws -> Bool {
    let signIn = try SignIn(account: account, settings: settings, locations: locations)
    if readsToken {
      try await signIn.fromStandardInput(user: nil)
      return true
    }
    guard checks, account.cloudKit != nil,
      await confirms(nil, "Sign in now? Private data and pushes need it.")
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
    Terminal.print(
      "This container has Core Data's zone. To be told of every change: ckbell subscribe changes --kind database"
    )
    return false
  }
}
