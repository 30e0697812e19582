import AgentAPI
import Configuration
import Credentials
import Desktop
import Diagnostics
import Inbox
import Platform

/// The agent's handlers in a command's own process, for when no agent runs.
@MainLoop
package struct LocalHandlers: AgentLink {
  private let locations: Locations
  private let openInbox: @MainLoop () throws -> Inbox
  private let settings: @MainLoop () throws -> Settings

  package init(
    locations: Locations, openInbox: @escaping @MainLoop () throws -> Inbox,
    settings: @escaping @MainLoop () throws -> Settings
  ) {
    self.locations = locations
    self.openInbox = openInbox
    self.settings = settings
  }

  package func reply(to request: AgentRequest) async throws -> AgentReply {
    switch request {
    // The next agent reads the file and the secrets when it starts.
    case .reconnect, .reload: return .empty
    case .apply:
      try await followFile()
      return .empty
    case .repair:
      guard !Launch(locations: locations).isStateInUse else {
        throw AgentFault.stateInUse(locations.state)
      }
      _ = try Repair.run(on: locations.store, at: SystemClock().now)
      return .empty
    case .mute, .muteFor: return try await handlers(on: openInbox()).reply(to: request)
    case .erase:
      let inbox = try existingInbox()
      let reply = try await handlers(on: inbox).reply(to: request)
      // An agent leaves this for its next start, since nothing else can go on meanwhile.
      try inbox.pruning.rewriteIfDue()
      return reply
    default: return try await handlers(on: existingInbox()).reply(to: request)
    }
  }

  /// Notes an edit at once, so that changes count from now and not from the agent's next start.
  private func followFile() async throws {
    let inbox = try openInbox()
    let settings = try settings()
    for runs in try inbox.sections.follow(settings) { Log.warning(runs.explanation) }
    try inbox.profiles.retain(settings.accounts)
    let owners = Owners(
      inbox: inbox, cache: RecordCache(locations: locations), locations: locations)
    for account in settings.accounts {
      let secrets = SecretStore(
        account: account, storage: settings.agent.secrets, locations: locations)
      try await owners.followRename(of: account, in: settings, secrets: secrets)
    }
  }

  /// Where there is no store yet, an empty one answers and leaves no file behind.
  private func existingInbox() throws -> Inbox {
    try Files.exists(locations.store) ? openInbox() : Inbox(path: ":memory:", clock: SystemClock())
  }

  private func handlers(on inbox: Inbox) -> StoreHandlers {
    StoreHandlers(
      inbox: inbox, cache: RecordCache(locations: locations), locations: locations,
      clock: SystemClock(), settings: settings)
  }
}
