import AgentAPI
import Configuration
import Desktop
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
    case .apply, .reconnect, .reload: return .empty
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
