import Desktop
import Inbox
import Platform

/// Tidies up after each spell of activity, and then lets the process sleep.
@MainLoop
final class Housekeeper {
  /// Gathers a run of changes into one round.
  private static let delay = Duration.milliseconds(100)
  private static let pruningInterval = Duration.seconds(3600)

  private let context: AgentContext
  private let screen: Screen
  private let alarm = Alarm()
  private var badge: Int?
  private var lastPruning: (time: Duration, keep: Duration)?
  private var roundsSincePruning = 0

  init(context: AgentContext, screen: Screen) {
    self.context = context
    self.screen = screen
  }

  func wake() { alarm.ring() }

  func run() async {
    var cost = Duration.zero
    while !Task.isCancelled {
      // Counting the unread grows with them, and is kept to a small share of a long catch-up.
      await context.clock.sleep(for: min(max(Self.delay, cost * 40), .seconds(2)))
      let start = context.clock.uptime
      tidy()
      cost = context.clock.uptime - start
      await alarm.wait()
    }
  }

  func tidy() {
    do {
      try withdrawBanners()
      let count = try context.inbox.unreadCount(badgedOnly: true)
      if count != badge { screen.setBadge(count) }
      badge = count
      try pruneIfDue()
    } catch {
      context.report(error, while: "tidying up")
    }
    context.inbox.releaseMemory()
    Host.trimMemory()
  }

  private func withdrawBanners() throws {
    for banner in try context.inbox.obsoleteBanners() {
      screen.close(banner)
      try context.inbox.forget(banner)
    }
  }

  private func pruneIfDue() throws {
    let (now, keep) = (context.clock.uptime, context.settings.agent.keep)
    roundsSincePruning += 1
    let isRecent =
      lastPruning.map { $0.keep == keep && now - $0.time < min(keep, Self.pruningInterval) }
      ?? false
    if !isRecent || roundsSincePruning >= 1000 {
      try context.cache.prune(at: context.clock.now)
      roundsSincePruning = 0
    }
    guard !isRecent else { return }
    lastPruning = (now, keep)
    try context.inbox.prune(keeping: keep)
  }
}
