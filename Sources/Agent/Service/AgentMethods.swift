import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Feeds
import Inbox
import Platform

/// Answers the requests to `org.ckbell.Agent`.
@MainLoop
final class AgentMethods {
  private let agent: RunningAgent
  private let callers: Callers
  private let referrers: Referrers

  private var history: History { agent.inbox.history }

  init(agent: RunningAgent, bus: Bus) {
    self.agent = agent
    callers = Callers(bus: bus)
    referrers = Referrers(
      inbox: agent.inbox, feeds: agent.accounts, preferences: agent.preferences,
      failures: agent.failures)
    callers.onAttention = { isAttached in
      agent.preferences.appState = isAttached ? .foreground : .background
      agent.presenter.wake()
    }
  }

  func answer(_ request: AgentRequest, to call: BusMessage) async throws -> AgentReply {
    guard request.endsWithCaller else { return try await reply(to: request, from: call.sender) }
    return try await callers.run(for: call) { try await self.reply(to: request, from: call.sender) }
  }

  private func reply(to request: AgentRequest, from sender: String) async throws -> AgentReply {
    switch request {
    case .status: return AgentReply(try agent.status())
    case .log(let query): return try await log(query)
    case .items(let includesRead, let after):
      let start = try after.map { try history.existingItem(id: $0).sequence } ?? 0
      return AgentReply(
        try history.oldest(
          ItemFilter(includesRead: includesRead), after: start, limit: AgentReply.pageLimit
        ).map(\.report))
    case .list(let filter, let cursor, let limit):
      return try await list(filter, after: cursor, limit: limit)
    case .record(let id, let fields, let depth):
      return AgentReply(
        try await agent.inspector.reply(for: history.existingItem(id: id), following: fields, depth)
      )
    case .records(let query, let limit):
      let lister = RecordLister(
        catalog: agent.inbox.catalog, accounts: agent.accounts, preferences: agent.preferences)
      return AgentReply(try await lister.page(for: query, limit: pageSize(limit)))
    case .referrers(let id):
      return AgentReply(
        referrers: try await referrers.records(referringTo: history.existingItem(id: id)))
    case .download(let file): return AgentReply(try await download(file))
    case .edit(let id, let fields, let options):
      return AgentReply(
        try await agent.editor.edit(
          history.existingItem(id: id), fields: fields, changeTag: options.changeTag))
    case .delete(let id, let options):
      _ = try await agent.editor.write(
        nil, to: history.existingItem(id: id), changeTag: options.changeTag)
    case .forget(let ids, let name):
      try await Forgetting(inbox: agent.inbox, cache: agent.cache).forget(
        ids: ids, subscription: name)
    case .picture(let id):
      let item = try history.existingItem(id: id)
      let field = agent.preferences.rules(for: item).subscription?.image
      return AgentReply(try await agent.files.thumbnail(of: item, preferring: field) ?? "")
    case .actions(let id):
      return AgentReply(
        Offer.all(for: try history.existingItem(id: id), preferences: agent.preferences).map(
          \.report))
    case .act(let id, let action, let options):
      _ = try await agent.actions.perform(
        actionNamed: action, on: history.existingItem(id: id), options)
    case .perform(let id, let action, let options):
      return AgentReply(
        try await agent.actions.perform(
          actionNamed: action, on: history.existingItem(id: id), options))
    case .open(let reference, let token):
      try await agent.opener.answer(
        Click(reference: reference, activationToken: token), in: agent.preferences.appState)
    case .markRead(nil): try await history.markRead(ItemFilter(includesRead: false))
    case .markRead(let id?): try history.markRead([history.existingItem(id: id)])
    case .markItems(let ids, let isRead): try await mark(ids, asRead: isRead)
    case .markMatching(var filter):
      filter.includesRead = false
      if filter.search != nil { try await history.prepareSearch() }
      try await history.markRead(filter)
    case .muteFor(let seconds):
      try agent.inbox.mutes.set(
        Mute(
          subscription: nil,
          end: seconds == 0 ? .whenLifted : .at(agent.clock.now + .seconds(seconds))))
    case .mute(let mute):
      try agent.inbox.mutes.set(Mute(subscription: spelled(mute.subscription), end: mute.end))
    case .unmute(let name): try agent.inbox.mutes.lift(subscription: spelled(name))
    case .refresh(let name):
      try await agent.accounts.refresh(
        name.map { try agent.preferences.settings.account(named: $0).name })
    case .reconnect(let name):
      defer { agent.accounts[name]?.restart() }
      try agent.reload()
    case .reload:
      defer { for account in agent.accounts.all { account.restart() } }
      try agent.reload()
    case .apply: try agent.reload()
    case .signOut(let name): try signOut(name)
    case .erase(let name): try await erase(name)
    case .reset(let name, let ifSpent): try reset(name, ifSpent: ifSpent)
    case .attach, .detach: callers.setAttached(request == .attach, sender)
    case .retry:
      return AgentReply(arguments: [
        .uint32(UInt32(clamping: try agent.inbox.commands.retryParked()))
      ])
    case .quit: agent.stop()
    case .cancel(let serial): callers.cancel(serial: serial, of: sender)
    }
    return .empty
  }

  private func log(_ query: LogQuery) async throws -> AgentReply {
    let log = EventLog.current
    let account = try query.account.map { try agent.preferences.settings.account(named: $0).name }
    // A cursor beyond the end is an earlier run's.
    let start =
      try position(in: query.after ?? "").flatMap { $0 <= log.position ? Int($0) : nil } ?? 0
    if query.waits { await log.waitForEvent(after: start) }
    return AgentReply(
      log.events(after: start, of: account, hiding: query.isMasked ? .contents : .secrets),
      cursor: String(log.position))
  }

  private func list(_ filter: ItemFilter, after cursor: String, limit asked: Int) async throws
    -> AgentReply
  {
    let position = try position(in: cursor)
    if filter.search != nil { try await history.prepareSearch() }
    let limit = pageSize(asked)
    let items =
      try filter.isOldestFirst
      ? history.oldest(filter, after: position ?? 0, limit: limit)
      : history.newest(filter, before: position ?? .max, limit: limit)
    return AgentReply(items.map(\.report), cursor: items.last.map { String($0.sequence) } ?? cursor)
  }

  private func pageSize(_ asked: Int) -> Int {
    (1...AgentReply.pageLimit).contains(asked) ? asked : AgentReply.pageLimit
  }

  private func download(_ file: FileAddress) async throws -> String {
    var lastReport = agent.clock.uptime
    return try await agent.inspector.download(file, of: history.existingItem(id: file.id)) {
      [agent] bytes in
      guard agent.clock.uptime - lastReport >= .milliseconds(200) else { return }
      lastReport = agent.clock.uptime
      agent.signals?.emit(.downloadProgress(file, bytes: bytes))
    }
  }

  private func position(in cursor: String) throws -> Int64? {
    guard cursor.isEmpty || Int64(cursor) != nil else {
      throw AgentError.invalid("the cursor is not one that a reply gave")
    }
    return Int64(cursor)
  }

  private func mark(_ ids: [String], asRead isRead: Bool) async throws {
    for slice in try ids.map(history.existingItem).batches(of: 500) {
      try isRead ? history.markRead(slice) : history.markUnread(slice)
      await MainLoop.yield()
    }
  }

  /// A subscription's name as the configuration spells it.
  private func spelled(_ name: String?) throws -> String? {
    try name.map { try agent.preferences.settings.subscription(named: $0).name }
  }

  private func signOut(_ name: String) throws {
    try agent.inbox.profiles.signOut(account: name)
    agent.accounts[name]?.restart()
    try Files.remove(agent.locations.drafts(of: name))
    try agent.cache.erase(profiles: agent.inbox.profiles.ids(of: name))
  }

  private func reset(_ name: String, ifSpent: Bool) throws {
    try agent.inbox.profiles.reset(subscription: name, ifSpent: ifSpent)
    try agent.reload()
    guard let owner = agent.preferences.subscription(named: name)?.account,
      let account = agent.accounts[owner]
    else { return }
    account.update(subscriptions: account.subscriptions, force: true)
  }

  private func erase(_ name: String) async throws {
    try agent.reload()
    guard agent.accounts[name] == nil else {
      throw AgentError.invalid("\(name) is still in \(agent.locations.configuration)")
    }
    await agent.accounts.finishRetiring(name)
    let ids = try agent.inbox.profiles.ids(of: name)
    try agent.cache.erase(profiles: ids)
    try await agent.inbox.pruning.erase(profiles: ids)
  }
}
