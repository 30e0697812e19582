import Configuration
import Harness
import Inbox
import Platform

@testable import Agent

/// A world whose items go on to a fake screen, through the real planner and presenter.
@MainLoop
final class Stage {
  let world: World
  let screen: FakeScreen
  var plan: (Situation) -> Step = Planner.step
  var picture: (Item) -> (@MainLoop () async -> String?)? = { _ in nil }
  private(set) var failures: [String] = []
  private(set) var presenter: Presenter?
  private var task: Task<Void, Never>?
  private var configuration = ""

  init(_ world: World, _ kind: FakeScreen.Kind = .dunst) {
    self.world = world
    screen = FakeScreen(kind, clock: world.clock)
  }

  nonisolated static func run(
    on kind: FakeScreen.Kind = .dunst, seed: UInt64 = 0,
    _ body: @escaping @MainLoop (Stage) async throws -> Void
  ) async throws {
    try await World.run(seed: seed) { world in
      let stage = Stage(world, kind)
      defer { stage.task?.cancel() }
      try await body(stage)
      if let failure = stage.failures.first { throw HarnessError(failure) }
    }
  }

  /// Starts the agent, with these keys under `[agent]` and these sections, or else with the last ones.
  func start(agent: String = "", _ sections: String? = nil) async throws {
    await kill()
    configuration = sections.map { "\(account)\($0)\n[agent]\n\(agent)" } ?? configuration
    let inbox = world.inbox
    let loader = QueueLoader(
      announcements: inbox.announcements, history: inbox.history, mutes: inbox.mutes,
      preferences: Preferences(settings: try settings(configuration), flags: Behaviour()),
      clock: world.clock, zone: { LocalZone(identifier: "UTC") ?? LocalZone() },
      isCatchingUp: { [world] in world.status.of(subscription: $0.subscription).isCatchingUp })
    let log = FailureLog(clock: world.clock) { [weak self] in self?.failures.append("\($0)") }
    let presenter = Presenter(
      loader: loader, backend: screen, failures: log, picture: picture, onStep: {})
    self.presenter = presenter
    presenter.plan = plan
    screen.onEvent = { event in
      if case .closed(let handle) = event {
        log.attempt("closing") { try presenter.closed(handle) }
      } else {
        presenter.screenChanged()
      }
    }
    inbox.observe { _ in
      log.attempt("tidying", presenter.withdrawObsoleteBanners)
      presenter.wake()
    }
    world.onStatus = presenter.wake
    try inbox.announcements.adoptLeftovers()
    try await world.start(configuration)
    task = spawn { await presenter.run() }
    await advance(0)
  }

  func kill() async {
    task?.cancel()
    presenter = nil
    world.inbox.observe { _ in }
    screen.onEvent = { _ in }
    await world.kill()
  }

  func advance(_ seconds: Double) async { await world.clock.advance(by: .seconds(seconds)) }
}
