import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Vocabulary

/// The attention rules: turns a situation into the one step that comes next.
struct Planner {
  /// How many critical banners may pop up in ten seconds, beside all others.
  static let criticalBurst = 5
  /// Up to this many missed records are shown singly.
  static let singleLimit = 3
  private static let redrawPause = Duration.seconds(1)
  private static let summaryPause = Duration.seconds(2)
  /// Sounds that are closer than this would overlap.
  private static let soundGap = Duration.milliseconds(300)

  private let situation: Situation
  /// The earliest time at which something that waits can go on.
  private var nextLook: Duration?

  private var now: Duration { situation.now }
  private var memory: ScreenMemory { situation.memory }

  static func step(in situation: Situation) -> Step {
    var planner = Planner(situation: situation)
    return planner.nextStep() ?? .rest(planner.nextLook.map { $0 - situation.now })
  }

  private mutating func nextStep() -> Step? {
    if let step = step(for: .critical) ?? step(showing: .critical) { return step }
    if let step = step(showing: .ordinary) { return step }
    return step(for: .normal) ?? step(for: .low) ?? rearming()
  }

  // MARK: Queues

  private mutating func step(for urgency: Urgency) -> Step? {
    for (index, queue) in situation.queues.enumerated() where queue.urgency == urgency {
      if let step = stepWithoutBanner(for: queue, at: index) { return step }
    }
    guard situation.screen != nil else { return nil }
    let missed = openQueues { $0.urgency != .critical && $0.isMissed && $0.onMissed == .summary }
    let missedRecords = Set(
      missed.flatMap { situation.queues[$0].candidates }.filter { $0.twin == nil }.map(\.key))
    if urgency != .critical, missedRecords.count > Self.singleLimit {
      return .fold(queues: missed, into: .ordinary, isNews: true)
    }
    let waiting = openQueues { $0.urgency == urgency }.flatMap { index in
      situation.queues[index].candidates.map { (candidate: $0, queue: situation.queues[index]) }
    }
    for (candidate, queue) in waiting.sorted(by: { $0.candidate.sequence < $1.candidate.sequence })
    {
      if let step = step(for: candidate, in: queue) { return step }
    }
    return nil
  }

  private mutating func stepWithoutBanner(for queue: Queue, at index: Int) -> Step? {
    if let hold = hold(queue.hold, on: queue.urgency) {
      guard queue.isPostponed else {
        return queue.cues.contains(.alert)
          ? .postpone(queue: index, because: hold.outcome)
          : .pass(queue: index, sounds: false, because: queue.reasonForNoAlert)
      }
      lookAgain(after: hold)
      return nil
    }
    guard !queue.cues.contains(.alert), !awaitsBacklog(queue) else { return nil }
    let wantsSound = queue.candidates.first.map { maySound($0, in: queue) } ?? false
    return .pass(
      queue: index, sounds: wantsSound && hasRoom(for: queue.urgency),
      because: queue.reasonForNoAlert)
  }

  /// Quiet hours let a critical item through, and a mute does not.
  private func hold(_ hold: Hold?, on urgency: Urgency) -> Hold? {
    if case .quietHours = hold, urgency == .critical { return nil }
    return hold
  }

  private mutating func lookAgain(after hold: Hold) {
    switch hold {
    case .mute(let remaining?), .quietHours(let remaining): lookAgain(at: now + remaining)
    case .mute(nil): break
    }
  }

  private func awaitsBacklog(_ queue: Queue) -> Bool {
    queue.isMissed && queue.isCatchingUp && queue.urgency != .critical
  }

  /// The places of the queues that may have banners now.
  private func openQueues(where isWanted: (Queue) -> Bool) -> [Int] {
    situation.queues.indices.filter { index in
      let queue = situation.queues[index]
      return isWanted(queue) && queue.cues.contains(.alert)
        && hold(queue.hold, on: queue.urgency) == nil && !awaitsBacklog(queue)
    }
  }

  // MARK: Banners

  /// `nil` when this record must wait, which holds up no other.
  private mutating func step(for first: Candidate, in queue: Queue) -> Step? {
    let key = first.key
    guard memory.awaitingPicture[key] == nil else { return nil }
    // One banner for a change, however many subscriptions saw it, in the best of their words.
    let rivals = openQueues { _ in true }.flatMap { situation.queues[$0].candidates }.filter {
      $0.key == key
    }
    let best = rivals.max { $0.wording < $1.wording } ?? first
    let canRedraw = situation.screen?.redrawsInPlace == true && memory.isShowing(key, at: now)
    let isNews = first.twin.map { queue.urgency > $0.urgency } ?? true
    let hasBetterWords = first.twin.map { best.wording > $0.wording } ?? false
    guard isNews || (hasBetterWords && canRedraw) else { return .join(key: key) }
    if let drawn = memory.drawings[key]?.drawn, now - drawn < Self.redrawPause {
      lookAgain(at: drawn + Self.redrawPause)
      return nil
    }
    let hasRoom = isNeverFolded(queue) || hasRoom(for: queue.urgency)
    if hasRoom || canRedraw {
      let sounds = isNews && hasRoom && maySound(first, in: queue)
      return .show(best, urgency: queue.urgency, as: canRedraw ? .inPlace : .popUp, sounds: sounds)
    }
    // A busy record keeps its own banner, and waits for room.
    if memory.hasPoppedUpLately(key, at: now) {
      lookAgainWhenThereIsRoom(for: queue.urgency)
      return nil
    }
    return folding(from: queue.urgency)
  }

  private func folding(from urgency: Urgency) -> Step {
    let summary: Summary = urgency == .critical ? .critical : .ordinary
    // A summary also takes what is less urgent, but the critical one takes nothing else.
    let lowest: Urgency = urgency == .critical ? .critical : .low
    let queues = openQueues { !isNeverFolded($0) && (lowest...urgency).contains($0.urgency) }
    let isGrowing = memory.lastFolds[summary].map { now - $0 < ScreenMemory.window } ?? false
    let hasMissed = queues.contains { situation.queues[$0].isMissed }
    return .fold(
      queues: queues, into: summary, isNews: !isGrowing || hasMissed || summary == .critical)
  }

  private func isNeverFolded(_ queue: Queue) -> Bool { queue.isMissed && queue.onMissed == .each }

  private func maySound(_ candidate: Candidate, in queue: Queue) -> Bool {
    guard queue.cues.contains(.sound), candidate.hasSound else { return false }
    if let last = memory.sounds[candidate.key], now - last.time < ScreenMemory.silence,
      queue.urgency <= last.urgency
    {
      return false
    }
    guard let last = memory.lastSound, queue.urgency != .critical else { return true }
    return now - last.time > Self.soundGap || queue.urgency > last.urgency
  }

  // MARK: Room

  /// Critical items have room of their own, and low ones never use up that of normal ones.
  private static func competes(_ other: Urgency, with urgency: Urgency) -> Bool {
    other == urgency || (urgency == .low && other == .normal)
  }

  private func competitors(of urgency: Urgency) -> [Duration] {
    memory.interruptions.filter {
      now - $0.time < ScreenMemory.window && Self.competes($0.urgency, with: urgency)
    }.map(\.time)
  }

  private func hasRoom(for urgency: Urgency) -> Bool {
    let reserved = memory.awaitingPicture.values.count { Self.competes($0, with: urgency) }
    let limit = urgency == .critical ? Self.criticalBurst : situation.burst
    return situation.burst == 0 || competitors(of: urgency).count + reserved < limit
  }

  private mutating func lookAgainWhenThereIsRoom(for urgency: Urgency) {
    lookAgain(at: (competitors(of: urgency).min() ?? now) + ScreenMemory.window)
  }

  private mutating func lookAgain(at time: Duration) { nextLook = min(nextLook ?? time, time) }

  // MARK: Summaries

  private mutating func step(showing summary: Summary) -> Step? {
    guard let screen = situation.screen, let state = situation.summaries[summary],
      let due = state.due
    else { return nil }
    if due == .redraw, state.presence == .dismissed { return .leaveDismissed(summary) }
    if let hold = hold(situation.hold, on: state.isAwake ? .critical : summary.urgency) {
      lookAgain(after: hold)
      return nil
    }
    let drawing = memory.drawings[summary.key]
    let isShowing = memory.isShowing(summary.key, at: now)
    let needsNoPopUp = due == .redraw || (isShowing && screen.redrawsInPlace)
    if state.presence == .shown, needsNoPopUp {
      var time = drawing.map { $0.drawn + Self.summaryPause } ?? now
      // Where a redraw would take the popup away, the popup gets its time first.
      if !screen.redrawsInPlace, isShowing, let poppedUp = drawing?.poppedUp {
        time = max(time, poppedUp + ScreenMemory.showingTime)
      }
      guard time > now else { return .showSummary(summary, as: .inPlace) }
      lookAgain(at: time)
      return nil
    }
    // One summary in ten seconds comes on top of the burst.
    guard let poppedUp = drawing?.poppedUp, memory.hasPoppedUpLately(summary.key, at: now),
      !hasRoom(for: summary.urgency)
    else {
      return .showSummary(summary, as: .popUp)
    }
    lookAgain(at: poppedUp + ScreenMemory.window)
    return nil
  }

  private func rearming() -> Step? {
    guard situation.hasUnarmedBanners, let screen = situation.screen else { return nil }
    let mayPopUp = situation.hold == nil && hasRoom(for: .low)
    return screen.rearmsUnseen || mayPopUp ? .rearm : .stopRearming
  }
}
