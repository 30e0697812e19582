import AgentAPI
import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform
import Vocabulary

/// What the agent says about itself, as `ckbell status` and D-Bus give it.
@MainLoop
struct StatusReport {
  let inbox: Inbox
  let preferences: Preferences
  let accounts: Accounts
  let commands: ChangeCommands

  /// - Parameter only: Leaves the other accounts out.
  func status(of only: RunningAccount? = nil) throws -> AgentStatus {
    let mutes = try inbox.mutes.inForce()
    let spent = try inbox.profiles.spentSubscriptions()
    let unread = Dictionary(
      try inbox.history.unreadCounts().map { ($0.subscription, $0.count) }, uniquingKeysWith: +)
    let reports = try (only.map { [$0] } ?? accounts.all).map { account in
      var report = self.report(on: account)
      report.subscriptions = try account.subscriptions.map { settings in
        var status = try self.report(
          on: settings, of: account, isSpent: settings.firesOnce && spent.contains(settings.name))
        status.unread = unread[settings.name] ?? 0
        status.mutedUntil = mutes.first { $0.subscription == settings.name }?.end
        return status
      }
      return report
    }
    var status = AgentStatus(accounts: reports)
    status.appState = preferences.appState
    status.unread = try inbox.history.unreadCount()
    status.mutedUntil = mutes.first { $0.subscription == nil }?.end
    return status
  }

  private func report(on account: RunningAccount) -> AgentStatus.Account {
    let name = account.settings.name
    let problems = account.subscriptions.compactMap { subscription in
      subscription.problems.first.map { "\(subscription.name): \($0)" }
    }
    let notes = [account.status.detail.nonEmpty, preferences.settings.schemaProblems[name]]
      .compactMap(\.self)
    var report = AgentStatus.Account(name: name, account.status.state)
    report.detail = (notes + problems.prefix(4)).joined(separator: "; ")
    report.cause = account.status.cause
    report.environment = account.settings.cloudKit?.environment
    report.lastPush = account.lastPush
    report.lastCheck = account.lastCheck
    return report
  }

  private func report(on settings: SubscriptionSettings, of account: RunningAccount, isSpent: Bool)
    throws -> SubscriptionStatus
  {
    var status = account.status.of(subscription: settings.name)
    if isSpent {
      status.detail =
        "it has fired, and fires-once keeps it quiet. Run: ckbell subscribe \(settings.name) --rearm"
    }
    status.detail =
      ([status.detail.nonEmpty].compactMap(\.self) + settings.problems.map(\.description)).joined(
        separator: "; ")
    guard settings.onChange != nil else { return status }
    if let wait = commands.waits[settings.name] {
      status.detail = [status.detail.nonEmpty, wait.reason].compactMap(\.self).joined(
        separator: "; ")
    }
    let backlog = try inbox.commands.length(of: settings.name)
    if status.progress == nil, backlog.due > 0 {
      let done = commands.done[settings.name] ?? 0
      status.progress = Progress(.onChange, done: done, total: done + backlog.due)
    }
    status.onChange = backlog
    return status
  }
}
