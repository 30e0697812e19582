import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform

/// The methods of `org.ckbell.Agent`, one handler for each.
@MainLoop
final class AgentMethods {
  private static let pageSize = 1000

  private let agent: RunningAgent
  private let bus: Bus
  /// By bus name: the clients that make the agent foreground.
  private var attached: [String: Registration] = [:] {
    didSet {
      agent.preferences.appState = attached.isEmpty ? .background : .foreground
      agent.presenter.wake()
    }
  }

  private var history: History { agent.inbox.history }

  init(agent: RunningAgent, bus: Bus) {
    self.agent = agent
    self.bus = bus
  }

  func handler(for method: String) -> Bus.MethodHandler? {
    let queries: [String: Bus.MethodHandler] = [
      "Status": status, "Items": items, "List": list, "Record": record, "Follow": follow,
      "Actions": offers, "Picture": picture, "Retry": retry,
    ]
    if let query = queries[method] { return query }
    let orders: [String: @MainLoop (BusMessage) async throws -> Void] = [
      "Act": act, "MarkRead": markRead, "MarkItems": markItems, "MarkMatching": markMatching,
      "Mute": mute,
      "MuteUntil": muteUntil,
      "Unmute": unmute, "UnmuteSubscription": unmute, "Attach": attach, "Detach": detach,
      "Reload": reload, "Apply": apply,
      "Reconnect": reconnect, "SignOut": signOut, "Reset": reset, "Erase": erase, "Quit": quit,
    ]
    guard let order = orders[method] else { return nil }
    return { call in
      try await order(call)
      return []
    }
  }

  // MARK: Asking

  private func status(_ call: BusMessage) throws -> [Variant] {
    [Variant(json: try agent.status())]
  }

  private func items(_ call: BusMessage) throws -> [Variant] {
    let after = try call[1].string?.nonEmpty.map { try history.existingItem(id: $0).sequence }
    let filter = History.Filter(includesRead: call[0].bool == true)
    return [Self.page(of: try history.oldest(filter, after: after ?? 0, limit: Self.pageSize))]
  }

  private func list(_ call: BusMessage) async throws -> [Variant] {
    let filter = try await filter(in: call[0])
    let text = call[1].string ?? ""
    guard text.isEmpty || Int64(text) != nil else {
      throw Self.invalid("the cursor is not one that List gave")
    }
    let limit =
      call[2].uint32.flatMap { $0 == 0 ? nil : min(Int($0), Self.pageSize) } ?? Self.pageSize
    let isOldestFirst = call[0]["oldestFirst"]?.bool == true
    let items =
      try isOldestFirst
      ? history.oldest(filter, after: Int64(text) ?? 0, limit: limit)
      : history.newest(filter, before: Int64(text) ?? .max, limit: limit)
    return [Self.page(of: items), .string(items.last.map { String($0.sequence) } ?? text)]
  }

  private func record(_ call: BusMessage) async throws -> [Variant] {
    let item = try history.existingItem(id: call[0].string ?? "")
    var current: Records.Current
    var isGone = item.reason == .deleted
    do {
      current = try await agent.records.current(of: item)
    } catch is Records.Gone {
      current = Records.Current(record: try history.lastCopy(of: item), isStale: true)
      isGone = true
    }
    var reply = await reply(with: current, at: item.address, for: item)
    reply["gone"] = .bool(isGone && current.isStale)
    reply["previous"] = try history.copy(before: item)?.json.serialized.json ?? .null
    reply["actions"] = .array(Offer.all(for: item, preferences: agent.preferences).map(\.json))
    reply["hasHandler"] = .bool(agent.preferences.rules(for: item).handler != nil)
    return [Variant(json: reply)]
  }

  private func follow(_ call: BusMessage) async throws -> [Variant] {
    let item = try history.existingItem(id: call[0].string ?? "")
    let (current, address) = try await agent.records.follow(
      call[1].elements.compactMap(\.string), from: item)
    return [Variant(json: await reply(with: current, at: address, for: item))]
  }

  private func reply(with current: Records.Current, at address: RecordAddress?, for item: Item)
    async -> JSON
  {
    var references: [String: Record] = [:]
    if let record = current.record, !current.isStale {
      references = await agent.records.references(
        through: record.links, of: record, at: address, for: item)
    }
    return [
      "item": item, "record": current.record?.withOverflowResolved.json.serialized,
      "stale": current.isStale,
      "problem": current.assetFailure.map { "\($0)" },
      "references": references.mapValues(\.json.serialized),
    ]
  }

  private func picture(_ call: BusMessage) async throws -> [Variant] {
    let item = try history.existingItem(id: call[0].string ?? "")
    let field = agent.preferences.rules(for: item).subscription?.image
    return [.string(try await agent.records.thumbnail(of: item, preferring: field) ?? "")]
  }

  private func offers(_ call: BusMessage) throws -> [Variant] {
    let item = try history.existingItem(id: call[0].string ?? "")
    return [Variant(json: .array(Offer.all(for: item, preferences: agent.preferences).map(\.json)))]
  }

  private func act(_ call: BusMessage) async throws {
    let item = try history.existingItem(id: call[0].string ?? "")
    let runner = ActionRunner(records: agent.records, preferences: agent.preferences)
    let request = ActionRunner.Request(
      input: call[2]["input"]?.string, changeTag: call[2]["changeTag"]?.string,
      activationToken: call[2]["activationToken"]?.string)
    do {
      try await runner.perform(
        runner.offer(named: call[1].string ?? "", for: item), on: item, request)
    } catch let error as ActionRunner.Conflict {
      throw BusError(name: Locations.applicationID + ".Error.Conflict", error.description)
    } catch let error as ActionRunner.NeedsInput {
      throw BusError(name: Locations.applicationID + ".Error.NeedsInput", error.description)
    }
  }

  private static func page(of items: [Item]) -> Variant {
    .array(type: "a{sv}", items.map { Variant(json: $0.json) })
  }

  private func filter(in options: Variant) async throws -> History.Filter {
    let known = ["all", "account", "subscription", "summary", "since", "search", "oldestFirst"]
    if let stranger = options.json.object?.keys.first(where: { !known.contains($0) }) {
      throw Self.invalid(
        "there is no filter '\(stranger)'. Choose from \(known.joined(separator: ", "))")
    }
    var filter = History.Filter(includesRead: options["all"]?.bool == true)
    filter.account = options["account"]?.string
    filter.subscription = options["subscription"]?.string
    filter.summary = options["summary"]?.string
    filter.search = options["search"]?.string
    if let since = options["since"] {
      filter.since = since.string.flatMap(Timestamp.init(iso8601:))
      guard filter.since != nil else { throw Self.invalid("since is a time in ISO 8601") }
    }
    if filter.search != nil { try await history.prepareSearch() }
    return filter
  }

  // MARK: Marking and muting

  private func markRead(_ call: BusMessage) async throws {
    guard let id = call[0].string?.nonEmpty else {
      return try await history.markRead(History.Filter(includesRead: false))
    }
    try history.markRead([history.existingItem(id: id)])
  }

  private func markItems(_ call: BusMessage) async throws {
    let items = try call[0].elements.map { try history.existingItem(id: $0.string ?? "") }
    for slice in items.batches(of: 500) {
      try call[1].bool == true ? history.markRead(slice) : history.markUnread(slice)
      await MainLoop.yield()
    }
  }

  private func markMatching(_ call: BusMessage) async throws {
    var filter = try await filter(in: call[0])
    filter.includesRead = false
    try await history.markRead(filter)
  }

  private func mute(_ call: BusMessage) throws {
    let seconds = call[0].uint32 ?? 0
    try agent.inbox.mutes.set(
      Mute(
        subscription: nil,
        end: seconds == 0 ? .whenLifted : .at(agent.records.clock.now + .seconds(seconds))))
  }

  private func muteUntil(_ call: BusMessage) throws {
    let text = call[1].string ?? ""
    guard let end = text.isEmpty ? .whenLifted : Timestamp(iso8601: text).map(Mute.End.at) else {
      throw Self.invalid("until is a time in ISO 8601, or empty")
    }
    try agent.inbox.mutes.set(Mute(subscription: try subscription(call[0]), end: end))
  }

  private func unmute(_ call: BusMessage) throws {
    try agent.inbox.mutes.lift(subscription: subscription(call[0]))
  }

  private func subscription(_ name: Variant) throws -> String? {
    try name.string?.nonEmpty.map { try agent.preferences.settings.subscription(named: $0).name }
  }

  // MARK: Steering

  private func retry(_ call: BusMessage) throws -> [Variant] {
    [.uint32(UInt32(clamping: try agent.inbox.commands.retryParked()))]
  }

  private func attach(_ call: BusMessage) async {
    guard attached[call.sender] == nil else { return }
    attached[call.sender] = bus.watchOwner(of: call.sender) { [weak self] in
      if $0 == nil { self?.detach(call) }
    }
    // It may have left before the watch began.
    if await bus.owner(of: call.sender) == nil { detach(call) }
  }

  private func detach(_ call: BusMessage) { attached.removeValue(forKey: call.sender)?.cancel() }

  private func reload(_ call: BusMessage) throws {
    defer { for account in agent.accounts.all { account.restart() } }
    try agent.reload()
  }

  private func apply(_ call: BusMessage) throws { try agent.reload() }

  private func reconnect(_ call: BusMessage) throws {
    defer { agent.accounts[call[0].string ?? ""]?.restart() }
    try agent.reload()
  }

  private func signOut(_ call: BusMessage) throws {
    let name = call[0].string ?? ""
    try agent.inbox.profiles.signOut(account: name)
    agent.accounts[name]?.restart()
    try agent.records.cache.erase(profiles: agent.inbox.profiles.ids(of: name))
  }

  private func reset(_ call: BusMessage) throws {
    let name = call[0].string ?? ""
    try agent.inbox.profiles.reset(subscription: name, ifSpent: call[1].bool == true)
    try agent.reload()
    guard
      let account = agent.preferences.subscription(named: name).flatMap({
        agent.accounts[$0.account]
      })
    else { return }
    account.update(subscriptions: account.subscriptions, force: true)
  }

  private func erase(_ call: BusMessage) async throws {
    let name = call[0].string ?? ""
    try agent.reload()
    guard agent.accounts[name] == nil else {
      throw Self.invalid("\(name) is still in \(agent.locations.configuration)")
    }
    await agent.accounts.finishRetiring(name)
    let ids = try agent.inbox.profiles.ids(of: name)
    try agent.records.cache.erase(profiles: ids)
    try await agent.inbox.pruning.erase(profiles: ids)
  }

  private func quit(_ call: BusMessage) { agent.stop() }

  private static func invalid(_ reason: String) -> BusError {
    BusError(name: "org.freedesktop.DBus.Error.InvalidArgs", reason)
  }
}
