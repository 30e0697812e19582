import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Inbox
import Platform
import Vocabulary

/// Carries out the planner's steps, one at a time, and remembers what they did.
@MainLoop
final class Presenter {
  private enum Picture {
    case file(String)
    case unavailable

    var path: String? { if case .file(let path) = self { path } else { nil } }
  }

  /// A banner waits no longer than this for its picture.
  private static let picturePatience = Duration.seconds(2)
  private static let rearmLimit = 50

  /// Called after each step that changed something.
  private let onStep: () -> Void
  /// Starts fetching the picture of an item that has one, and gives its path.
  private let picture: (Item) -> (@MainLoop () async -> String?)?
  var plan: (Situation) -> Step = Planner.step
  private(set) var isBusy = false

  private let loader: QueueLoader
  private let backend: any BannerBackend
  private let failures: FailureLog
  private let wakeup = Wakeup()
  private var memory = ScreenMemory()
  private var screen = ScreenAbilities()
  /// Counts what may have made a plan stale.
  private var changes = 0
  /// By record, from the end of a fetch until the banner is drawn.
  private var pictures: [String: Picture] = [:]
  private var summarySounds: [Summary: Sound] = [:]
  private var isScreenNew = false
  private var unarmed: [PostedBanner] = []
  /// xfce reports the closing before the click, and a click can cross a banner's replacement.
  private var lastClosed: PostedBanner?

  private var announcements: AnnouncementQueue { loader.announcements }
  private var preferences: Preferences { loader.preferences }
  var clock: any Timekeeper { loader.clock }
  private var composer: BannerComposer {
    BannerComposer(history: loader.history, preferences: preferences)
  }

  init(
    loader: QueueLoader, backend: any BannerBackend, failures: FailureLog,
    picture: @escaping (Item) -> (@MainLoop () async -> String?)?, onStep: @escaping () -> Void
  ) {
    self.onStep = onStep
    self.picture = picture
    self.loader = loader
    self.backend = backend
    self.failures = failures
  }

  func wake() {
    changes += 1
    wakeup.ring()
  }

  func run() async {
    failures.attempt("reading the last run's banners") {
      try withdrawObsoleteBanners()
      unarmed = Array(
        try announcements.banners().filter { $0.handle != nil }.prefix(Self.rearmLimit))
    }
    var backoff = Backoff(cap: .seconds(10))
    while !Task.isCancelled {
      var delay: Duration?
      isBusy = true
      do {
        delay = try await takeSteps()
        backoff.reset()
      } catch {
        failures.report(error, while: "a banner waits for the notification daemon")
        delay = backoff.next(on: clock)
      }
      isBusy = false
      await wakeup.wait(atMost: delay, on: clock)
    }
  }

  // MARK: What the screen reports

  func screenChanged() {
    memory.noteNewScreen()
    isScreenNew = true
    wake()
  }

  func closed(_ handle: BannerHandle) throws {
    guard let banner = try announcements.banner(handle: handle) else { return }
    lastClosed = banner
    try takeDown(banner)
  }

  /// The id of the item or the summary that a banner stands for.
  func target(of handle: BannerHandle) throws -> String? {
    try announcements.banner(handle: handle)?.target
      ?? (lastClosed?.handle == handle ? lastClosed?.target : nil)
  }

  /// Takes a summary off the screen, because the user has opened it.
  func dismissSummary(id: String) throws {
    for summary in Summary.allCases {
      guard let banner = try announcements.banner(key: summary.key), banner.target == id,
        let handle = banner.handle
      else { continue }
      backend.close(key: banner.key, handle: handle)
      try takeDown(banner)
    }
  }

  func withdrawObsoleteBanners() throws {
    for banner in try announcements.obsoleteBanners() {
      if let handle = banner.handle { backend.close(key: banner.key, handle: handle) }
      memory.noteClosing(of: banner.key)
      try announcements.forget(banner)
    }
  }

  /// Notes that a banner has left the screen. A summary stays in the store, so that it can grow unseen.
  private func takeDown(_ banner: PostedBanner) throws {
    memory.noteClosing(of: banner.key)
    guard Summary(rawValue: banner.key) != nil else { return try announcements.forget(banner) }
    try announcements.remember(
      PostedBanner(key: banner.key, target: banner.target, handle: nil, due: banner.due))
  }

  // MARK: Steps

  /// Returns how long there is nothing more to do.
  private func takeSteps() async throws -> Duration? {
    while true {
      try Task.checkCancellation()
      if isScreenNew { try await requeueCriticalItems() }
      var (step, entries) = try nextStep(on: screen)
      if step.needsScreen {
        let asked = (changes: changes, time: clock.uptime)
        let found = try await backend.connect()
        let isStale =
          found != screen || changes != asked.changes
          || clock.uptime - asked.time > .milliseconds(100)
        screen = found ?? screen
        if isStale { (step, entries) = try nextStep(on: found) }
      }
      if case .rest(let delay) = step {
        if entries.isEmpty, memory.awaitingPicture.isEmpty { pictures = [:] }
        return delay
      }
      try await perform(step, entries)
      onStep()
    }
  }

  /// A critical banner stays until it is dealt with, so one that went with its daemon is shown again.
  private func requeueCriticalItems() async throws {
    let banners = try announcements.criticalBanners()
    if !banners.isEmpty { _ = try await backend.connect() }
    for banner in banners where banner.handle.map(backend.fate(of:)) == .gone {
      try announcements.requeue(banner)
    }
    isScreenNew = false
  }

  private func nextStep(on screen: ScreenAbilities?) throws -> (Step, [QueueLoader.Entry]) {
    memory.forgetOld(at: clock.uptime)
    let entries = try loader.entries()
    var situation = Situation(
      now: clock.uptime, burst: preferences.settings.agent.burst, screen: screen)
    situation.queues = entries.map(\.queue)
    situation.memory = memory
    situation.hasUnarmedBanners = !unarmed.isEmpty
    for summary in Summary.allCases {
      guard let banner = try announcements.banner(key: summary.key) else { continue }
      let presence: Summary.State.Presence =
        banner.handle.map { backend.fate(of: $0) == .gone ? .absent : .shown } ?? .dismissed
      situation.summaries[summary] = Summary.State(
        presence: presence, due: banner.due,
        isAwake: try banner.due != nil && loader.isAwake(summary: banner.target))
    }
    if situation.hasUnarmedBanners || situation.summaries.values.contains(where: { $0.due != nil })
    {
      situation.hold = try loader.generalHold()
    }
    return (plan(situation), entries)
  }

  private func perform(_ step: Step, _ entries: [QueueLoader.Entry]) async throws {
    switch step {
    case .rest: break
    case .pass(let index, let sounds, let outcome):
      let entry = entries[index]
      log(outcome, for: entry)
      if sounds, let item = entry.items.first {
        backend.play(preferences.rules(for: item).sound(for: item))
        memory.noteSound(for: item.key, urgency: entry.queue.urgency, at: clock.uptime)
        memory.noteInterruption(entry.queue.urgency, at: clock.uptime)
      }
      try await announcements.settle(
        entry.group, as: .unannounced, badge: entry.queue.cues.contains(.badge))
    case .postpone(let index, let outcome):
      log(outcome, for: entries[index])
      try await announcements.settle(
        entries[index].group, as: .postponed, badge: entries[index].queue.cues.contains(.badge))
    case .join(let key):
      let waiting = waitingItems(key: key, in: entries)
      log(.duplicate, for: waiting.map(\.item))
      try announcements.settle(waiting, on: nil)
    case .show(let candidate, let urgency, let appearance, let sounds):
      try await show(candidate, urgency: urgency, as: appearance, sounds: sounds, entries)
    case .fold(let indices, let summary, let isNews):
      try await fold(indices.map { entries[$0] }, into: summary, isNews: isNews)
    case .showSummary(let summary, let appearance): try await show(summary, as: appearance)
    case .leaveDismissed(let summary):
      guard var banner = try announcements.banner(key: summary.key) else { return }
      banner.due = nil
      try announcements.remember(banner)
    case .rearm: try await rearm()
    case .stopRearming: unarmed = []
    }
  }

  private func waitingItems(key: String, in entries: [QueueLoader.Entry]) -> [(
    item: Item, badge: Bool
  )] {
    entries.flatMap { entry in
      entry.items.filter { $0.key == key }.map { ($0, entry.queue.cues.contains(.badge)) }
    }
  }

  private func show(
    _ candidate: Candidate, urgency: Urgency, as appearance: Appearance, sounds: Bool,
    _ entries: [QueueLoader.Entry]
  ) async throws {
    let waiting = waitingItems(key: candidate.key, in: entries)
    guard let item = waiting.map(\.item).first(where: { $0.sequence == candidate.sequence }) else {
      return
    }
    // A busy record must not wait for a new picture after each of its changes.
    if pictures[item.key] == nil, let fetch = picture(item) {
      return awaitPicture(of: item, urgency: urgency, from: fetch)
    }
    var banner = composer.banner(for: item)
    banner.urgency = urgency
    banner.image = pictures[item.key]?.path
    let audible = waiting.lazy.map { self.preferences.rules(for: $0.item).sound(for: $0.item) }
      .first { $0 != .off }
    banner.sound = sounds ? audible ?? .off : .off
    let handle = try await draw(banner, key: item.key, as: appearance)
    pictures[item.key] = nil
    memory.noteDrawing(of: item.key, as: appearance, at: clock.uptime)
    log(.banner, for: waiting.map(\.item))
    if sounds { memory.noteSound(for: item.key, urgency: urgency, at: clock.uptime) }
    if sounds || appearance == .popUp { memory.noteInterruption(urgency, at: clock.uptime) }
    let posted = PostedBanner(key: item.key, target: item.id, handle: handle)
    try await failures.persist { try announcements.settle(waiting, on: posted) }
  }

  /// Shows a banner in the place of the last one with its key.
  private func draw(_ banner: Banner, key: String, as appearance: Appearance) async throws
    -> BannerHandle
  {
    let old = try announcements.banner(key: key)
    let handle = try await backend.show(banner, key: key, replacing: old?.handle, as: appearance)
    if let replaced = old?.handle, replaced != handle { lastClosed = old }
    return handle
  }

  private func awaitPicture(
    of item: Item, urgency: Urgency, from fetch: @escaping @MainLoop () async -> String?
  ) {
    memory.awaitingPicture[item.key] = urgency
    spawn { [self] in
      pictures[item.key] = await load(fetch, within: Self.picturePatience)
      memory.awaitingPicture[item.key] = nil
      wake()
    }
  }

  private func load(_ fetch: @escaping @MainLoop () async -> String?, within limit: Duration) async
    -> Picture
  {
    (try? await clock.withDeadline(limit, fetch)).map(Picture.file) ?? .unavailable
  }

  private func fold(_ entries: [QueueLoader.Entry], into summary: Summary, isNews: Bool)
    async throws
  {
    var banner = PostedBanner(key: summary.key, target: Inbox.randomID(), handle: nil, due: .popUp)
    if let current = try announcements.banner(key: summary.key) {
      banner.handle = current.handle
      // What the user has dismissed is not counted again in the next backlog.
      let goesOn = current.handle != nil || current.due == .popUp || !isNews
      if goesOn, try loader.history.unreadCount(inSummary: current.target) > 0 {
        banner.target = current.target
        banner.due = isNews || current.due == .popUp ? .popUp : .redraw
      }
    }
    let audible = entries.filter { $0.queue.cues.contains(.sound) }.flatMap(\.items)
    summarySounds[summary] =
      audible.lazy.map { self.preferences.rules(for: $0).sound(for: $0) }.first { $0 != .off }
      ?? summarySounds[summary]
    for entry in entries {
      log(.summary, for: entry)
      try await announcements.settle(
        entry.group, as: .inSummary, badge: entry.queue.cues.contains(.badge), in: banner)
    }
    memory.lastFolds[summary] = clock.uptime
  }

  private func show(_ summary: Summary, as appearance: Appearance) async throws {
    guard var posted = try announcements.banner(key: summary.key) else { return }
    if var banner = try composer.banner(for: summary, id: posted.target) {
      banner.sound = appearance == .popUp ? summarySounds[summary] ?? .off : .off
      posted.handle = try await draw(banner, key: summary.key, as: appearance)
      if appearance == .popUp, memory.hasPoppedUpLately(summary.key, at: clock.uptime) {
        memory.noteInterruption(summary.urgency, at: clock.uptime)
      }
      memory.noteDrawing(of: summary.key, as: appearance, at: clock.uptime)
    }
    posted.due = nil
    summarySounds[summary] = nil
    try await failures.persist { [posted] in try announcements.remember(posted) }
  }

  /// An action dies with the process that sent it, so an earlier run's banner is sent again.
  private func rearm() async throws {
    guard let old = unarmed.first else { return }
    if let handle = old.handle, try announcements.banner(key: old.key) == old,
      memory.drawings[old.key] == nil
    {
      switch backend.fate(of: handle) {
      case .outlivesAgent: break
      case .gone: try takeDown(old)
      case .boundToSender: try await sendAgain(old, handle: handle)
      }
    }
    unarmed.removeFirst()
  }

  private func sendAgain(_ old: PostedBanner, handle: BannerHandle) async throws {
    var banner = try Summary(rawValue: old.key).flatMap {
      try composer.banner(for: $0, id: old.target)
    }
    if let item = try loader.history.item(id: old.target), !item.isRead {
      if pictures[item.key] == nil, let fetch = picture(item) {
        pictures[item.key] = await load(fetch, within: .milliseconds(50))
      }
      banner = composer.banner(for: item)
      banner?.image = pictures.removeValue(forKey: item.key)?.path
    }
    guard let banner else { return }
    var posted = old
    posted.handle = try await backend.show(banner, key: old.key, replacing: handle, as: .rearmed)
    if !screen.rearmsUnseen { memory.noteInterruption(.low, at: clock.uptime) }
    try await failures.persist { [posted] in try announcements.remember(posted) }
  }
}
