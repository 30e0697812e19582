import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform

/// Brings the items that wait in the inbox to the screen, one banner at a time.
@MainLoop
final class Announcer {
  /// Up to this many missed records are shown singly.
  private static let singleLimit = 3
  /// A growing summary is redrawn no more often than this.
  private static let summaryPause = Duration.seconds(2)
  private static let rearmLimit = 50

  private let context: AgentContext
  private let screen: Screen
  private let composer: BannerComposer
  private let onPosted: () -> Void
  private let alarm = Alarm()
  private var meter = BurstMeter()
  private(set) var isBusy = false
  private var hasRearmed = false
  /// A summary that has grown since it was last shown.
  private var grownSummary: (id: String, sound: Sound)?
  private var summaryShownAt: Duration?
  /// How long until a grown summary is due, as of the last step.
  private var nextLook: Duration?
  private var soundPlayedAt: Duration?

  private var inbox: Inbox { context.inbox }
  private var clock: any Timekeeper { context.clock }

  init(context: AgentContext, screen: Screen, onPosted: @escaping () -> Void) {
    self.context = context
    self.screen = screen
    self.onPosted = onPosted
    composer = BannerComposer(context: context)
  }

  func wake() { alarm.ring() }

  func run() async {
    var backoff = Backoff(cap: .seconds(30))
    while !Task.isCancelled {
      do {
        isBusy = true
        while try await step() { onPosted() }
        isBusy = false
        backoff.reset()
        await alarm.wait(atMost: nextLook, on: clock)
      } catch {
        isBusy = false
        context.report(error, while: "a banner waits for the notification daemon")
        await alarm.wait(atMost: backoff.next(on: clock), on: clock)
      }
    }
  }

  private var summaryDelay: Duration {
    summaryShownAt.map { max($0 + Self.summaryPause - clock.uptime, .zero) } ?? .zero
  }

  /// Does the next thing that is due, and returns whether there was one.
  private func step() async throws -> Bool {
    let needsRearming = try !hasRearmed && !inbox.banners().isEmpty
    hasRearmed = !needsRearming
    let delay = grownSummary.map { _ in summaryDelay }
    let isSummaryDue = delay == .zero
    nextLook = isSummaryDue ? nil : delay
    guard try !settleQuietBacklogs().isEmpty || needsRearming || isSummaryDue,
      let daemon = try await screen.connect()
    else { return false }
    if needsRearming {
      try await rearm(on: daemon)
    } else if isSummaryDue {
      try await showSummary(on: daemon)
    } else {
      try await announce(try settleQuietBacklogs(), on: daemon)
    }
    return true
  }

  private func cues(for item: Item) throws -> Presentation {
    context.rules(for: item).presentation(
      for: item, in: context.appState, isMuted: try inbox.mutedUntil() != nil)
  }

  /// Settles the backlogs that get no banner, and returns the others.
  private func settleQuietBacklogs() throws -> [Backlog] {
    try inbox.backlogs().filter { backlog in
      guard context.accounts[backlog.first.account]?.isCatchingUp != true else { return false }
      let cues = try cues(for: backlog.first)
      guard !cues.contains(.alert) else { return true }
      try inbox.settle(backlog, summary: nil, badge: cues.contains(.badge))
      screen.play(try sound(for: backlog.first))
      onPosted()
      return false
    }
  }

  private func announce(_ backlogs: [Backlog], on daemon: NotificationDaemon) async throws {
    func policy(_ backlog: Backlog) -> MissedPolicy? {
      backlog.first.isMissed ? context.rules(for: backlog.first).onMissed : nil
    }
    guard let next = backlogs.first else { return }
    let missed = backlogs.filter { policy($0) == .summary }
    if try inbox.recordCount(in: missed, limit: Self.singleLimit + 1) > Self.singleLimit {
      return try fold(missed)
    }
    let addsNoBanner =
      try inbox.banner(key: next.first.key) != nil
      || inbox.unreadItems(key: next.first.key).contains { $0.stage == .onBanner }
    guard
      addsNoBanner || policy(next) == .each
        || meter.hasRoom(limit: context.settings.agent.burst, at: clock.uptime)
    else {
      return try fold(backlogs.filter { policy($0) != .each })
    }
    try await show(key: next.first.key, on: daemon)
  }

  /// One banner and one sound for a change, however many subscriptions saw it.
  private func show(key: String, on daemon: NotificationDaemon) async throws {
    let items = try inbox.unreadItems(key: key)
    let waiting = try items.filter { try $0.stage == .waiting && cues(for: $0).contains(.alert) }
    guard let best = waiting.max(by: { $0.wording < $1.wording }) else { return }
    let shown = items.filter { $0.stage == .onBanner || $0.stage == .inSummary }.map(\.wording)
      .max()
    let old = try inbox.banner(key: key)
    var posted: PostedBanner?
    if shown.map({ old != nil && best.wording > $0 }) ?? true {
      var banner = try await composer.banner(for: best)
      if shown == nil { banner.sound = try sound(for: best) }
      posted = try await screen.show(banner, key: key, replacing: old, on: daemon)
      if old == nil { meter.count(at: clock.uptime) }
    }
    let settled = try waiting.map { (item: $0, badge: try cues(for: $0).contains(.badge)) }
    try await context.persist { try inbox.settle(settled, on: posted) }
  }

  /// Adds to the summary that is on screen, or starts one.
  private func fold(_ backlogs: [Backlog]) throws {
    let current = try inbox.banner(key: PostedBanner.summaryKey)
    let isObsolete = try inbox.obsoleteBanners().contains { $0 == current }
    let id = grownSummary?.id ?? (isObsolete ? nil : current?.target) ?? Inbox.randomID()
    let sound =
      try id == current?.target ? grownSummary?.sound ?? .off : sound(for: backlogs[0].first)
    try inbox.commit {
      for backlog in backlogs {
        try inbox.settle(backlog, summary: id, badge: try cues(for: backlog.first).contains(.badge))
      }
      try inbox.remember(
        PostedBanner(
          key: PostedBanner.summaryKey, target: id, daemon: current?.daemon ?? "",
          number: current?.number ?? 0))
    }
    grownSummary = (id, sound)
  }

  private func showSummary(on daemon: NotificationDaemon) async throws {
    guard let (id, sound) = grownSummary else { return }
    if var banner = try composer.summary(id: id) {
      banner.sound = sound
      let key = PostedBanner.summaryKey
      let posted = try await screen.show(
        banner, key: key, replacing: try inbox.banner(key: key), on: daemon)
      try await context.persist { try inbox.remember(posted) }
      summaryShownAt = clock.uptime
    }
    grownSummary = nil
  }

  /// An action dies with the process that sent it, so an earlier run's banners are sent again, in
  /// place and without a sound.
  private func rearm(on daemon: NotificationDaemon) async throws {
    let obsolete = try inbox.obsoleteBanners()
    let banners = try inbox.banners().filter { !obsolete.contains($0) }.sorted {
      $0.number > $1.number
    }
    for (index, old) in banners.enumerated() {
      let isNeeded = old.daemon.isEmpty ? true : screen.needsRearming(old, on: daemon)
      if isNeeded == nil { try inbox.forget(old) }
      guard isNeeded == true else { continue }
      if old.key == PostedBanner.summaryKey {
        grownSummary = grownSummary ?? (old.target, .off)
      } else if index < Self.rearmLimit, let item = try inbox.item(id: old.target), !item.isRead {
        let posted = try await screen.show(
          try await composer.banner(for: item), key: old.key, replacing: old, on: daemon)
        try await context.persist { try inbox.remember(posted) }
      }
    }
    hasRearmed = true
  }

  /// Sounds that would overlap are left out.
  private func sound(for item: Item) throws -> Sound {
    let sound =
      try cues(for: item).contains(.sound) ? context.rules(for: item).sound(for: item) : .off
    guard sound != .off, soundPlayedAt.map({ clock.uptime - $0 > .milliseconds(300) }) ?? true
    else { return .off }
    soundPlayedAt = clock.uptime
    return sound
  }
}
