import CloudKitModel
import Configuration
import Desktop
import Inbox
import Packaging
import Platform

/// The agent's face on the session bus. It is there before the agent is, so that the call which
/// started the process can be told from the ones that follow.
@MainLoop
final class AgentService {
  private static let pageSize = 1000

  private let bus: Bus
  private let object: BusObject
  private let called = Alarm()
  private var agent: RunningAgent?
  private var waiting: [CheckedContinuation<Void, Never>] = []
  /// The clicks that came before there was an agent. The launch answers them.
  private(set) var earlyClicks: [Click] = []

  init(bus: Bus, name: String) throws {
    self.bus = bus
    object = BusObject(name, interface: Locations.applicationID)
    try bus.export(introspection: PackagedFile.busInterface.text, at: object.path) { [self] call in
      do {
        return try await answer(call)
      } catch let error as UnknownItem {
        throw BusError(name: Locations.applicationID + ".Error.UnknownItem", error.description)
      }
    }
  }

  func waitForCall(atMost limit: Duration) async {
    await called.wait(atMost: limit, on: SystemClock())
  }

  func attach(_ agent: RunningAgent) {
    self.agent = agent
    agent.onItem = { [bus, object] in bus.emit("Item", from: object, [Variant(json: $0.json)]) }
    while !waiting.isEmpty { waiting.removeFirst().resume() }
  }

  private func answer(_ call: BusMessage) async throws -> [Variant] {
    called.ring()
    if let clicks = Self.clicks(in: call) {
      guard let agent else {
        earlyClicks += clicks
        return []
      }
      for click in clicks { try await agent.opener.answer(click, in: agent.context.appState) }
      return []
    }
    if agent == nil { await withCheckedContinuation { waiting.append($0) } }
    guard let agent else { return [] }
    let (context, inbox) = (agent.context, agent.context.inbox)
    switch call.member {
    case "Status": return [Variant(json: try agent.status())]
    case "Items":
      let after = try call[1].string?.nonEmpty.map { try inbox.existingItem(id: $0).sequence }
      let items = try inbox.history(
        includingRead: call[0].bool == true, after: after ?? 0, limit: Self.pageSize)
      return [.array(type: "a{sv}", items.map { Variant(json: $0.json) })]
    case "MarkRead":
      try inbox.markRead(id: try call[0].string?.nonEmpty.map { try inbox.existingItem(id: $0).id })
    case "Mute": try inbox.mute(for: call[0].uint32.flatMap { $0 == 0 ? nil : .seconds($0) })
    case "Unmute": try inbox.unmute()
    case "Attach": await attach(client: call.sender, to: context)
    case "Detach": context.attached.removeValue(forKey: call.sender)?.cancel()
    case "Reload": try agent.reload(restartingAll: true)
    case "Quit": agent.stop()
    default: break
    }
    return []
  }

  private func attach(client: String, to context: AgentContext) async {
    func detach() { context.attached.removeValue(forKey: client)?.cancel() }
    guard context.attached[client] == nil else { return }
    context.attached[client] = bus.watchOwner(of: client) { if $0 == nil { detach() } }
    // It may have left before the watch began.
    if await bus.owner(of: client) == nil { detach() }
  }

  /// `nil` unless the call is one of the ways in which a click arrives.
  private static func clicks(in call: BusMessage) -> [Click]? {
    let platform = call.arguments.last
    let token = platform?["activation-token"]?.string ?? platform?["desktop-startup-id"]?.string
    switch call.member {
    case "Activate": return [Click(id: nil, activationToken: token)]
    case "Open":
      if let reference = call[0].string {
        return [Click(reference: reference, activationToken: call[1].string)]
      }
      return call[0].elements.compactMap(\.string).compactMap(ItemLink.id(in:)).map {
        Click(id: $0, activationToken: token, origin: .link)
      }
    case "ActivateAction":
      guard let action = call[0].string.flatMap(BannerAction.init(key:)),
        let id = call[1].elements.first?.string
      else { return [] }
      return [Click(id: id, action: action, activationToken: token)]
    default: return nil
    }
  }
}
