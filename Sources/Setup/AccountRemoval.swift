import Agent
import AgentAPI
import CloudKitModel
import Configuration
import Credentials
import Desktop
import Feeds
import Inbox
import Platform

/// `ckbell remove`: takes an account off the server, out of the configuration and out of the store.
@MainLoop
package struct AccountRemoval {
  private let name: String
  private let locations: Locations
  private let inbox: Inbox
  private let document: INIDocument
  /// `nil` when only the store still knows the account.
  private let account: AccountSettings?
  private let settings: Settings?

  package init(account wanted: String, locations: Locations, inbox: Inbox) throws {
    (self.locations, self.inbox) = (locations, inbox)
    document = try INIDocument(contentsOf: locations.configuration)
    settings = document.sections.contains { $0.kind == "account" } ? try Settings(document) : nil
    if document.section("account", wanted) == nil, try !inbox.profiles.ids(of: wanted).isEmpty {
      (name, account) = (wanted, nil)
    } else {
      let found = try (settings ?? Settings(document)).account(named: wanted)
      (name, account) = (found.name, found)
    }
  }

  /// The ids of what this computer has saved on the server.
  package var savedSubscriptions: [String] {
    get throws { try inbox.profiles.savedSubscriptions(of: name) }
  }

  /// Throws if the saved subscriptions could not be deleted just now.
  package func checkServer() async throws {
    guard try !savedSubscriptions.isEmpty else { return }
    try await feed().checkAccess()
  }

  package func clearServer() async throws {
    guard try !savedSubscriptions.isEmpty else { return }
    try await feed().retire()
  }

  package func clearThisComputer() async throws {
    let identities = Set(
      try inbox.profiles.identities(of: name) + [account?.identity].compactMap(\.self))
    let secrets = identities.map {
      SecretStore(account: name, identity: $0, storage: storage, locations: locations)
    }
    // The secrets go first. If the keyring is locked, the account stays in the file for another try.
    for secret in secrets { try await secret.remove() }
    try removeSections()
    try Files.remove(locations.drafts(of: name))
    let agent = await AgentClient.find(locations)
    if let agent, settings?.accounts.contains(where: { $0.name != name }) == true {
      try await agent.send(.erase(account: name))
    } else {
      // With its last account gone, the agent has nothing left to do.
      try await agent?.quit()
      let ids = try inbox.profiles.ids(of: name)
      try RecordCache(locations: locations).erase(profiles: ids)
      try await inbox.pruning.erase(profiles: ids)
      try inbox.pruning.rewriteIfDue()
    }
    for secret in secrets { try await secret.erase() }
  }

  private var storage: AgentSettings.SecretStorage { settings?.agent.secrets ?? .auto }

  private func feed() throws -> any Feed {
    guard let account else {
      throw SetupFault.accountGone(from: locations.configuration)
    }
    return try FeedContext(
      account: account, subscriptions: settings?.subscriptions(of: account) ?? [],
      ledger: inbox.ledger,
      secrets: SecretStore(account: account, storage: storage, locations: locations),
      clock: SystemClock(),
      makeTransport: { try account.makeTransport() }, report: { _ in }
    ).makeFeed()
  }

  private func removeSections() throws {
    guard let account, let settings else { return }
    var edited = try INIDocument(contentsOf: locations.configuration)
    let subscriptions = settings.subscriptions(of: account).map { ("subscription", $0.name) }
    for (kind, name) in subscriptions + [("account", name)] {
      if let section = edited.section(kind, name) { edited = try edited.removing(section) }
    }
    try edited.save()
  }
}
