import CloudKitModel
import Configuration
import Feeds
import Platform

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
    // Opening a record includes downloading its assets.
    try await bus.call(object, method, arguments, timeout: .seconds(method == "Open" ? 600 : 25))
      .first?.json ?? .null
  }

  /// Returns once no account is starting, so that the next change counts as new. It gives up after
  /// 10 s, as with a locked keyring.
  package func waitForBaselines() async throws {
    for _ in 0..<200 {
      let states = try await call("Status")["accounts"].elements.map {
        AccountStatus.State(named: $0["state"])
      }
      guard states.contains(.starting) else { return }
      await SystemClock().sleep(for: .milliseconds(50))
    }
  }

  package func processID() async throws -> UInt32? {
    try await bus.call(.daemon, "GetConnectionUnixProcessID", [.string(object.name)]).first?.uint32
  }

  package func onItem(_ handler: @escaping @MainLoop (JSON) -> Void) -> Registration {
    bus.subscribe(sender: object.name, interface: object.interface, member: "Item") {
      handler($0[0].json)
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
