import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Inbox
import Packaging
import Platform
import Vocabulary

/// The agent's object on the session bus. It is exported before the agent is made, so that the call which
/// started the process can be told from the ones that follow.
@MainLoop
final class AgentService {

  private let bus: Bus
  private let object: BusObject
  private let called = Wakeup()
  private var agent: RunningAgent?
  private var obstacle: (any Error)?
  private var methods: AgentMethods?
  private var waiting: [CheckedContinuation<Void, Never>] = []
  /// The clicks that came before there was an agent. The launch answers them.
  private(set) var earlyClicks: [Click] = []

  init(bus: Bus, name: String) throws {
    self.bus = bus
    object = BusObject(name, interface: Locations.applicationID)
    try bus.export(introspection: PackagedFile.busInterface.text, at: object.path) { [self] call in
      do {
        let reply = try await answer(call)
        guard Variant.tuple(reply).approximateSize <= AgentReply.byteLimit else {
          throw AgentFault.replyTooLarge
        }
        return reply
      } catch {
        throw AgentError(error).reply
      }
    }
  }

  func waitForCall(atMost limit: Duration) async {
    await called.wait(atMost: limit, on: SystemClock())
  }

  /// Has calls fail, instead of wait, until there is an agent.
  func noteObstacle(_ error: any Error) {
    obstacle = error
    while !waiting.isEmpty { waiting.removeFirst().resume() }
  }

  func attach(_ agent: RunningAgent) {
    self.agent = agent
    methods = AgentMethods(agent: agent, bus: bus)
    agent.startSignalling(as: object)
    while !waiting.isEmpty { waiting.removeFirst().resume() }
  }

  private func answer(_ call: BusMessage) async throws -> [Variant] {
    called.ring()
    if let clicks = Self.clicks(in: call) {
      guard let agent else {
        earlyClicks += clicks
        return []
      }
      for click in clicks { try await agent.opener.answer(click, in: agent.preferences.appState) }
      return []
    }
    if agent == nil, obstacle == nil { await withCheckedContinuation { waiting.append($0) } }
    if agent == nil, let obstacle {
      if call.member == "Revision" { return [.uint32(AgentReply.revision)] }
      guard call.member == "Quit" else { throw obstacle }
      Host.exit(0)
    }
    return try await methods?.answer(AgentRequest(call), to: call).arguments ?? []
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
