import AgentAPI
import CloudKitModel
import Configuration
import Harness
import Platform
import WindowModel

/// A window's model over a fake agent, with the records `n0`, `n1` and so on.
@MainLoop
struct WindowBench {
  let clock: ManualClock
  let agent: FakeAgent
  let locations: Locations
  let model: InboxModel

  static func run(
    seed: UInt64 = 0, records: Int = 5,
    _ body: @escaping @MainLoop (WindowBench) async throws -> Void
  ) async throws {
    try await onLoop {
      let folder = try Files.makeTemporaryDirectory(prefix: "ckbell-window")
      defer { try? Files.remove(folder) }
      let clock = ManualClock(seed: seed)
      let locations = Locations(
        configuration: folder + "/config.ini", state: folder, cache: folder, busName: "test")
      let agent = FakeAgent(clock: clock)
      for number in 0..<records { agent.change("n\(number)") }
      let bench = WindowBench(
        clock: clock, agent: agent, locations: locations,
        model: InboxModel(agent: agent, drafts: Drafts(locations: locations), clock: clock))
      agent.onSignal = bench.model.handle
      bench.model.agentAppeared()
      bench.model.navigator.go(to: .subscription("notes"))
      await bench.rest()
      try await body(bench)
      await bench.rest()
      agent.onSignal = { _ in }
    }
  }

  func rest() async { await clock.advance(by: .seconds(60)) }

  /// The draft that the reply box shows.
  var replyKey: Drafts.Key? {
    model.offers.question.flatMap { model.offers.target?.draft(.action($0.name)) }
  }

  func select(_ keys: String...) async {
    model.selection.select(
      Set(keys.compactMap { key in model.list.rows.all.first { $0.title == key }?.id }))
    await rest()
  }

  /// Takes each record's last action, in turn.
  func resolve(_ keys: String...) async {
    for key in keys {
      await select(key)
      model.offers.target?.offers.last.map(model.actions.choose)
      await rest()
    }
  }

  var resolved: [String] {
    agent.records.filter { $0.value["status"] == .string("done") }.keys.sorted()
  }

  func undo() async {
    model.undo.takeBack()
    await rest()
  }

  func type(_ text: String) { replyKey.map { model.writes.type(text, into: $0) } }
}
