import CloudKitModel
import Configuration
import Credentials
import Feeds
import Inbox
import Platform

/// `ckbell remove`: takes an account off the server, out of the configuration and out of the store.
@MainLoop
package struct AccountRemoval {
  package let name: String
  private let locations: Locations
  private let inbox: Inbox
  private let document: INIDocument
  /// `nil` when only the store still knows the account.
  private let account: AccountSettings?
  private let settings: Settings?

  package init(account wanted: String, locations: Locations, inbox: Inbox) throws {
    self.locations = locations
    self.inbox = inbox
    document = try INIDocument(contentsOf: locations.configuration)
    settings = document.sections.contains { $0.kind == "account" } ? try Settings(document) : nil
    if document.section(.account, wanted) == nil, try !inbox.profiles.ids(of: wanted).isEmpty {
      name = wanted
      account = nil
    } else {
      let found = try (settings ?? Settings(document)).account(named: wanted)
      name = found.name
      account = found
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

  package var isOfLastAccount: Bool {
    document.sections(of: .account).allSatisfy { $0.name == name }
  }

  /// - Parameter eraseHistory: Is called once the account is out of the configuration.
  package func clearThisComputer(eraseHistory: @MainLoop () async throws -> Void) async throws {
    let identities = Set(
      try inbox.profiles.identities(of: name) + [account?.identity].compactMap(\.self))
    let secrets = identities.map {
      SecretStore(account: name, identity: $0, storage: storage, locations: locations)
    }
    // The secrets go first. If the keyring is locked, the account stays in the file for another try.
    for secret in secrets { try await secret.remove() }
    try removeSections()

    try await eraseHistory()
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
    let subscriptions = settings.subscriptions(of: account).map {
      (SectionKind.subscription, $0.name)
    }
    try ConfigurationEditor(path: locations.configuration).remove(
      subscriptions + [(.account, name)])
  }
}
