import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Inbox
import Platform
import Vocabulary

/// How an agent was asked to start. The last one is remembered, and governs a cold launch.
package struct Launch: Sendable {
  /// Carries a click's activation token to the agent that is started for it.
  package static let tokenVariable: String = "CKBELL_ACTIVATION_TOKEN"

  package var locations: Locations
  /// The values of the flags that ``Behaviour`` knows.
  package var flags: [String: String] = [:]
  /// Started by the session, the bus or a link, with nobody at a terminal.
  package var isAutomatic: Bool = false
  /// What the process was started to open.
  package var click: Click?

  package init(locations: Locations) { self.locations = locations }

  private var memoryPath: String { locations.state + "/last-run.json" }

  /// This launch with the last run's configuration file and flags.
  package var asLastRun: Launch {
    // Without a readable note of the last run, the defaults hold.
    guard let json = try? JSON(parsing: Files.read(memoryPath, atMost: 1 << 16)) else {
      return self
    }
    var launch = self
    launch.locations.configuration = json["config"].string ?? locations.configuration
    launch.flags = (json["flags"].object ?? [:]).compactMapValues(\.string)
    return launch
  }

  /// Becomes the session's agent and runs until told to stop, or leaves if there is one already.
  /// `prepare` sees the agent before it runs.
  @MainLoop
  package func perform(
    observer: (any AgentObserver)? = nil, prepare: (RunningAgent) -> Void = { _ in }
  ) async throws {
    // A person's mistake is reported even if an agent runs.
    if !isAutomatic {
      _ = (try Settings(contentsOf: locations.configuration), try Behaviour(flags: flags))
    }
    let bus = try Bus.session()
    let service = try AgentService(bus: bus, name: locations.busName)
    guard try await bus.claim(locations.busName) else { return try await leaveToRunningAgent() }
    // GNOME Shell starts the process first, and sends the click only once it holds its name.
    if isAutomatic, click == nil { await service.waitForCall(atMost: .seconds(1)) }
    let isCold = isAutomatic && (click != nil || !service.earlyClicks.isEmpty)
    let launch = isCold ? asLastRun : self
    if isAutomatic, !launch.isSetUp {
      guard let launcher = click ?? service.earlyClicks.first, launcher.id == nil else { return }
      try await launch.offerSetUp(activationToken: launcher.activationToken)
      return await bus.flush()
    }
    let settings = try Settings(contentsOf: launch.locations.configuration)
    SystemTrust.isLoadedOnDemand = true
    let (lock, agent) = try await onceThereIsRoom(bus: bus, service: service) {
      let lock = try await lockState()
      let agent = try RunningAgent(
        locations: launch.locations, settings: settings, flags: try Behaviour(flags: launch.flags),
        bus: bus, observer: observer)
      return (lock, agent)
    }
    defer { withExtendedLifetime(lock) {} }
    if !isCold { remember() }
    Host.onTermination(agent.stop)
    var hasLostBus = false
    bus.onClose {
      hasLostBus = true
      agent.stop()
    }
    service.attach(agent)
    prepare(agent)
    let clicks = (click.map { [$0] } ?? []) + service.earlyClicks
    let policies = clicks.map { click in
      // If the store fails here, the click reports that.
      agent.preferences.rules(for: try? click.id.flatMap(agent.inbox.history.subject(id:)))
        .onColdLaunch
    }
    let wanted = zip(clicks, policies).filter { !isCold || $1 != .ignore }.map(\.0)
    if wanted.count < clicks.count {
      Log.info("ignoring a click, because on-cold-launch is ignore")
    }
    let stays = !isCold || policies.contains(.open)
    if stays { agent.opener.viewer = Viewer(locations: launch.locations) }
    let answering = spawn {
      await answer(wanted, with: agent, in: isCold ? .coldLaunch : .background)
    }
    if stays {
      // The click's own request goes first, but the feeds do not wait for a slow one.
      _ = try? await SystemClock().withDeadline(.milliseconds(300)) { await answering.value }
      await agent.run()
    } else {
      await answering.value
      await agent.windDown()
    }
    guard hasLostBus else { return }
    // A bus that takes no new connection has ended with its session.
    guard (try? Bus.separateSession()) == nil else { throw AgentFault.droppedByBus }
    Log.info("the session bus has ended, and so does the agent")
  }

  /// On a full disk it says so, and tries again until `start` succeeds.
  @MainLoop
  private func onceThereIsRoom<Value>(
    bus: Bus, service: AgentService, _ start: @MainLoop () async throws -> Value
  )
    async throws -> Value
  {
    var notices: Notices?
    while true {
      do {
        let started = try await start()
        notices?.clear("store")
        await notices?.post()
        return started
      } catch
        where (error as? DatabaseError)?.isLackOfRoom == true || Files.isFull(locations.state)
      {
        if notices == nil {
          Log.error("waiting for room on the disk: \(error)")
          notices = Notices(
            backend: DesktopBanners(bus: bus, locations: locations) { _ in }, clock: SystemClock())
          notices?.raise(storeFailure: error)
        }
        service.noteObstacle(AgentFault.diskFull(error))
        await notices?.post()
        await SystemClock().sleep(for: .seconds(3))
        // An agent that waits must not outlive its session.
        guard await bus.owner(of: locations.busName) != nil else { throw error }
      }
    }
  }

  /// Answers the launcher while there is no account: with the window's first run, or with a page.
  @MainLoop
  package func offerSetUp(activationToken token: String?) async throws {
    if await Viewer(locations: locations).show(WindowRequest(activationToken: token)) { return }
    try await SetUpPage.open(locations, activationToken: token)
  }

  package var isSetUp: Bool { INIDocument.isSetUp(at: locations.configuration) }

  /// Whether an agent is using the state, in this session or in another.
  package var isStateInUse: Bool { (try? Descriptor(reading: lockPath))?.tryLock() == false }

  private var lockPath: String { locations.state + "/agent.lock" }

  /// Starts the agent as another process, and returns once it holds its name or has left again.
  @MainLoop
  package func startDetached() async throws {
    let bus = try Bus.session()
    // The agent would only find that out after this process had reported success.
    if Files.exists(lockPath) { _ = try await lockState() }
    // Through the bus, a service manager can look after it.
    if await bus.canStart(locations.busName) {
      let agent = BusObject(locations.busName)
      let arguments = click.map {
        [Variant.string($0.reference), .string($0.activationToken ?? "")]
      }
      do {
        try await bus.call(agent, click == nil ? "Status" : "Open", arguments ?? [], starting: true)
        return
      } catch {
        Log.warning("the bus could not start the agent: \(error)")
      }
    }
    let log = locations.state + "/agent.log"
    try Files.write([], to: log)
    let process = try Subprocess(
      [Host.executable, "run", "--autostart", "--config", locations.configuration]
        + (click.map { ["--open=" + $0.reference] } ?? []),
      environment: click?.activationToken.map { [Self.tokenVariable: $0] } ?? [:],
      output: log, errors: log)
    while process.isRunning, await bus.owner(of: locations.busName) == nil {
      await SystemClock().sleep(for: .milliseconds(5))
    }
    guard !process.isRunning, try await process.wait() != .exited(0) else { return }
    throw AgentFault.couldNotStart(log: log)
  }

  @MainLoop
  private func answer(_ clicks: [Click], with agent: RunningAgent, in state: AppState) async {
    for click in clicks {
      do { try await agent.opener.answer(click, in: state) } catch {
        agent.failures.report(error, while: "answering the click that started the agent")
      }
    }
  }

  @MainLoop
  private func leaveToRunningAgent() async throws {
    let holder = try await AgentClient.require(locations)
    if let click {
      try await holder.send(
        .open(reference: click.reference, activationToken: click.activationToken))
    } else {
      let process = try await holder.processID().map { "process \($0)" } ?? "another process"
      Log.info(
        "an agent is already running: \(process) holds \(locations.busName). Stop it with: ckbell quit"
      )
    }
  }

  /// Two sessions of one user have two buses, but one store.
  @MainLoop
  private func lockState() async throws -> Descriptor {
    try locations.makeState()
    let lock = try Descriptor(updating: lockPath)
    // The agent of a session that has just ended may still be leaving.
    for _ in 0..<100 {
      if lock.tryLock() { return lock }
      await SystemClock().sleep(for: .milliseconds(50))
    }
    throw AgentFault.stateInUse(locations.state)
  }

  @MainLoop
  private func remember() {
    let json: JSON = ["config": locations.configuration, "flags": flags]
    do {
      try Files.write(json.bytes, to: memoryPath)
    } catch {
      Log.warning("a cold launch will not know this run's flags: \(error)")
    }
  }
}
