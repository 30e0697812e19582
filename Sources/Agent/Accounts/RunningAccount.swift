import CloudKitModel
import Configuration
import Credentials
import Diagnostics
import Feeds
import Inbox
import Platform

/// One account's feed, and what it last said of itself. Each runs alone, so one that fails never
/// holds up another.
@MainLoop
final class RunningAccount {
  let settings: AccountSettings
  /// Outlives the feed, and with it a web token that could not be saved yet.
  let secrets: SecretStore
  private(set) var subscriptions: [SubscriptionSettings]
  /// By name: the sources that have been browsed since the agent started.
  private var browsed: [String: SubscriptionSettings] = [:]
  private(set) var feed: (any Feed)?
  private(set) var status = AccountStatus(.starting)
  private(set) var lastPush: Timestamp?
  private(set) var lastCheck: Timestamp?
  private let onEvent: (RunningAccount, FeedEvent) -> Void

  private let ledger: Ledger
  private let clock: any Timekeeper
  private var wasAway: Bool
  private var task: Task<Void, Never>?
  private var watches: [Registration] = []
  /// Tells the events of the current feed from those of an earlier one.
  private var generation = 0
  /// The preparation has failed, and is tried again.
  private var isHeldUp = false
  private var preparation: (@MainLoop () async throws -> Void)?

  /// - Parameter wasAway: Whether what changed before now was missed.
  init(
    _ settings: AccountSettings, subscriptions: [SubscriptionSettings], secrets: SecretStore,
    ledger: Ledger, clock: any Timekeeper, wasAway: Bool,
    onEvent: @escaping (RunningAccount, FeedEvent) -> Void
  ) {
    self.onEvent = onEvent
    self.settings = settings
    self.subscriptions = subscriptions
    self.secrets = secrets
    self.ledger = ledger
    self.clock = clock
    self.wasAway = wasAway
    makeFeed()
  }

  var isServing: Bool { status.state == .connected || status.state == .polling }

  /// Until the feed has first reported, what an earlier run left waiting may be part of a backlog.
  func isCatchingUp(subscription name: String) -> Bool {
    guard !status.subscriptions.isEmpty else {
      return status == AccountStatus(.starting) && wasAway
    }
    return status.of(subscription: name).isCatchingUp
  }

  /// - Parameter preparation: Must succeed before the feed runs.
  func start(after preparation: (@MainLoop () async throws -> Void)? = nil) {
    guard task == nil else { return }
    self.preparation = preparation ?? self.preparation

    let changed = clock.debounced(by: .milliseconds(100)) { [weak self] in self?.restart() }
    // A file that cannot be watched is read again at the next start or reconnection.
    watches = settings.files.compactMap { try? Files.watch($0, changed) }
    task = spawn { [self] in
      await prepare()
      while feed == nil, !Task.isCancelled {
        await clock.sleep(for: settings.pollInterval)
        if !Task.isCancelled { makeFeed() }
      }
      await feed?.run()
    }
  }

  func stop() {
    generation += 1
    task?.cancel()
    for watch in watches { watch.cancel() }
    task = nil
    watches = []
  }

  /// Reads the account's files and its secret again.
  func restart() {
    guard task != nil else { return }
    if status.state != .starting { wasAway = !isServing }
    stop()
    handle(.status(AccountStatus(.starting)))
    makeFeed()
    start()
  }

  /// Throws, in the words of the status, if the account as a whole is out of service.
  func refresh() async throws {
    if feed == nil { restart() }
    let asked = generation
    do {
      guard let feed, !isHeldUp else { throw RefreshFailure(reasons: []) }
      try await feed.refresh()
    } catch  where generation != asked && task != nil && !Task.isCancelled {
      // A file of the account was replaced meanwhile, and the new feed takes the request over.
      try await refresh()
    } catch
      where !(error is CancellationError) && status.subscriptions.isEmpty && !status.detail.isEmpty
    {
      throw RefreshFailure(reasons: [status.detail])
    }
  }

  func update(subscriptions: [SubscriptionSettings], force: Bool) {
    guard force || subscriptions != self.subscriptions else { return }
    self.subscriptions = subscriptions
    feed?.update(subscriptions: followed)
  }

  func browse(_ settings: SubscriptionSettings) {
    guard browsed.updateValue(settings, forKey: settings.name) != settings else { return }
    feed?.update(subscriptions: followed)
  }

  private var followed: [SubscriptionSettings] {
    subscriptions + browsed.sorted { $0.key < $1.key }.map(\.value)
  }

  private func prepare() async {
    while let preparation, !Task.isCancelled {
      do {
        try await preparation()
        self.preparation = nil
        isHeldUp = false
      } catch {
        isHeldUp = true
        handle(
          .status(
            AccountStatus(
              .starting, "waiting: \(error)", cause: error is KeyringUnavailable ? .keyring : nil)))
        await clock.sleep(for: .seconds(3))
      }
    }
  }

  private func makeFeed() {
    var context = FeedContext(
      account: settings, subscriptions: followed, ledger: ledger, secrets: secrets,
      clock: clock,
      makeTransport: { [settings] in try settings.makeTransport() },
      report: { [weak self, generation] event in
        if self?.generation == generation { self?.handle(event) }
      })
    context.wasAway = wasAway
    do {
      feed = try context.makeFeed()
    } catch {
      feed = nil
      wasAway = true
      if let error = error as? DatabaseError { handle(.storeFailed(error)) }
      handle(.status(AccountStatus(.blocked, "\(error)")))
    }
  }

  private func handle(_ event: FeedEvent) {
    switch event {
    case .pushed: lastPush = clock.now
    case .checked: lastCheck = clock.now
    case .storeFailed, .lostChanges, .wroteLate: break
    case .status(let new):
      guard new != status else { return }
      let hasNewProblem = new.state != .connected && new.detail != status.detail
      if new.state != status.state || hasNewProblem {
        Log.info(
          new.state.rawValue + (new.detail.isEmpty ? "" : ": " + new.detail), account: settings.name
        )
      }
      status = new
    }
    onEvent(self, event)
  }
}
