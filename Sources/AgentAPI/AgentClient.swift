import CloudKitModel
import Configuration
import Platform
import Vocabulary

/// The agent on the session bus.
@MainLoop
package struct AgentClient: AgentLink {
  /// Starts the bus name of a demo's agent.
  package nonisolated static let demoPrefix: String = "org.ckbell.Demo."

  package let bus: Bus
  package let object: BusObject

  package init(bus: Bus, name: String) {
    self.bus = bus
    object = BusObject(name, interface: Locations.applicationID)
  }

  /// `nil` when no agent runs. This never starts one.
  package static func find(_ locations: Locations) async -> AgentClient? {
    guard let bus = try? Bus.session() else { return nil }
    return await find(named: locations.busName, on: bus)
  }

  package static func find(named name: String, on bus: Bus) async -> AgentClient? {
    await bus.owner(of: name) == nil ? nil : AgentClient(bus: bus, name: name)
  }

  package static func require(_ locations: Locations) async throws -> AgentClient {
    _ = try Bus.session()
    guard let client = await find(locations) else { throw AgentError.notRunning }
    return client
  }

  /// While the user has no agent, that of a running demo will do.
  package static func requireOwnOrDemo(_ locations: Locations) async throws -> AgentClient {
    if let own = await find(locations) { return own }
    let bus = try Bus.session()
    let names = try await bus.call(.daemon, "ListNames").first?.elements.compactMap(\.string) ?? []
    guard let demo = names.first(where: { $0.after(prefix: demoPrefix)?.contains(".") == false })
    else {
      throw AgentError.notRunning
    }
    return AgentClient(bus: bus, name: demo)
  }

  /// There is no time limit, since a reply may wait for a download or for an event.
  package func reply(to request: AgentRequest) async throws -> AgentReply {
    try Task.checkCancellation()
    let pending = post(request)
    let serial = bus.lastSerial
    do {
      return AgentReply(arguments: try await pending.value)
    } catch let error as BusError {
      let failure = AgentError(reply: error)
      guard failure == .unanswered, request.isWrite else { throw failure }
      throw AgentError.outcomeUnknown(
        "the agent stopped before it answered, so whether this was written is unknown. "
          + "Once it runs again, ckbell log says what it found, and ckbell open shows the record")
    } catch is CancellationError {
      if request.endsWithCaller { post(.cancel(serial: serial)) }
      throw CancellationError()
    }
  }

  /// Sends a request at once, whose reply need not be awaited.
  @discardableResult
  package func post(_ request: AgentRequest) -> Pending<[Variant]> {
    let (method, arguments) = request.call
    return bus.send(
      object, method, arguments,
      timeout: [.status, .revision].contains(request) ? .seconds(25) : .seconds(Int32.max))
  }

  package func listen(_ handler: @escaping @MainLoop (AgentSignal) -> Void) -> Registration {
    bus.subscribe(sender: object.name, interface: object.interface) { AgentSignal($0).map(handler) }
  }

  package func processID() async throws -> UInt32? {
    try await bus.call(.daemon, "GetConnectionUnixProcessID", [.string(object.name)]).first?.uint32
  }
}
