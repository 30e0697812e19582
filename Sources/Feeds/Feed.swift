import CloudKitModel
import Configuration
import Credentials
import Inbox
import Platform

/// One account's source of changes. It puts them into the inbox, and fetches a record on demand.
@MainLoop
package protocol Feed: AnyObject, Sendable {
  /// Runs until its task is cancelled. No error ends it.
  func run() async
  /// Gives up its connections and catches up at once, as after a resume.
  func reconnect()

  /// Keeps the connections that the change left whole, and tries at once what had failed.
  func networkChanged()
  /// The record as it is now; `nil` when it is gone.
  func fetch(_ address: RecordAddress, lastCopy: Record?) async throws -> Record?
  func download(_ asset: Asset, to path: String) async throws
}

/// What an account is doing.
package struct AccountStatus: Sendable, Equatable {
  package enum State: String, Sendable, JSONRepresentable {
    case starting, connected, polling, offline, blocked
    case signedOut = "signed-out"
  }

  package let state: State
  package let detail: String

  package init(_ state: State, _ detail: String = "") {
    self.state = state
    self.detail = detail
  }
}

package enum FeedEvent {
  case status(AccountStatus)
  /// Missed changes are coming in. Announcing them waits for ``caughtUp``, to see them all.
  case catchingUp
  case caughtUp
  case storeFailed(DatabaseError)
}

/// What a feed works with.
@MainLoop
package struct FeedContext {
  package let account: AccountSettings
  package let subscriptions: [SubscriptionSettings]
  let inbox: Inbox
  let secrets: SecretStore?
  let clock: any Timekeeper
  let makeTransport: @MainLoop () throws -> any HTTPTransport
  let report: @MainLoop (FeedEvent) -> Void

  package init(
    account: AccountSettings, subscriptions: [SubscriptionSettings], inbox: Inbox,
    secrets: SecretStore?,
    clock: any Timekeeper, makeTransport: @escaping @MainLoop () throws -> any HTTPTransport,
    report: @escaping @MainLoop (FeedEvent) -> Void
  ) {
    self.account = account
    self.subscriptions = subscriptions
    self.inbox = inbox
    self.secrets = secrets
    self.clock = clock
    self.makeTransport = makeTransport
    self.report = report
  }

  /// The feed for the account's type.
  package func makeFeed() throws -> any Feed {
    switch account.service {
    case .cloudKit(let settings): try CloudKitFeed(self, settings: settings, user: secrets)
    case .ntfy: try NtfyFeed(self)
    }
  }

  /// Reports a failure that any feed can have, and says when to try again.
  func reportOutage(_ error: any Error) -> Retry {
    if error is KeyringUnavailable {
      report(.status(AccountStatus(.starting, "waiting: \(error)")))
      return .after(.seconds(3))
    }
    if let error = error as? DatabaseError {
      report(.storeFailed(error))
      report(
        .status(AccountStatus(.offline, "cannot store changes, which wait on the server: \(error)"))
      )
    } else {
      report(.status(AccountStatus(.offline, "\(error)")))
    }
    return .backingOff
  }

  /// Runs `body` with announcements held back if the changes that it finds were missed.
  func catchingUp<Value>(if isMissed: Bool, _ body: @MainLoop () async throws -> Value)
    async rethrows -> Value
  {
    if isMissed { report(.catchingUp) }
    defer { if isMissed { report(.caughtUp) } }
    return try await body()
  }

  var proxyNote: String? {
    account.proxy.resolved(for: account.server).summary.map { "through the proxy \($0)" }
  }
}
