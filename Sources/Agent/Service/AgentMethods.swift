import AgentAPI
import CloudKitModel
import Configuration
import Diagnostics
import Feeds
import Inbox
import Platform
import Vocabulary

/// Answers the requests to `org.ckbell.Agent`.
@MainLoop
final class AgentMethods {
  private let agent: RunningAgent
  private let store: StoreHandlers
  private let callers: Callers
  private let referrers: Referrers
  private let lister: RecordLister

  private var history: History { agent.inbox.history }

  init(agent: RunningAgent, bus: Bus) {
    self.agent = agent
    store = StoreHandlers(
      inbox: agent.inbox, cache: agent.cache, locations: agent.locations, clock: agent.clock,
      settings: { agent.preferences.settings })
    callers = Callers(bus: bus) { isAttached in
      agent.preferences.appState = isAttached ? .foreground : .background
      agent.presenter.wake()
    }
    lister = RecordLister(
      inbox: agent.inbox, accounts: agent.accounts, preferences: agent.preferences,
      failures: agent.failures, clock: agent.clock)
    referrers = Referrers(
      inbox: agent.inbox, feeds: agent.accounts, records: agent.records,
      preferences: agent.preferences, clock: agent.clock)

  }

  func answer(_ request: AgentRequest, to call: BusMessage) async throws -> AgentReply {
    do {
      guard request.endsWithCaller else { return try await reply(to: request, from: call.sender) }
      return try await callers.run(for: call) {
        try await self.reply(to: request, from: call.sender)
      }
    } catch let error as DatabaseError where error.isDamage {
      try agent.repairStore()
      guard !request.isWrite else { throw error }
      return try await reply(to: request, from: call.sender)
    }
  }

  private func reply(to request: AgentRequest, from sender: String) async throws -> AgentReply {
    switch request {
    case .status: return AgentReply(try agent.status())
    case .log(let query): return try await log(query)
    case .revision: return AgentReply(arguments: [.uint32(AgentReply.revision)])
    case .items, .list, .forget, .markRead, .markItems, .markMatching, .muteFor, .mute, .unmute,
      .retry:
      return try await store.reply(to: request)
    case .record(let id, [], let depth):
      return AgentReply(
        try await agent.inspector.reply(for: history.existingSubject(id: id), depth))
    case .record(let id, let fields, let depth):
      return AgentReply(
        try await agent.inspector.reply(
          following: fields, from: history.existingSubject(id: id), depth))
    case .records(let query, let limit):

      return AgentReply(try await lister.page(for: query, limit: pageSize(limit)))
    case .referrers(let id): return try await allReferrers(of: history.existingSubject(id: id))
    case .referrersPage(let id, let cursor, let limit):
      return AgentReply(
        try await referrersPage(
          of: history.existingSubject(id: id), after: cursor, limit: pageSize(limit)))
    case .download(let file): return AgentReply(try await download(file))
    case .edit(let id, let fields, let options):
      return AgentReply(
        try await agent.editor.edit(
          history.existingSubject(id: id), fields: fields, options))
    case .delete(let id, let options):
      try await agent.editor.delete(history.existingSubject(id: id), changeTag: options.changeTag)
    case .picture(let id):
      let item = try history.existingSubject(id: id)
      let field = agent.preferences.rules(for: item).subscription?.image
      return AgentReply(try await agent.records.files.thumbnail(of: item, preferring: field) ?? "")
    case .actions(let id):
      return AgentReply(
        Offer.all(for: try history.existingSubject(id: id), preferences: agent.preferences).map(
          \.report))
    case .act(let id, let action, let options):
      _ = try await agent.actions.perform(
        actionNamed: action, on: history.existingSubject(id: id), options)
    case .perform(let id, let action, let options):
      return AgentReply(
        try await agent.actions.perform(
          actionNamed: action, on: history.existingSubject(id: id), options))
    case .open(let reference, let token):
      try await agent.opener.answer(
        Click(reference: reference, activationToken: token), in: agent.preferences.appState)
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
    case .signOut(let name):
      defer { agent.accounts[name]?.restart() }
      return try await store.reply(to: request)
    case .erase(let name): try await erase(name)
    case .reset(let name, let ifSpent): try await reset(name, ifSpent: ifSpent)
    case .attach, .detach: callers.setAttached(request == .attach, sender)
    case .repair: try agent.repairStore()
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
      try cursorPosition(in: query.after ?? "").flatMap { $0 <= log.position ? Int($0) : nil } ?? 0
    if query.waits { await log.waitForEvent(after: start) }
    return AgentReply(
      log.events(after: start, of: account, hiding: query.isMasked ? .contents : .secrets),
      cursor: String(log.position))
  }

  private func allReferrers(of subject: any Subject) async throws -> AgentReply {
    let page = try await referrers.page(
      for: subject, after: nil, limit: .max, bytes: AgentReply.byteLimit / 2)
    if let fault = page.fault { throw fault }
    guard page.cursor == nil else { throw AgentFault.replyTooLarge }
    return AgentReply(referrers: page.records.map(\.record))
  }

  private func referrersPage(of subject: any Subject, after cursor: String?, limit: Int)
    async throws -> ReferrersPage
  {
    let found = try await referrers.page(
      for: subject, after: cursor, limit: limit, bytes: AgentReply.pageBytes)
    var page = ReferrersPage()
    page.relations = found.relations
    page.cursor = found.cursor
    page.problem = found.fault.map { "\($0)" }
    page.rows = zip(
      try agent.inbox.related.noteShowing(found.records, from: subject), found.records
    ).map { reference, referrer in
      var row = RecordRow(id: reference.id, title: reference.localizedTitle.shortened(to: 200))
      row.recordKey = fingerprint(reference.key)
      row.recordName = referrer.record.name
      row.recordType = referrer.record.type
      row.changedAt = referrer.record.modified?.time
      row.changeTag = referrer.record.changeTag
      row.record = referrer.record
      return row
    }
    return page
  }

  private func download(_ file: FileAddress) async throws -> String {
    var lastReport = agent.clock.uptime
    return try await agent.inspector.download(file, of: history.existingSubject(id: file.id)) {
      [agent] bytes in
      guard agent.clock.uptime - lastReport >= .milliseconds(200) else { return }
      lastReport = agent.clock.uptime
      agent.signals?.emit(.downloadProgress(file, bytes: bytes))
    }
  }

  private func reset(_ name: String, ifSpent: Bool) async throws {
    _ = try await store.reply(to: .reset(subscription: name, ifSpent: ifSpent))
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
    _ = try await store.reply(to: .erase(account: name))
  }
}
