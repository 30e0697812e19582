import Agent
import AgentAPI
import CloudKitModel
import Inbox
import Platform
import Vocabulary

extension Command {
  static let status = Command("status", "", "Show what each account is doing", options: [.json]) {
    call in
    let status = try await call.requireAgent().status()
    guard !call.has("json") else { return call.console.print(json: status) }
    let accounts = status.accounts.flatMap { account in
      [
        [
          account.name, account.environment?.rawValue ?? "", account.state.rawValue,
          remarks(on: account),
        ]
      ]
        + account.subscriptions.map {
          [
            "  " + $0.name, "", $0.state.rawValue,
            remarks(on: $0, withBar: call.console.showsOutput),
          ]
        }
    }
    let summary = [
      "In the \(status.appState.rawValue)", "\(status.unread) unread",
      status.mutedUntil.map(text(for:)),
    ]
    call.console.print(summary.compactMap(\.self).joined(separator: ", "))
    Listing(headings: ["NAME", "ENVIRONMENT", "STATE", "DETAIL"], rows: accounts).print(
      on: call.console, ifEmpty: "There are no accounts.")
    let notes = [
      call.otherConfiguration(in: status),
      status.configurationError.map { "The configuration was not reloaded: \($0)" },
    ]
    for note in notes.compactMap(\.self) { call.console.print(note) }
  }

  private static func text(for end: Mute.End) -> String {
    if case .at(let time) = end { "muted until \(time.local())" } else { "muted" }
  }

  private static func remarks(on account: AgentStatus.Account) -> String {
    let remarks = [
      account.lastPush.map { "last push \($0.local("%F %T"))" } ?? "no push yet",
      account.lastCheck.map { "last check \($0.local("%F %T"))" }, account.detail.nonEmpty,
    ]
    return remarks.compactMap(\.self).joined(separator: "; ")
  }

  private static func remarks(on subscription: SubscriptionStatus, withBar: Bool) -> String {
    let failures = subscription.onChange?.failures ?? 0
    let parked = subscription.onChange?.parked ?? 0
    let remarks = [
      subscription.progress.map { ProgressBar.text(for: $0, withBar: withBar) },
      subscription.unread > 0 ? "\(subscription.unread) unread" : nil,
      subscription.mutedUntil.map(text(for:)),
      failures > 0 ? "on-change has failed \(failures) of 10 tries" : nil,
      parked > 0 ? "\(parked) parked. Run: ckbell retry" : nil, subscription.detail.nonEmpty,
    ]
    return remarks.compactMap(\.self).joined(separator: "; ")
  }
}
