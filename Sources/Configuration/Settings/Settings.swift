import CloudKitModel
import Platform

/// The configuration file as validated values.
package struct Settings: Sendable, Equatable {
  package let agent: AgentSettings
  package let accounts: [AccountSettings]
  package let subscriptions: [SubscriptionSettings]

  package init(contentsOf path: String) throws(ConfigurationError) {
    try self.init(INIDocument(contentsOf: path))
  }

  package init(_ document: INIDocument) throws(ConfigurationError) {
    var agent = AgentSettings()
    var accounts: [AccountSettings] = []
    for section in document.sections {
      func mistake(_ message: String) -> ConfigurationError {
        ConfigurationError(file: document.path, line: section.line, place: section.title, message)
      }
      switch (section.kind, section.name.count) {
      case ("agent", 0):
        agent = try AgentSettings(SectionReader(section, in: document, keys: AgentSettings.keys))
      case ("account", 1...100):
        accounts.append(
          try AccountSettings(SectionReader(section, in: document, keys: AccountSettings.keys)))
      case ("subscription", 1...100): continue
      case ("agent", _): throw mistake("This section has no name. Write [agent].")
      case ("account", _), ("subscription", _):
        throw mistake(
          "This section needs a name of up to 100 characters. Write [\(section.kind) NAME].")
      default:
        throw mistake(
          "A section is [agent], [account NAME] or [subscription NAME]."
            + (section.kind.suggestion(among: ["agent", "account", "subscription"]) ?? ""))
      }
    }
    guard !accounts.isEmpty else {
      throw ConfigurationError(
        "\(document.path) has no [account NAME] section. Add one with: ckbell init")
    }
    var subscriptions: [SubscriptionSettings] = []
    for section in document.sections where section.kind == "subscription" {
      let reader = try SectionReader(section, in: document, keys: SubscriptionSettings.keys)
      subscriptions.append(try SubscriptionSettings(reader, accounts: accounts))
    }
    self.agent = agent
    self.accounts = accounts
    self.subscriptions = subscriptions
  }

  /// The account called `name`, which may be left out when there is only one.
  package func account(named name: String?) throws(ValueError) -> AccountSettings {
    try accounts.choose(name)
  }

  package func subscription(named name: String) throws(ValueError) -> SubscriptionSettings {
    guard let found = subscriptions.first(where: { $0.name.lowercased() == name.lowercased() })
    else {
      throw ValueError(
        "There is no subscription '\(name)'.\(name.suggestion(among: subscriptions.map(\.name)) ?? " See: ckbell subscriptions")"
      )
    }
    return found
  }

  package func subscriptions(of account: AccountSettings) -> [SubscriptionSettings] {
    subscriptions.filter { $0.account == account.name }
  }
}

extension [AccountSettings] {
  func choose(_ name: String?) throws(ValueError) -> AccountSettings {
    if name == nil, count == 1 { return self[0] }
    if let found = first(where: { $0.name.lowercased() == name?.lowercased() }) { return found }
    let problem = name.map { "There is no account '\($0)'." } ?? "There are several accounts."
    throw ValueError("\(problem) Name one of: \(map(\.name).joined(separator: ", ")).")
  }
}
