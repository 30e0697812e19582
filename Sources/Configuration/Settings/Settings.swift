import CloudKitModel
import Platform

/// The configuration file as validated values.
package struct Settings: Sendable, Equatable {
  package let agent: AgentSettings
  package let accounts: [AccountSettings]
  package let subscriptions: [SubscriptionSettings]
  package let actions: [ActionSettings]
  /// By account: why its schema file could not be read. That costs only the checks.
  package let schemaProblems: [String: String]
  /// By account: the types that are certain, from its schema file or of ntfy's messages.
  package let schemas: [String: ContainerSchema]

  /// The keys and sections that are not safe to use, and so have no effect.
  package let turnedOff: [SectionProblem]

  package init(contentsOf path: String) throws(ConfigurationError) {
    try self.init(INIDocument(contentsOf: path))
  }

  package init(_ document: INIDocument) throws(ConfigurationError) {
    var mistakes = ContainedMistakes(in: document)
    var agent = AgentSettings()
    var accounts: [AccountSettings] = []
    for section in document.sections {
      try Self.checkHeading(of: section, in: document)
      if section.kind == "agent" {
        agent = try mistakes.read(section, of: .agent, AgentSettings.init) ?? agent
      } else if section.kind == "account" {
        accounts.append(
          try AccountSettings(SectionReader(section, of: .account, in: document)))
      }
    }
    guard !accounts.isEmpty else {
      throw ConfigurationError(
        "\(document.path) has no [account NAME] section. Add one with: ckbell init")
    }
    var subscriptions: [SubscriptionSettings] = []
    for section in document.sections(of: .subscription) {
      let subscription = try mistakes.read(section, of: .subscription) {
        reader throws(ConfigurationError) in
        try SubscriptionSettings(reader, accounts: accounts)
      }
      if let subscription { subscriptions.append(subscription) }
    }
    var schemas: [String: ContainerSchema] = [:]
    var schemaProblems: [String: String] = [:]
    for account in accounts {
      do { schemas[account.name] = try account.knownSchema() } catch {
        schemaProblems[account.name] = "schema: \(error)"
      }
    }
    var actions: [ActionSettings] = []
    for section in document.sections(of: .action) {
      let action = try mistakes.read(section, of: .action) { reader throws(ConfigurationError) in
        try ActionSettings(reader, subscriptions: subscriptions)
      }
      if let action { actions.append(action) }
    }
    for (index, subscription) in subscriptions.enumerated() {
      guard let schema = schemas[subscription.account] else {
        subscriptions[index].problems = subscription.source.predicate.filters.compactMap(
          \.problemWithOwnTime
        ).map { KeyProblem("predicate", $0) }
        continue
      }
      subscriptions[index].source.knownType = subscription.source.recordType.flatMap(
        schema.type(named:))
      subscriptions[index].problems = SchemaCheck(schema).problems(
        of: subscription, actions: actions)
    }
    self.agent = agent
    self.accounts = accounts
    self.subscriptions = subscriptions
    self.actions = actions
    self.schemaProblems = schemaProblems
    self.schemas = schemas
    turnedOff = mistakes.turnedOff
  }

  private static func checkHeading(of section: INIDocument.Section, in document: INIDocument)
    throws(ConfigurationError)
  {
    let kinds = SectionKind.keywords
    func mistake(_ message: String) -> ConfigurationError {
      ConfigurationError(file: document.path, line: section.line, place: section.title, message)
    }
    guard kinds.contains(section.kind) else {
      throw mistake(
        "A section is [agent], [account NAME], [subscription NAME] or [action NAME]."
          + (section.kind.suggestion(among: kinds) ?? ""))
    }
    if section.kind == "agent" {
      guard section.name.isEmpty else { throw mistake("This section has no name. Write [agent].") }
    } else if !(1...100).contains(section.name.count) {
      throw mistake(
        "This section needs a name of up to 100 characters. Write [\(section.kind) NAME].")
    }
  }

  /// The account called `name`, which may be left out when there is only one.
  package func account(named name: String?) throws(ValueError) -> AccountSettings {
    try accounts.choose(name)
  }

  package func subscription(named name: String) throws(ValueError) -> SubscriptionSettings {
    guard let found = subscriptions.first(where: { $0.name.lowercased() == name.lowercased() })
    else {
      throw ValueError(noSubscription: name, among: subscriptions.map(\.name))
    }
    return found
  }

  package func actions(offeredBy subscription: String) -> [ActionSettings] {
    actions.filter { $0.subscriptions.contains(subscription) }
  }

  /// What is wrong with the actions that name no subscription of this file.
  package var strayActions: [SectionProblem] {
    let names = subscriptions.map(\.name)
    return actions.flatMap { action in
      action.subscriptions.filter { !names.contains($0) }.map { name in
        let reason = "There is no subscription '\(name)'.\(name.suggestion(among: names) ?? "")"
        return SectionProblem(
          section: "[action \(action.name)]", problem: KeyProblem("subscriptions", reason))
      }
    }
  }

  /// All that the file allows, and that can never work.
  var problems: [SectionProblem] {
    turnedOff + strayActions + subscriptions.flatMap(\.placedProblems)
  }

  /// By subscription, where that has a `keep` of its own.
  package var ownKeeps: [String: Duration] {
    Dictionary(
      subscriptions.compactMap { subscription in subscription.keep.map { (subscription.name, $0) } }
    ) { $1 }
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

extension ValueError {
  package init(noSubscription name: String, among names: [String]) {
    let advice = name.suggestion(among: names) ?? " See: ckbell subscriptions"
    self.init("There is no subscription '\(name)'." + advice)
  }
}
