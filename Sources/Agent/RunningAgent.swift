import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform

/// The agent: feeds to inbox to desktop.
@MainLoop
package final class RunningAgent {
  let context: AgentContext
  let opener: Opener
  /// Called for each item that enters the history.
  package var onItem: (Item) -> Void = { _ in }

  private let bus: Bus
  private let screen: Screen
  private let announcer: Announcer
  private let housekeeper: Housekeeper
  private let commands: ChangeCommands
  private let events: BannerEvents
  private let stopping = Alarm()
  private var tasks: [Task<Void, Never>] = []
  private var isFollowing = false
  private var configurationProblem: String?

  package init(
    locations: Locations, settings: Settings, flags: Behaviour, bus: Bus,
    clock: any Timekeeper = SystemClock()
  ) throws {
    var damaged: String?
    let inbox: Inbox
    do {
      inbox = try Inbox(path: locations.store, clock: clock)
    } catch let error as DatabaseError where error.isDamage {
      damaged = try Inbox.setAside(locations.store, at: clock.now)
      inbox = try Inbox(path: locations.store, clock: clock)
    }
    let context = AgentContext(
      locations: locations, settings: settings, flags: flags, inbox: inbox, clock: clock)
    let screen = Screen(bus: bus, locations: locations)
    let housekeeper = Housekeeper(context: context, screen: screen)
    (self.bus, self.context, self.screen, self.housekeeper) = (bus, context, screen, housekeeper)
    announcer = Announcer(context: context, screen: screen, onPosted: housekeeper.wake)
    opener = Opener(context: context)
    commands = ChangeCommands(context: context)
    events = BannerEvents(context: context, opener: opener)
    screen.onEvent = { [weak self] in self?.handle($0) }
    inbox.onAdding = screen.expectBanner
    inbox.onCommit = { [weak self] in self?.committed($0) }
    context.onStoreFailure = { [weak self] in self?.storeFailed($0) }
    if let damaged { tellOfDamage(setAsideAt: damaged) }
    do { try inbox.adoptLeftovers() } catch { context.report(error, while: "starting") }
    apply(settings, restartingAll: true)
  }

  /// Called with each item that a click opens, and with what it opened.
  package var onOpen: (Item, String) -> Void {
    get { opener.onOpen }
    set { opener.onOpen = newValue }
  }

  /// Follows the accounts and the configuration until ``stop()``.
  package func run() async {
    isFollowing = true
    apply(context.settings, restartingAll: false)
    tasks = [
      spawn { [self] in await context.notices.run(on: screen, clock: context.clock) },
      spawn { await self.announcer.run() }, spawn { await self.housekeeper.run() },
    ]
    let watches = watchConfiguration()
    let resumed = debounced(by: .milliseconds(200)) { [weak self] in self?.reconnect() }
    let rerouted = debounced(by: .milliseconds(200)) { [context] in
      for account in context.accounts.values { account.feed?.networkChanged() }
    }
    Connectivity.watch { $0 == .resumed ? resumed() : rerouted() }
    await stopping.wait()
    for watch in watches { watch.cancel() }
    for account in context.accounts.values { account.stop() }
    await commands.stop()
    // A banner in flight is recorded, and a web token in flight is saved.
    for _ in 0..<20
    where announcer.isBusy || context.accounts.values.contains(where: \.secrets.isInUse) {
      await SystemClock().sleep(for: .milliseconds(50))
    }
    for task in tasks { task.cancel() }
    await bus.flush()
  }

  package func stop() { stopping.ring() }

  /// For a launch that only answers a click: waits a moment for the handler to fail, tells of that,
  /// and takes the clicked banner down.
  func windDown() async {
    for _ in 0..<20 where opener.handlerCount > 0 {
      await context.clock.sleep(for: .milliseconds(50))
    }
    await context.notices.post(on: screen)
    housekeeper.tidy()
    await MainLoop.settled()
    await bus.flush()
  }

  package func status() throws -> JSON {
    let accounts = context.settings.accounts.map { account -> JSON in
      let status = context.accounts[account.name]?.status
      return [
        "name": account.name, "state": status?.state, "detail": status?.detail,
        "environment": account.cloudKit?.environment,
      ]
    }
    return [
      "appState": context.appState, "unread": try context.inbox.unreadCount(), "accounts": accounts,
      "mutedUntil": try context.inbox.mutedUntil()?.iso8601,
      "configuration": context.locations.configuration, "configurationError": configurationProblem,
    ]
  }

  /// Reads the file again. A broken one leaves the running configuration in place.
  func reload(restartingAll: Bool) throws {
    do {
      let settings = try Settings(contentsOf: context.locations.configuration)
      if settings != context.settings { Log.info("the configuration has changed") }
      configurationProblem = nil
      context.notices.clear("configuration")
      apply(settings, restartingAll: restartingAll)
    } catch {
      if configurationProblem != "\(error)" {
        Log.error("keeping the running configuration: \(error)")
        context.notices.tell("configuration", "The configuration has a mistake", "\(error)")
      }
      configurationProblem = "\(error)"
      apply(context.settings, restartingAll: restartingAll)
      throw error
    }
  }

  /// Restarts only the accounts whose settings differ.
  private func apply(_ settings: Settings, restartingAll: Bool) {
    let restartsAll = restartingAll || settings.agent.secrets != context.settings.agent.secrets
    context.settings = settings
    screen.backend = settings.agent.backend
    for (name, running) in context.accounts {
      let wanted = settings.accounts.first { $0.name == name }
      guard
        restartsAll || wanted != running.settings
          || settings.subscriptions(of: running.settings) != running.subscriptions
      else { continue }
      running.stop()
      context.accounts[name] = nil
      if wanted == nil { context.notices.clear("account " + name) }
    }
    for account in settings.accounts where context.accounts[account.name] == nil {
      context.accounts[account.name] = RunningAccount(account, in: context) { [weak self] in
        self?.resumeWork()
      }
    }
    guard isFollowing else { return }
    for account in context.accounts.values { account.start() }
    resumeWork()
  }

  /// Takes up whatever waits in the inbox, which a sign-in or an edit may have brought into view.
  private func resumeWork() {
    if isFollowing { commands.wake(context.settings.subscriptions.map(\.name)) }
    committed([])
  }

  private func committed(_ items: [Item]) {
    items.forEach(onItem)
    if isFollowing { commands.wake(Set(items.map(\.subscription))) }
    if !items.isEmpty { context.notices.clear("store") }
    announcer.wake()
    housekeeper.wake()
  }

  private func handle(_ event: Screen.Event) {
    do {
      switch event {
      case .daemonChanged:
        announcer.wake()
        context.notices.wake()
      case .closed(let number, let daemon): try events.closed(number: number, daemon: daemon)
      case .chose(let action, let number, let daemon, let token):
        try events.chose(action, number: number, daemon: daemon, activationToken: token)
      }
    } catch {
      context.report(error, while: "answering the notification daemon")
    }
  }

  private func reconnect() {
    Log.info("reconnecting after a resume or a change of the clock")
    for account in context.accounts.values { account.feed?.reconnect() }
  }

  private func watchConfiguration() -> [Registration] {
    // An editor saves in several steps, and the problem has been reported by the time it is thrown.
    let changed = debounced(by: .milliseconds(100)) { [weak self] in
      try? self?.reload(restartingAll: false)
    }
    let path = context.locations.configuration
    return Set([path, Files.followingLinks(path)]).compactMap { path in
      do {
        return try Files.watch(path, changed)
      } catch {
        Log.warning("edits to \(path) will need a restart: \(error)")
        return nil
      }
    }
  }

  private func debounced(by delay: Duration, _ body: @escaping @MainLoop () -> Void)
    -> @MainLoop () -> Void
  {
    var timer: Registration?
    return {
      timer?.cancel()
      timer = SystemClock().schedule(after: delay, body)
    }
  }

  private func storeFailed(_ error: DatabaseError) {
    Log.error("\(error)")
    guard error.isDamage else {
      return context.notices.raise(
        "store", "ckbell cannot store changes",
        "\(error). If the disk is full, free some space. Nothing is lost: changes wait on the server."
      )
    }
    MainLoop.post { [self] in
      // Several parts may have met the same damage.
      guard !context.inbox.isSound else { return }
      do {
        tellOfDamage(setAsideAt: try context.inbox.startAfresh())
        apply(context.settings, restartingAll: true)
      } catch {
        Log.error("the damaged store could not be set aside: \(error)")
      }
    }
  }

  private func tellOfDamage(setAsideAt path: String) {
    Log.error("the store was damaged, and is now \(path)")
    context.notices.tell(
      "damage", "ckbell’s history was damaged",
      "It has been set aside as \(path). Notifications go on from now.")
  }
}
