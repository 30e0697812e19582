import CloudKitModel
import Platform

/// Tells the changes that were made while the agent was down or offline from those that were not.
@MainLoop
final class Absence {
  /// A missed change can turn up this long after the backlog, through a late index or a queued push.
  private static let lateness = Duration.seconds(600)

  private let clock: any Timekeeper
  private var end: (time: ServerTime, uptime: Duration)?

  init(clock: any Timekeeper) { self.clock = clock }

  /// What changed before `time` was missed.
  func noteReturn(at time: ServerTime, of subscriptions: [FollowedSubscription]) {
    end = (time, clock.uptime)
    for subscription in subscriptions where subscription.work == nil {
      subscription.work = .backlog
      subscription.recordsRead = 0
    }
  }

  /// - Parameter time: Of the change; `nil` for a deletion, which has none.
  func wasMissed(_ time: Timestamp?, by subscription: FollowedSubscription) -> Bool {
    guard let end else { return false }
    guard let time else { return subscription.work == .backlog }
    if subscription.work == .backlog { return time <= end.time.estimate }
    let isSoonAfter = clock.uptime - end.uptime < Self.lateness
    return isSoonAfter && time < end.time.second && time >= subscription.watch.baseline
  }
}
