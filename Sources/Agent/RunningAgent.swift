import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Feeds
import Inbox
import Platform
import Rendering

/// Is told what the agent does, as the demo is.
@MainLoop
package protocol AgentObserver: AnyObject {
  func added(_ item: Item)
  func answered(_ answer: ClickAnswer)
}

/// The agent: makes its parts, and passes the events of each to those that they concern.
///
/// The parts that report back to it are lazy, so that each can be given its way back when it is made.
@MainLoop
package final class RunningAgent {
  let locations: Locations
  let inbox: Inbox
  let preferences: Preferences
  let cache: RecordCache
  let clock: any Timekeeper

  private(set) lazy var failures = FailureLog(clock: clock) { [weak self] in self?.storeFailed($0) }
  private(set) lazy var notices = Notices(backend: screen, clock: clock)
  private(set) lazy var accounts = Accounts(
    owners: owners, failures: failures, clock: clock,
    onEvent: { [weak self] in self?.handle($1, of: $0) })
  private(set) lazy var records = RecordService(
    history: inbox.history, feeds: accounts, cache: cache, failures: failures, clock: clock)
  private(set) lazy var inspector = Inspector(
    history: inbox.history, related: inbox.related, records: records, preferences: preferences)
  private(set) lazy var editor = RecordEditor(
    inbox: inbox, feeds: accounts, records: records, preferences: preferences, failures: failures,
    clock: clock)
  private(set) lazy var actions = ActionRunner(
    history: inbox.history, records: records, editor: editor, launcher: launcher,
    preferences: preferences, failures: failures, clock: clock)
  private(set) lazy var opener = Opener(
    history: inbox.history, records: records, actions: actions, launcher: launcher,
    preferences: preferences, notices: notices, failures: failures,
    onAnswer: { [weak self] in try self?.handle($0) })
  private(set) lazy var presenter = makePresenter()
  /// `nil` until the agent is on the bus.
  private(set) var signals: AgentSignals?

  private lazy var screen = DesktopBanners(bus: bus, locations: locations) { [weak self] in
    self?.handle($0)
  }
  private lazy var accountNotices = AccountNotices(notices: notices, clock: clock)
  private lazy var housekeeper = Housekeeper(
    owners: owners, notices: notices, preferences: preferences, failures: failures, clock: clock,
    onRound: { [weak self] in try self?.tidyScreen() })
  private lazy var commands = ChangeCommands(
    queue: inbox.commands, records: records, cache: cache, preferences: preferences,
    notices: notices, failures: failures, clock: clock)
  private lazy var tray = Tray(
    bus: bus, readStatus: { [weak self] in try self?.statusReport.status() ?? AgentStatus() },
    onCommand: { [weak self] in try await self?.perform($0, activationToken: $1) })
  private lazy var configuration = ConfigurationFile(
    path: locations.configuration, settings: preferences.settings, notices: notices, clock: clock,
    onChange: { [weak self] in self?.apply($0) })

  private let bus: Bus
  private let observer: (any AgentObserver)?
  private let launcher: Launcher
  private let attachments = AsyncLock()
  private let stopping = Wakeup()
  private var isFollowing = false
  private var badge: Int?
  private var timeZoneWatch: Registration?
  private var lastRepair: Duration?

  init(
    locations: Locations, settings: Settings, flags: Behaviour, bus: Bus,
    observer: (any AgentObserver)?
  ) throws {
    let clock = SystemClock()
    var repair: Repair.Report?
    do {
      inbox = try Self.openInbox(at: locations.store)
    } catch let error as DatabaseError where error.isDamage {
      repair = try Repair.run(on: locations.store, at: clock.now)
      inbox = try Inbox(path: locations.store, clock: clock)
    }
    self.locations = locations
    self.bus = bus
    self.clock = clock
    cache = RecordCache(locations: locations)
    preferences = Preferences(settings: settings, flags: flags)
    self.observer = observer
    launcher = Launcher(cache: cache, clock: clock)
    inbox.observe(
      beforeNews: { [weak self] in self?.screen.expectBanner() },
      { [weak self] in self?.handle($0) })
    if let repair { notices.tell(of: repair, in: locations.store) }
    failures.attempt("rewriting the store", inbox.pruning.rewriteIfDue)
    failures.attempt("starting", inbox.announcements.adoptLeftovers)
    failures.attempt("starting", inbox.ledger.journal.adoptLeftovers)
    apply(settings)
  }

  /// Damage to a large store is found when it is met.
  private static func openInbox(at path: String) throws -> Inbox {
    let inbox = try Inbox(path: path, clock: SystemClock())
    if try inbox.isSmall { try inbox.check() }
    return inbox
  }

  private var owners: Owners { Owners(inbox: inbox, cache: cache, locations: locations) }

  private func makePresenter() -> Presenter {
    let loader = QueueLoader(
      announcements: inbox.announcements, history: inbox.history, mutes: inbox.mutes,
      preferences: preferences, clock: clock,
      isCatchingUp: { [accounts] in
        accounts[$0.account]?.isCatchingUp(subscription: $0.subscription) ?? false
      })
    return Presenter(
      loader: loader, backend: screen, failures: failures,
      picture: { [preferences, files = records.files] item in
        guard let field = preferences.rules(for: item).subscription?.image ?? item.hints.picture
        else { return nil }
        return { await files.picture(in: field, of: item) }
      }, onStep: housekeeper.wake)
  }

  func startSignalling(as object: BusObject) {
    signals = AgentSignals(
      bus: bus, object: object, report: statusReport, clock: clock, onMutesChanged: housekeeper.wake
    )
  }

  /// Follows the accounts and the configuration until ``stop()``.
  package func run() async {
    isFollowing = true
    accounts.startFollowing()
    resumeWork()
    let tasks = [
      spawn { await self.notices.run() }, spawn { await self.presenter.run() },
      spawn { await self.housekeeper.run() },
    ]
    configuration.startWatching()
    watchConnectivity()
    await stopping.wait()

    configuration.stopWatching()
    accounts.stop()
    await commands.stop()
    // A banner in flight is recorded, and a web token in flight is saved.
    for _ in 0..<20 where presenter.isBusy || accounts.all.contains(where: \.secrets.isInUse) {
      await SystemClock().sleep(for: .milliseconds(50))
    }
    for task in tasks { task.cancel() }
    signals?.flush()
    await bus.flush()
  }

  package func stop() { stopping.ring() }

  /// For a launch that only answers a click: waits a moment for the handler to fail, tells of that,
  /// and takes the clicked banner down.
  func windDown() async {
    for _ in 0..<20 where opener.handlerCount > 0 { await clock.sleep(for: .milliseconds(50)) }
    await notices.post()
    failures.attempt("tidying up", tidyScreen)
    await MainLoop.settled()
    await bus.flush()
  }

  var statusReport: StatusReport {
    StatusReport(inbox: inbox, preferences: preferences, accounts: accounts, commands: commands)
  }

  package func status() throws -> AgentStatus {
    var status = try statusReport.status()
    status.configuration = locations.configuration
    status.configurationError = configuration.problem
    return status
  }

  // MARK: Configuration

  func reload() throws { try configuration.reload() }

  private func apply(_ settings: Settings) {
    preferences.settings = settings
    EventLog.current.mask.add(wordsOf: settings)
    screen.preference = settings.agent.backend
    failures.attempt("following the configuration") {
      for runs in try inbox.sections.follow(settings) { notices.tell(of: runs) }
    }
    accounts.apply(settings)
    housekeeper.pruneSoon()
    resumeWork()
    signals?.configurationChanged()
  }

  private func watchConnectivity() {
    let resumed = clock.debounced(by: .milliseconds(200)) { [self] in
      Log.info("reconnecting after a resume or a change of the clock")
      for account in accounts.all { account.feed?.reconnect(wasAway: true) }
      // Timers have stood still, so a mute or quiet hours may be over.
      presenter.wake()
      signals?.mutesChanged()
    }
    let rerouted = clock.debounced(by: .milliseconds(200)) { [self] in
      for account in accounts.all { account.feed?.networkChanged() }
      accountNotices.review()
    }
    // Quiet hours are by the clock on the wall.
    failures.attempt("watching the time zone") {
      timeZoneWatch = try Files.watch(
        "/etc/localtime", clock.debounced(by: .milliseconds(200), presenter.wake))
    }
    Connectivity.watch { $0 == .resumed ? resumed() : rerouted() }
  }

  // MARK: Events

  /// Takes up whatever waits in the inbox, which a sign-in or an edit may have brought into view.
  private func resumeWork() {
    guard isFollowing else { return }
    tray.isEnabled = preferences.settings.agent.showsTray
    commands.wake(preferences.settings.subscriptions.map(\.name))
    accountNotices.update(accounts.all.map(subject))
    presenter.wake()
  }

  private func handle(_ events: [InboxEvent]) {
    for event in events {
      switch event {
      case .added(let item): take(item)
      case .visibilityChanged, .commandsQueued: resumeWork()
      case .provisionalItemAdded, .closed, .reopened, .pruned, .mutesChanged, .recordsChanged: break
      }
    }
    signals?.publish(events)
    presenter.wake()
    housekeeper.wake()
  }

  private func take(_ item: Item) {
    observer?.added(item)
    notices.clear("store")
    guard isFollowing else { return }
    commands.wake([item.subscription])
    guard item.hints.hasAttachment, item.reason != .deleted else { return }
    spawn { [self] in await attachments.withLock { await records.files.secureAttachment(of: item) }
    }
  }

  private func handle(_ event: FeedEvent, of account: RunningAccount) {
    switch event {
    case .status:
      accountNotices.update(accounts.all.map(subject))
      signals?.accountChanged(account)
      presenter.wake()
      housekeeper.wake()
    case .pushed, .checked: break
    case .storeFailed(let error): storeFailed(error)
    case .wroteLate(let write):
      let title = (write.base ?? write.edit).flatMap(Headline.line(about:)) ?? write.address.name
      notices.tell(
        "late " + write.address.name, localized("Your change has been written after all"),
        localized(
          "The server now has your change to “{title}”.", ["title": title.shortened(to: 80)]))
    case .lostChanges(let reason):
      notices.tell(
        "lost " + account.settings.name,
        localized("Some messages of {name} are missing", ["name": account.settings.name]),
        reason)
    }
  }

  private func handle(_ answer: ClickAnswer) throws {
    if case .openedSummary(let id) = answer { try presenter.dismissSummary(id: id) }
    observer?.answered(answer)
  }

  private func handle(_ event: BannerEvent) {
    failures.attempt("answering the notification daemon") {
      switch event {
      case .screenChanged:
        presenter.screenChanged()
        notices.screenChanged()
      case .closed(let handle): try presenter.closed(handle)
      case .chose(let action, let handle, let token):
        try answer(action, on: handle, activationToken: token)
      }
    }
  }

  private func answer(
    _ action: BannerAction, on handle: BannerHandle, activationToken token: String?
  ) throws {
    if let button = notices.button(on: handle) { return try button.action(token) }
    do {
      guard let target = try presenter.target(of: handle) else { return }
      let click = Click(id: target, action: action, activationToken: token)
      // The opener has told the user of any failure.
      spawn { [self] in try? await opener.answer(click, in: preferences.appState) }
    } catch {
      notices.tell("click", localized("Could not open the notification"), "\(error)")
      throw error
    }
  }

  private func subject(for account: RunningAccount) -> AccountNotices.Subject {
    var subject = AccountNotices.Subject(name: account.settings.name, status: account.status)
    subject.isSignedOutOnPurpose = account.status.state != .offline && account.secrets.wasSignedOut
    subject.hasSubscriptions = !account.subscriptions.isEmpty
    subject.isLocal = account.settings.server.isLoopback
    guard case .cloudKit = account.settings.service else { return subject }
    let command = [
      Host.executable, "login", "--config", locations.configuration, "--", subject.name,
    ]
    subject.signIn = Notices.Button(label: localized("Sign in")) { token in
      try Subprocess(command, environment: HandlerInput.environment(activationToken: token))
        .moveToScope()
    }
    return subject
  }

  private func tidyScreen() throws {
    try presenter.withdrawObsoleteBanners()
    let count = try inbox.history.unreadCount(badgedOnly: true)
    if count != badge { screen.setBadge(count) }
    badge = count
    try signals?.noteCounts()
    try tray.refresh()
  }

  // MARK: A failing store

  private func storeFailed(_ error: DatabaseError) {
    Log.error("\(error)")
    guard error.isDamage else { return notices.raise(storeFailure: error) }
    let met = clock.uptime
    MainLoop.post { [self] in
      // Several parts may have met the same damage.
      if let lastRepair, lastRepair >= met { return }
      do { try repairStore() } catch { notices.raise(storeFailure: error) }
    }
  }

  func repairStore() throws {
    defer { lastRepair = clock.uptime }
    notices.tell(of: try inbox.repair(), in: locations.store)
    try inbox.sections.follow(preferences.settings)
    for account in accounts.all { account.restart() }
  }

}
