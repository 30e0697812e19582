import CloudKitModel
import Platform

/// Why a catch-up is wanted. A later case asks for more than an earlier one.
enum CatchUpReason: Comparable {
  /// Pushes are queueing at the courier, and reading the records overtakes them.
  case queuedPushes
  /// A push did not say enough.
  case push
  /// A push may have been lost, or none is expected.
  case routine
  /// The periodic check, which also tries again what the server refused.
  case check
  /// The subscription is new, or its account has been away.
  case start
  /// The user has asked, so no listing waits for its turn.
  case refresh

  var isPrompted: Bool { self <= .push }
}

/// Catches some subscriptions up, a page at a time, so that pushes and other readers get their
/// turns in between.
@MainLoop
protocol Reader: AnyObject {
  /// Those of `subscriptions` that are not this reader's are ignored.
  func request(_ reason: CatchUpReason, for subscriptions: [FollowedSubscription])

  /// When ``step()`` next has something to do, by the clock's uptime.
  var dueAt: Duration? { get }

  func isReading(for subscription: FollowedSubscription) -> Bool

  /// Reads and stores one page. It throws only what concerns the whole account.
  func step() async throws
}
