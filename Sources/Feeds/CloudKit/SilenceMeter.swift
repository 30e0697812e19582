import Platform

/// Tells a courier that holds its polls but delivers nothing, by the changes that it leaves to be found.
@MainLoop
final class SilenceMeter {
  /// The counts at the start of a catch-up that no push asked for. If it finds changes while a poll
  /// is held, their pushes were not delivered.
  struct Round {
    fileprivate let pushes: Int
    fileprivate let items: Int
  }

  private(set) var pushCount = 0
  private(set) var isSilent = false
  private let channel: PushChannel
  /// For each reader, how many catch-ups in a row have found changes since the last push.
  private var streaks: [String: Int] = [:]
  /// The items for which the server should have sent a push.
  private var pushableItems = 0

  init(channel: PushChannel) { self.channel = channel }

  func notePush() {
    streaks = [:]
    isSilent = false
    pushCount += 1
  }

  func noteItem(for subscription: FollowedSubscription) {
    if subscription.serverState?.subscription != nil { pushableItems += 1 }
  }

  func beginRound(_ reason: CatchUpReason) -> Round? {
    guard !reason.isPrompted, reason < .start, channel.state == .listening else { return nil }
    return Round(pushes: pushCount, items: pushableItems)
  }

  func end(_ round: Round?, by reader: String) {
    guard let round, channel.state == .listening else { return }
    let foundUnpushedChanges = pushableItems > round.items && pushCount == round.pushes
    let streak = foundUnpushedChanges ? streaks[reader, default: 0] + 1 : 0
    streaks[reader] = streak
    guard streak >= 2, !isSilent else { return }
    isSilent = true
    channel.renewToken()
  }
}
