import CloudKitModel
import Configuration
import Feeds
import Platform

/// The agent has been running since before an upgrade.
package struct OlderAgent: Error, CustomStringConvertible {
  package init() {}

  package var description: String {
    "an agent of an older release is still running. Restart it: ckbell quit && ckbell start"
  }
}

/// The running agent, as a command reaches it.
@MainLoop
package struct AgentClient {
  package let bus: Bus
  private let object: BusObject

  /// `nil` when no agent runs. This never starts one.
  package static func find(_ locations: Locations) async -> AgentClient? {
    guard let bus = try? Bus.session(), await bus.owner(of: locations.busName) != nil else {
      return nil
    }
    return AgentClient(
      bus: bus, object: BusObject(locations.busName, interface: Locations.applicationID))
  }

  package static func require(_ locations: Locations) async throws -> AgentClient {
    _ = try Bus.session()
    guard let client = await find(locations) else {
      throw PlatformError(
        "the agent is not running. Start it with: ckbell install --now, or ckbell run")
    }
    return client
  }

  @discardableResult
  package func call(_ method: String, _ arguments: Variant...) async throws -> JSON {
    try await reply(to: method, arguments).first?.json ?? .null
  }

  package func reply(to method: String, _ arguments: [Variant]) async throws -> [Variant] {
    // These can include downloads, or a pass over the whole history.
    let isLong = ["Open", "Act", "Erase", "List"].contains(method) || method.hasPrefix("Mark")
    do {
      return try await bus.call(object, method, arguments, timeout: .seconds(isLong ? 600 : 25))
    } catch let error as BusError where error.name.hasSuffix("UnknownMethod") {
      throw OlderAgent()
    }
  }

  /// Returns once nothing is starting, so that the next change counts as new. It gives up when 10 s
  /// pass without progress, as with a locked keyring.
  ///
  /// - Parameter name: Waits for this subscription alone.
  package func waitForBaselines(of name: String? = nil, progress: (JSON) -> Void = { _ in })
    async throws
  {
    let clock = SystemClock()
    var last = (state: [JSON](), time: clock.uptime)
    while clock.uptime - last.time < .seconds(10) {
      let accounts = try await call("Status")["accounts"].elements
      let subscriptions = accounts.flatMap { $0["subscriptions"].elements }
      let awaited =
        name == nil ? subscriptions + accounts : subscriptions.filter { $0["name"].string == name }
      let starting = awaited.filter { AccountStatus.State(named: $0["state"]) == .starting }
      guard let first = starting.first else { return }
      if starting != last.state { last = (starting, clock.uptime) }
      progress(first)
      await clock.sleep(for: .milliseconds(50))
    }
  }

  package func processID() async throws -> UInt32? {
    try await bus.call(.daemon, "GetConnectionUnixProcessID", [.string(object.name)]).first?.uint32
  }

  /// Hands over each new item until the agent leaves. `handler` may block for as long as it likes:
  /// no signal piles up meanwhile, and the items that came are then fetched from the history.
  package func follow(attached: Bool, _ handler: @escaping @MainLoop (JSON) -> Void) async throws {
    func page(_ filter: [String: Variant], after cursor: String, limit: UInt32) async throws -> (
      items: [JSON], cursor: String
    ) {
      let reply = try await reply(
        to: "List", [.dictionary(filter), .string(cursor), .uint32(limit)])
      return (reply.first?.json.elements ?? [], reply.last?.string ?? cursor)
    }
    let news = Alarm()
    var isGone = false
    let leave: @MainLoop () -> Void = {
      isGone = true
      news.ring()
    }
    let owner = bus.watchOwner(of: object.name) { if $0 == nil { leave() } }
    defer { owner.cancel() }
    bus.onClose(leave)
    var cursor = try await page(["all": .bool(true)], after: "", limit: 1).cursor
    if attached { try await call("Attach") }
    while !isGone {
      let signals = bus.subscribe(sender: object.name, interface: object.interface, member: "Item")
      { _ in news.ring() }
      let next = try? await page(
        ["all": .bool(true), "oldestFirst": .bool(true)], after: cursor, limit: 200)
      if next == nil, await bus.owner(of: object.name) == nil { leave() }
      if next == nil {
        await news.wait(atMost: .seconds(1), on: SystemClock())
      } else if next?.items.isEmpty == true {
        await news.wait()
      }
      signals.cancel()
      next?.items.forEach(handler)
      cursor = next?.cursor ?? cursor
    }
  }

  /// Runs `body`, and returns once the agent has left the bus.
  package func waitUntilGone(after body: @MainLoop () async throws -> Void) async throws {
    let gone = Alarm()
    let watch = bus.watchOwner(of: object.name) { if $0 == nil { gone.ring() } }
    defer { watch.cancel() }
    bus.onClose(gone.ring)
    try await body()
    if await bus.owner(of: object.name) != nil { await gone.wait() }
  }
}
