import CloudKitClient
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
  /// Gives up its connections and catches up at once. What it finds was missed if it `wasAway`.
  func reconnect(wasAway: Bool)

  /// Catches up by every route, and returns once that is done.
  func refresh() async throws

  /// Follows these from now on. A subscription that watches what it did goes on undisturbed.
  func update(subscriptions: [SubscriptionSettings])

  /// Throws unless ``retire()`` would be let in.
  func checkAccess() async throws

  /// Deletes what this computer saved on the server, once ``run()`` has ended.
  func retire() async throws

  /// Keeps the connections that the change left whole, and tries at once what had failed.
  func networkChanged()
  /// A subject's own record as it is now, which the feed then judges like any sighting.
  func fetch(_ address: RecordAddress, lastCopy: Record?) async -> RecordAnswer

  /// An answer for each address.
  func lookUp(_ addresses: [RecordAddress]) async -> [RecordAddress: RecordAnswer]

  /// A page of the matching records, without their fields, in the zone of the one at `address`.
  func list(_ query: RecordQuery, beside address: RecordAddress, continuation: String?) async throws
    -> QueryPage

  /// Compares one subscription's list of records with the server, and returns once that is done.
  func catchUp(list subscription: String) async throws

  /// The messages of a topic that the server still has, as they are now.
  func messages(in topic: String) async throws -> [Record]

  /// Starts to load the lists of records that have been asked for.
  func loadRecords() throws

  /// The record to write, once its files have been uploaded.
  func storingFiles(of edit: RecordEdit.Prepared, at address: RecordAddress) async throws -> Record

  /// Writes as this device, so that the change makes no item here. It throws only if nothing was sent.
  func write(_ write: Write) async throws -> WriteResult

  /// - Parameter progress: Is told how many bytes have come.
  func download(_ asset: Asset, to path: String, progress: @escaping (Int) -> Void) async throws
}

package enum FeedEvent {
  case status(AccountStatus)
  case storeFailed(DatabaseError)
  /// The server has sent something unasked.
  case pushed
  /// Every subscription has been compared with the server.
  case checked
  /// The server no longer has some of what was sent.
  case lostChanges(String)
  /// A write whose outcome was not known has been found on the server.
  case wroteLate(Write)
}

/// What a feed works with.
@MainLoop
package struct FeedContext {
  package let account: AccountSettings
  package internal(set) var subscriptions: [SubscriptionSettings]
  /// Whether the account was out of service until now, as opposed to being restarted by an edit.
  package var wasAway: Bool = true
  let ledger: Ledger
  let secrets: SecretStore?
  let clock: any Timekeeper
  let makeTransport: @MainLoop () throws -> any HTTPTransport
  let report: @MainLoop (FeedEvent) -> Void

  package init(
    account: AccountSettings, subscriptions: [SubscriptionSettings], ledger: Ledger,
    secrets: SecretStore?,
    clock: any Timekeeper, makeTransport: @escaping @MainLoop () throws -> any HTTPTransport,
    report: @escaping @MainLoop (FeedEvent) -> Void
  ) {
    self.account = account
    self.subscriptions = subscriptions
    self.ledger = ledger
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
      report(.status(AccountStatus(.starting, "waiting: \(error)", cause: .keyring)))
      return .after(.seconds(3))
    }
    if let error = error as? DatabaseError {
      report(.storeFailed(error))
      report(
        .status(AccountStatus(.offline, "cannot store changes, which wait on the server: \(error)"))
      )
    } else if let error = error as? CloudKitError, error.isTransient {
      report(.status(AccountStatus(.offline, "\(error.inFull). \(CloudKitError.busyAdvice)")))
    } else {
      report(.status(AccountStatus(.offline, "\(error)")))
    }
    return .backingOff
  }

  var proxyNote: String? {
    account.proxy.resolved(for: account.server).summary.map { "through the proxy \($0)" }
  }
}

/// Why a refresh could not catch up.
package struct RefreshFailure: Error, CustomStringConvertible {
  let reasons: [String]

  package init(reasons: [String]) { self.reasons = reasons }

  package var description: String { reasons.joined(separator: "; ") }
}
