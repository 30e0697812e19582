import AgentAPI
import CloudKitModel
import Configuration
import Inbox
import Platform
import Vocabulary

/// Reads what waits for the screen out of the inbox, in the planner's terms.
@MainLoop
struct QueueLoader {
  /// A queue, with what it was made from.
  struct Entry {
    let group: WaitingGroup
    let queue: Queue
    let items: [Item]
  }

  /// Enough to look past the records that are busy or wait for a picture.
  static let depth = 16

  let announcements: AnnouncementQueue
  let history: History
  let mutes: Mutes
  let preferences: Preferences
  let clock: any Timekeeper
  var zone: () -> LocalZone = LocalZone.init
  let isCatchingUp: (WaitingGroup) -> Bool

  func entries() throws -> [Entry] {
    let groups = try announcements.groups()
    let inForce = groups.isEmpty ? [] : try mutes.inForce()
    let quietTimes = quietTimesLeft(for: groups)
    return try groups.map { group in
      let rules = preferences.rules(forSubscription: group.subscription)
      var queue = Queue(urgency: rules.subscription?.urgency ?? group.urgency)
      queue.isPostponed = group.isPostponed
      queue.isMissed = group.isMissed || group.isPostponed
      queue.cues = rules.presentation(in: preferences.appState, isMissed: queue.isMissed)
      queue.onMissed = rules.onMissed
      queue.isForeground = preferences.appState == .foreground
      queue.isCatchingUp = isCatchingUp(group)
      queue.hold =
        hold(of: inForce, on: group.subscription)
        ?? quietTimes[rules.quietHours].map(Hold.quietHours)
      let staysHeld = queue.isPostponed && queue.hold != nil && queue.urgency != .critical
      let items = staysHeld ? [] : try announcements.oldest(of: group, limit: Self.depth)
      queue.candidates = try items.map { item in
        Candidate(
          sequence: item.sequence, key: item.key, wording: item.wording,
          hasSound: rules.sound(for: item) != .off, twin: try twin(of: item))
      }
      return Entry(group: group, queue: queue, items: items)
    }
  }

  /// For the quiet hours that are in force. Each is worked out once, since that reads the time zone.
  private func quietTimesLeft(for groups: [WaitingGroup]) -> [QuietHours: Duration] {
    let all = groups.map { preferences.rules(forSubscription: $0.subscription).quietHours }
    var timesLeft: [QuietHours: Duration] = [:]
    for hours in Set(all) where hours != .none {
      timesLeft[hours] = hours.remaining(at: clock.now, in: zone())
    }
    return timesLeft
  }

  /// The mute on everything, or else the agent's own quiet hours.
  func generalHold() throws -> Hold? {
    try hold(of: mutes.inForce(), on: nil)
      ?? preferences.settings.agent.quietHours.remaining(at: clock.now, in: zone()).map(
        Hold.quietHours)
  }

  /// Whether the summary counts a subscription that has no quiet hours just now.
  func isAwake(summary id: String) throws -> Bool {
    try history.unreadCounts(inSummary: id).contains {
      preferences.rules(forSubscription: $0.subscription).quietHours.remaining(
        at: clock.now, in: zone()) == nil
    }
  }

  private func hold(of mutes: [Mute], on subscription: String?) -> Hold? {
    switch mutes.filter({ $0.subscription == nil || $0.subscription == subscription }).map(\.end)
      .max()
    {
    case nil: nil
    case .whenLifted: .mute(nil)
    case .at(let end): .mute(end - clock.now)
    }
  }

  private func twin(of item: Item) throws -> Candidate.Twin? {
    try history.announcedTwin(of: item).map {
      Candidate.Twin(wording: $0.wording, urgency: $0.urgency)
    }
  }
}
