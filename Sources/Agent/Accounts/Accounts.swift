import CloudKitModel
import Configuration
import Credentials
import Desktop
import Feeds
import Inbox
import Platform

/// Keeps the running accounts in step with the configuration, restarting only what has changed.
@MainLoop
final class Accounts: FeedDirectory {
  private let onEvent: (RunningAccount, FeedEvent) -> Void
  /// In the order of the file.
  private(set) var all: [RunningAccount] = []

  private let owners: Owners
  private let failures: FailureLog
  private let clock: any Timekeeper
  private var settings: Settings?
  private var isFollowing = false
  /// By name: accounts that have left the file, whose subscriptions are being deleted on the server.
  private var retirements: [String: Task<Void, Never>] = [:]

  init(
    owners: Owners, failures: FailureLog, clock: any Timekeeper,
    onEvent: @escaping (RunningAccount, FeedEvent) -> Void
  ) {
    self.onEvent = onEvent
    self.owners = owners
    self.failures = failures
    self.clock = clock
  }

  private var profiles: Profiles { owners.inbox.profiles }

  subscript(name: String) -> RunningAccount? { all.first { $0.settings.name == name } }

  func feed(for item: any Subject) throws -> any Feed {
    guard let feed = self[item.account]?.feed else {
      throw AgentFault.accountNotRunning(item.account)
    }
    return feed
  }

  func canReachServer(of item: Item) -> Bool {
    ![.starting, .offline, .signedOut].contains(self[item.account]?.status.state)
  }

  /// Each catches up at its own pace, and one that fails stops no other.
  func refresh(_ name: String?) async throws {
    let tasks = all.filter { name == nil || $0.settings.name == name }.map { account in
      (account.settings.name, spawn { await Result(awaiting: account.refresh) })
    }
    var reasons: [String] = []
    for (name, task) in tasks {
      if case .failure(let error) = await task.valueForwardingCancellation {
        reasons.append("\(name) has not caught up: \(error)")
      }
    }
    if !reasons.isEmpty { throw RefreshFailure(reasons: reasons) }
  }

  /// Until this is called, the accounts only fetch what a click asks for.
  func startFollowing() {
    isFollowing = true
    all.forEach(start)
  }

  func stop() {
    isFollowing = false
    for account in all { account.stop() }
    for task in retirements.values { task.cancel() }
  }

  func apply(_ settings: Settings) {
    let keepsSecrets = self.settings?.agent.secrets == settings.agent.secrets
    self.settings = settings
    let old = all
    all = settings.accounts.map { wanted in
      let subscriptions = settings.subscriptions(of: wanted)
      let running = old.first {
        $0.settings.name == wanted.name && $0.settings.identity == wanted.identity
      }
      if let running, keepsSecrets, running.settings == wanted {
        running.update(subscriptions: subscriptions, force: false)
        return running
      }
      retirements.removeValue(forKey: wanted.name)?.cancel()
      let secrets =
        (keepsSecrets ? running?.secrets : nil)
        ?? SecretStore(
          account: wanted, storage: settings.agent.secrets, locations: owners.locations)
      // An account with the same server that has just left the file is this one, renamed.
      let predecessor =
        running
        ?? old.first { $0.settings.identity == wanted.identity && isDropped($0, from: settings) }
      let wasServing = predecessor?.isServing ?? false
      return RunningAccount(
        wanted, subscriptions: subscriptions, secrets: secrets, ledger: owners.inbox.ledger,
        clock: clock,
        wasAway: !wasServing, onEvent: onEvent)
    }
    let ended = old.filter { account in !all.contains { $0 === account } }
    for account in ended { account.stop() }
    failures.attempt("hiding the accounts that have left") {
      try profiles.retain(settings.accounts)
    }
    guard isFollowing else { return }
    all.forEach(start)
    // If the store cannot tell a renamed account from one that has left, nothing is deleted.
    failures.attempt("retiring the accounts that have left") {
      let renamed = try all.compactMap {
        try profiles.formerName(of: $0.settings, with: $0.subscriptions)
      }
      for account in ended
      where isDropped(account, from: settings) && !renamed.contains(account.settings.name) {
        retire(account)
      }
    }
  }

  /// Waits a moment for the subscriptions of an account that has left to be deleted on the server.
  func finishRetiring(_ name: String) async {
    guard let task = retirements.removeValue(forKey: name) else { return }
    // The retirement reports its own failure.
    _ = try? await clock.withDeadline(.seconds(5)) { await task.valueForwardingCancellation }
  }

  private func isDropped(_ account: RunningAccount, from settings: Settings) -> Bool {
    !settings.accounts.contains {
      $0.name == account.settings.name && $0.identity == account.settings.identity
    }
  }

  private func start(_ account: RunningAccount) {
    account.start { [self] in
      guard let settings,
        let formerName = try profiles.formerName(of: account.settings, with: account.subscriptions)
      else { return }
      retirements.removeValue(forKey: formerName)?.cancel()
      try await owners.followRename(of: account.settings, in: settings, secrets: account.secrets)
    }
  }

  private func retire(_ account: RunningAccount) {
    let name = account.settings.name
    failures.attempt("removing the files of \(name)") {
      try owners.cache.erase(profiles: profiles.ids(of: name))
    }
    retirements[name] = spawn { [failures, clock] in
      var backoff = Backoff(first: .seconds(10), cap: .seconds(900))
      for _ in 0..<10 where !Task.isCancelled {
        do {
          try await account.feed?.retire()
          return
        } catch {
          failures.report(
            error,
            while:
              "\(name) has left the configuration, and its subscriptions are still on the server")
        }
        await clock.sleep(for: backoff.next(on: clock))
      }
    }
  }
}

/// Leads from an item to the feed that it came through.
@MainLoop
protocol FeedDirectory: Sendable {
  func feed(for item: any Subject) throws -> any Feed
  func canReachServer(of item: Item) -> Bool
}
