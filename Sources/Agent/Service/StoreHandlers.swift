import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform
import Vocabulary

/// Answers the requests that need only what is stored. They are the same with an agent and without.
@MainLoop
struct StoreHandlers {
  let inbox: Inbox
  let cache: RecordCache
  let locations: Locations
  let clock: any Timekeeper
  let settings: @MainLoop () throws -> Settings

  private var history: History { inbox.history }
  private var owners: Owners { Owners(inbox: inbox, cache: cache, locations: locations) }

  /// Any other request needs a running agent.
  func reply(to request: AgentRequest) async throws -> AgentReply {
    switch request {
    case .items(let includesRead, let after):
      let start = try after.map { try history.existingItem(id: $0).sequence } ?? 0
      let items = try history.oldest(
        ItemFilter(includesRead: includesRead), after: start, limit: AgentReply.pageLimit)
      return AgentReply(items.map(\.report))
    case .list(let filter, let cursor, let limit):
      return try await list(filter, after: cursor, limit: limit)
    case .retry:
      return AgentReply(arguments: [.uint32(UInt32(clamping: try inbox.commands.retryParked()))])
    case .forget(let ids, let name):
      try await owners.forget(ids: ids, subscription: name)
    case .markRead(nil): try await history.markRead(ItemFilter(includesRead: false))
    case .markRead(let id?): try history.markRead([history.existingSubject(id: id)])
    case .markItems(let ids, let isRead): try await mark(ids, asRead: isRead)
    case .markMatching(var filter):
      filter.includesRead = false
      if filter.search != nil { try await history.prepareSearch() }
      try await history.markRead(filter)
    case .muteFor(let seconds):
      let end: Mute.End = seconds == 0 ? .whenLifted : .at(clock.now + .seconds(seconds))
      try inbox.mutes.set(Mute(subscription: nil, end: end))
    case .mute(let mute):
      try inbox.mutes.set(Mute(subscription: spelled(mute.subscription), end: mute.end))
    case .unmute(let name): try inbox.mutes.lift(subscription: spelled(name))
    case .reset(let name, let ifSpent):
      // A file that cannot be read has no section either.
      let isInFile =
        (try? INIDocument(contentsOf: locations.configuration))?.section(.subscription, name) != nil
      try inbox.profiles.reset(subscription: name, ifSpent: ifSpent, hasEnded: !isInFile)
    case .signOut(let name): try owners.signOut(name)
    case .erase(let name): try await owners.remove(name)
    default: throw AgentError.notRunning
    }
    return .empty
  }

  private func list(_ filter: ItemFilter, after cursor: String, limit asked: Int) async throws
    -> AgentReply
  {
    let position = try cursorPosition(in: cursor)
    if filter.search != nil { try await history.prepareSearch() }
    let limit = pageSize(asked)
    let items =
      try filter.isOldestFirst
      ? history.oldest(filter, after: position ?? 0, limit: limit)
      : history.newest(filter, before: position ?? .max, limit: limit)
    return AgentReply(items.map(\.report), cursor: items.last.map { String($0.sequence) } ?? cursor)
  }

  private func mark(_ ids: [String], asRead isRead: Bool) async throws {
    for slice in try ids.map(history.existingSubject).batches(of: 500) {
      try isRead ? history.markRead(slice) : history.markUnread(slice)
      await MainLoop.yield()
    }
  }

  /// A subscription's name as the configuration spells it.
  private func spelled(_ name: String?) throws -> String? {
    try name.map { try settings().subscription(named: $0).name }
  }
}
