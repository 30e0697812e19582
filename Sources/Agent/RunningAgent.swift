import AgentAPI
import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Feeds
import Inbox
import Platform

/// The agent: makes its parts, and passes the events of each to those that they concern.
@MainLoop
package final class RunningAgent {
  let locations: Locations
  let inbox: Inbox
  let preferences: Preferences
  let failures: FailureLog
  let accounts: Accounts
  let cache: RecordCache
  let files: RecordFiles
  let inspector: Inspector
  let editor: RecordEditor
  let actions: ActionRunner
  let opener: Opener
  let notices: Notices
  let presenter: Presenter
  /// Called for each item that enters the history.
  package var onItem: (Item) -> Void = { _ in }
  var signals: AgentSignals? {
    didSet { signals?.onMutesChanged = housekeeper.wake }
  }

  private let bus: Bus
  let clock: any Timekeeper
  private let screen: DesktopBanners
  private let accountNotices: AccountNotices
  private let housekeeper: Housekeeper
  private let commands: ChangeCommands
  private let tray: Tray
  private let configuration: ConfigurationFile
  private let attachments = Turnstile()
  private let stopping = Alarm()
  private var isFollowing = false
  private var badge: Int?

  package init(
    locations: Locations, settings: Settings, flags: Behaviour, bus: Bus,
    clock: any Timekeeper = SystemClock()
  ) throws {
    var damaged: String?
    do {
      inbox = try Inbox(path: locations.store, clock: clock)
    } catch let error as DatabaseError where error.isDamage {
      damaged = try Inbox.setAside(locations.store, at: clock.now)
      inbox = try Inbox(path: locations.store, clock: clock)
    }
    (self.locations, self.bus, self.clock) = (locations, bus, clock)
    cache = RecordCache(locations: locations)
    preferences = Preferences(settings: settings, flags: flags)
    failures = FailureLog(clock: clock)
    screen = DesktopBanners(bus: bus, locations: locations)
    notices = Notices(backend: screen, clock: clock)
    accountNotices = AccountNotices(notices: notices, clock: clock)
    accounts = Accounts(
      locations: locations, ledger: inbox.ledger, profiles: inbox.profiles, cache: cache,
      failures: failures, clock: clock)
    let history = inbox.history
    files = RecordFiles(
      history: history, feeds: accounts, cache: cache, failures: failures, clock: clock)
    let records = Records(
      history: history, feeds: accounts, files: files, failures: failures, clock: clock)
    let launcher = Launcher(cache: cache, clock: clock)
    inspector = Inspector(
      history: history, records: records, files: files, preferences: preferences)
    editor = RecordEditor(
      history: history, feeds: accounts, records: records, preferences: preferences,
      failures: failures)
    actions = ActionRunner(
      history: history, records: records, editor: editor, launcher: launcher,
      preferences: preferences, failures: failures, clock: clock)
    opener = Opener(
      history: history, records: records, actions: actions, launcher: launcher,
      preferences: preferences, notices: notices, failures: failures)
    commands = ChangeCommands(
      queue: inbox.commands, records: records, cache: cache, preferences: preferences,
      notices: notices, failures: failures, clock: clock)
    housekeeper = Housekeeper(
      inbox: inbox, cache: cache, preferences: preferences, failures: failures, clock: clock)
    var loader = QueueLoader(
      announcements: inbox.announcements, history: inbox.history, mutes: inbox.mutes,
      preferences: preferences, clock: clock)
    loader.isCatchingUp = { [accounts] in
      accounts[$0.account]?.isCatchingUp(subscription: $0.subscription) ?? false
    }
    presenter = Presenter(loader: loader, backend: screen, failures: failures)
    tray = Tray(bus: bus)
    configuration = ConfigurationFile(
      path: locations.configuration, settings: settings, notices: notices, clock: clock)

    connectParts()
    if let damaged { tellOfDamage(setAsideAt: damaged) }
    failures.attempt("rewriting the store", inbox.pruning.rewriteIfDue)
    failures.attempt("starting", inbox.announcements.adoptLeftovers)
    failures.attempt("starting", inbox.ledger.journal.adoptLeftovers)
    apply(settings)
  }

  private func connectParts() {
    inbox.onEvents = { [weak self] in self?.handle($0) }
    screen.onEvent = { [weak self] in self?.handle($0) }
    accounts.onEvent = { [weak self] in self?.handle($1, of: $0) }
    failures.onStoreFailure = { [weak self] in self?.storeFailed($0) }
    configuration.onChange = { [weak self] in self?.apply($0) }
    housekeeper.onRound = { [weak self] in try self?.tidyScreen() }
    presenter.onStep = housekeeper.wake
    presenter.picture = { [preferences, files] item in
      guard let field = preferences.rules(for: item).subscription?.image ?? item.traits.picture
      else { return nil }
      return { await files.picture(in: field, of: item) }
    }
    opener.onOpenSummary = presenter.dismissSummary
    tray.readStatus = { [weak self] in try self?.statusReport.status() ?? AgentStatus() }
    tray.onCommand = { [weak self] in try await self?.perform($0, activationToken: $1) }
  }

  /// Called with each item that a click opens, and with what it opened.
  package var onOpen: (Item, String) -> Void {
    get { opener.onOpen }
    set { opener.onOpen = newValue }
  }

  /// Called with each item on which a banner's button has acted, and with the action's name.
  package var onAct: (Item, String) -> Void {
    get { opener.onAct }
    set { opener.onAct = newValue }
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
    (status.configuration, status.configurationError) = (
      locations.configuration, configuration.problem
    )
    return status
  }

  // MARK: Configuration

  func reload() throws { try configuration.reload() }

  private func apply(_ settings: Settings) {
    preferences.settings = settings
    EventLog.current.mask.add(wordsOf: settings)
    screen.preference = settings.agent.backend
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
      case .standInAdded, .closed, .reopened, .pruned, .mutesChanged, .recordsChanged: break
      }
    }
    signals?.publish(events)
    presenter.wake()
    housekeeper.wake()
  }

  private func take(_ item: Item) {
    onItem(item)
    notices.clear("store")
    guard isFollowing else { return }
    commands.wake([item.subscription])
    guard item.traits.hasAttachment, item.reason != .deleted else { return }
    spawn { [self] in await attachments.pass { await files.secureAttachment(of: item) } }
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
    case .lostChanges(let reason):
      notices.tell(
        "lost " + account.settings.name,
        localized("Some messages of {name} are missing", ["name": account.settings.name]),
        reason)
    }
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
      try Subprocess(command, environment: Handover.environment(activationToken: token))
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
    guard error.isDamage else {
      return notices.raise(
        "store", localized("ckbell cannot store changes"),
        localized(
          "{reason}. If the disk is full, free some space. Nothing is lost: changes wait on the server.",
          ["reason": "\(error)"])
      )
    }
    MainLoop.post { [self] in
      // Several parts may have met the same damage.
      guard !inbox.isSound else { return }
      do {
        tellOfDamage(setAsideAt: try inbox.startAfresh())
        for account in accounts.all { account.restart() }
      } catch {
        Log.error("the damaged store could not be set aside: \(error)")
      }
    }
  }

  private func tellOfDamage(setAsideAt path: String) {
    Log.error("the store was damaged, and is now \(path)")
    notices.tell(
      "damage", localized("ckbell’s history was damaged"),
      localized("It has been set aside as {path}. Notifications go on from now.", ["path": path]))
  }
}
