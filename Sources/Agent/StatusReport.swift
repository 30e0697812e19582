import CloudKitModel
import Configuration
import Feeds
import Inbox
import Platform

/// What the agent says about itself, as `ckbell status` and D-Bus give it.
@MainLoop
struct StatusReport {
  let inbox: Inbox
  let preferences: Preferences
  let accounts: Accounts
  let commands: ChangeCommands

  /// - Parameter only: Leaves the other accounts out.
  func json(only: RunningAccount? = nil) throws -> JSON {
    let mutes = try inbox.mutes.inForce()
    let spent = try inbox.profiles.spentSubscriptions()
    let unread = Dictionary(try inbox.history.unreadCounts().map { ($0.subscription, $0.count) }) {
      $0 + $1
    }
    let reports = try (only.map { [$0] } ?? accounts.all).map { account -> JSON in
      let subscriptions = try account.subscriptions.map { settings in
        var report = try report(
          on: settings, of: account, isSpent: settings.firesOnce && spent.contains(settings.name))
        report["unread"] = (unread[settings.name] ?? 0).json
        report["mutedUntil"] =
          mutes.first { $0.subscription == settings.name }?.end.iso8601.json ?? .null
        return report
      }
      let notes =
        [
          account.status.detail.nonEmpty,
          preferences.settings.schemaProblems[account.settings.name],
        ].compactMap(\.self)
        + account.subscriptions.flatMap { subscription in
          subscription.problems.prefix(1).map { "\(subscription.name): \($0)" }
        }.prefix(4)
      return [
        "name": account.settings.name, "state": account.status.state,
        "detail": notes.joined(separator: "; "),
        "environment": account.settings.cloudKit?.environment, "subscriptions": subscriptions,
        "lastPush": account.lastPush?.iso8601, "lastCheck": account.lastCheck?.iso8601,
      ]
    }
    return [
      "appState": preferences.appState, "unread": try inbox.history.unreadCount(),
      "accounts": reports,
      "mutedUntil": mutes.first { $0.subscription == nil }?.end.iso8601,
    ]
  }

  private func report(on settings: SubscriptionSettings, of account: RunningAccount, isSpent: Bool)
    throws -> JSON
  {
    var status = account.status.of(subscription: settings.name)
    if isSpent {
      let remedy = "Run: ckbell subscribe \(settings.name) --rearm"
      status.detail = "it has fired, and fires-once keeps it quiet. " + remedy
    }
    status.detail = ([status.detail.nonEmpty].compactMap(\.self) + settings.problems).joined(
      separator: "; ")
    guard settings.onChange != nil else { return status.json }
    let length = try inbox.commands.length(of: settings.name)
    if status.progress == nil, length.due > 0 {
      let done = commands.done[settings.name] ?? 0
      status.progress = Progress(.onChange, done: done, total: done + length.due)
    }
    var report = status.json
    report["onChange"] = [
      "queued": length.due, "parked": length.parked, "failures": length.failures,
    ]
    return report
  }
}
