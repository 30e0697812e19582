import Desktop
import Inbox
import Platform

/// Tidies up after each spell of activity, and then lets the process sleep.
@MainLoop
final class Housekeeper {
  /// Gathers a run of changes into one round.
  private static let delay = Duration.milliseconds(100)
  private static let pruningInterval = Duration.seconds(3600)
  /// After this long without work, caches are dropped and their memory is given back.
  private static let restDelay = Duration.seconds(3)

  /// The first thing done in each round.
  private let onRound: () throws -> Void

  private let owners: Owners
  private let notices: Notices
  private let preferences: Preferences
  private let failures: FailureLog
  private let clock: any Timekeeper
  private let wakeup = Wakeup()
  private var lastPruning: (time: Duration, knewTime: Bool)?
  private var roundsSincePruning = 0
  private var pruning: Task<Void, Never>?
  private var reindexing: Task<Void, Never>?

  init(
    owners: Owners, notices: Notices, preferences: Preferences, failures: FailureLog,
    clock: any Timekeeper, onRound: @escaping () throws -> Void
  ) {
    self.onRound = onRound
    self.owners = owners
    self.notices = notices
    self.preferences = preferences
    self.failures = failures
    self.clock = clock
  }

  private var inbox: Inbox { owners.inbox }

  func wake() { wakeup.ring() }

  /// An edit may have changed `keep`, or left a watch behind.
  func pruneSoon() {
    lastPruning = nil
    wake()
  }

  func run() async {
    failures.attempt("reading the search index") { try reindexIfOutdated() }
    while !Task.isCancelled {
      await clock.sleep(for: Self.delay)
      failures.attempt("tidying up") {
        try onRound()
        try pruneIfDue()
      }
      guard await !isWoken(within: Self.restDelay) else { continue }
      inbox.releaseMemory { [weak self] in self?.wake() }
      Host.trimMemory()
      await wakeup.wait()
    }
    pruning?.cancel()
    reindexing?.cancel()
  }

  /// Spares the first search after an upgrade its wait.
  private func reindexIfOutdated() throws {
    guard try inbox.history.isSearchOutdated else { return }
    reindexing = spawn { [self] in
      do { try await inbox.history.rebuildSearch() } catch {
        if !Task.isCancelled { failures.report(error, while: "rebuilding the search index") }
      }
      wake()
    }
  }

  private func isWoken(within limit: Duration) async -> Bool {
    let end = clock.uptime + limit
    await wakeup.wait(atMost: limit, on: clock)
    return clock.uptime < end
  }

  /// A pruning does not count once a server has told the time, since nothing expired before that.
  private var hasPrunedRecently: Bool {
    guard let lastPruning, lastPruning.knewTime == inbox.pruning.knowsTime else { return false }
    return clock.uptime - lastPruning.time
      < preferences.settings.ownKeeps.values.reduce(
        min(preferences.settings.agent.keep, Self.pruningInterval), min)
  }

  private func pruneIfDue() throws {
    let settings = preferences.settings
    let isRecent = hasPrunedRecently
    roundsSincePruning += 1
    if !isRecent || roundsSincePruning >= 1000 {
      try owners.cache.prune(at: clock.now)
      roundsSincePruning = 0
    }
    guard !isRecent, pruning == nil else { return }
    lastPruning = (clock.uptime, inbox.pruning.knowsTime)
    pruning = spawn { [self] in
      do {
        let dropped = try await owners.expire(by: settings, at: clock.now)
        if dropped > 0 { notices.tell(ofDropping: dropped) }
      } catch {
        failures.report(error, while: "pruning the history")
      }
      lastPruning?.time = clock.uptime
      pruning = nil
      wake()
    }
  }
}
