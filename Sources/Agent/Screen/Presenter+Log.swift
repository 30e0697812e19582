import Diagnostics
import Inbox

extension Presenter {
  /// Only the oldest items of a backlog have been loaded, so one line stands for the others.
  func log(_ outcome: Event.Outcome, for entry: QueueLoader.Entry) {
    log(outcome, for: entry.items)
    guard entry.items.count == QueueLoader.depth else { return }
    let subject = Event.Subject(subscription: entry.group.subscription, recordName: nil)
    EventLog.current.record(
      Event(
        deciding: outcome, because: "so is the rest of this backlog", about: subject,
        account: entry.group.account, at: clock.now))
  }

  func log(_ outcome: Event.Outcome, for items: [Item]) {
    let reason =
      switch outcome {
      case .banner: "it is on the screen"
      case .summary: "it is counted in a summary"
      case .foreground: "a client has the focus, and in-foreground has no alert"
      case .silent: "in-background has no alert"
      case .ignored: "it was missed, and on-missed is ignore"
      case .muted, .quietHours: "its banner is postponed"
      case .duplicate: "another subscription has announced it"
      case .noMatch, .ownWrite: "it makes no banner"
      }
    for item in items {
      EventLog.current.record(
        Event(
          deciding: outcome, because: reason, about: item.subject, account: item.account,
          at: clock.now))
    }
  }
}
