import Agent
import AgentAPI
import CloudKitModel
import Inbox
import Platform
import Vocabulary

extension Command {
  static let status = Command(
    "status", "", "Show what each account is doing",
    options: [
      Option("details", "Also say how each subscription finds its changes, and when it last did"),
      .json,
    ]
  ) {
    call in
    let status = try await call.requireAgent().status()
    guard !call.has("json") else { return call.console.print(json: status) }
    let accounts = status.accounts.flatMap { account in
      [
        [
          account.name, account.environment?.rawValue ?? "", account.state.rawValue,
          remarks(on: account, inDetail: call.has("details")),
        ]
      ]
        + account.subscriptions.map {
          [
            "  " + $0.name, "", $0.state.rawValue,
            remarks(
              on: $0, of: account, withBar: call.console.showsOutput, inDetail: call.has("details")),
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

  /// A detail without the clauses that only say how changes are found.
  private static func problems(in detail: String) -> String? {
    detail.split(separator: "; ").filter { !CatchUpRoute.isRoutine(clause: $0) }.joined(
      separator: "; "
    ).nonEmpty
  }

  private static func text(for end: Mute.End) -> String {
    if case .at(let time) = end { "muted until \(time.local())" } else { "muted" }
  }

  /// One that is connected needs no word on its routes, unless it has none.
  private static func isWell(_ subscription: SubscriptionStatus) -> Bool {
    subscription.state == .connected && subscription.route != .pushAlone
  }

  private static func remarks(on account: AgentStatus.Account, inDetail: Bool) -> String {
    let remarks = [
      account.lastPush.map { "last push \($0.local("%F %T"))" } ?? "no push yet",
      inDetail ? account.lastCheck.map { "last check \($0.local("%F %T"))" } : nil,
      inDetail || account.state != .connected
        ? account.detail.nonEmpty : problems(in: account.detail),
    ]
    return remarks.compactMap(\.self).joined(separator: "; ")
  }

  private static func remarks(
    on subscription: SubscriptionStatus, of account: AgentStatus.Account, withBar: Bool,
    inDetail: Bool
  )
    -> String
  {
    let detail = subscription.detail == account.detail ? "" : subscription.detail
    let failures = subscription.onChange?.failures ?? 0
    let parked = subscription.onChange?.parked ?? 0
    let remarks = [
      subscription.progress.map { ProgressBar.text(for: $0, withBar: withBar) },
      subscription.unread > 0 ? "\(subscription.unread) unread" : nil,
      subscription.mutedUntil.map(text(for:)),
      failures > 0 ? "on-change has failed \(failures) of 10 tries" : nil,
      parked > 0 ? "\(parked) parked. Run: ckbell retry" : nil,
      inDetail || !isWell(subscription)
        ? detail.nonEmpty : problems(in: detail),
    ]
    return remarks.compactMap(\.self).joined(separator: "; ")
  }
}
