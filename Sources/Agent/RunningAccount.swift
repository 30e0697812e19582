import Configuration
import Credentials
import Desktop
import Feeds
import Inbox
import Platform

/// One account's feed, and what it last said of itself. Each runs alone, so one that fails never
/// holds up another.
@MainLoop
final class RunningAccount {
  let settings: AccountSettings
  let subscriptions: [SubscriptionSettings]
  let secrets: SecretStore
  private(set) var feed: (any Feed)?
  private(set) var status = AccountStatus(.starting)
  /// Whether missed changes are still coming in.
  private(set) var isCatchingUp = false
  private unowned let context: AgentContext
  private let onCaughtUp: () -> Void
  private var task: Task<Void, Never>?
  private var isStopped = false

  init(_ settings: AccountSettings, in context: AgentContext, onCaughtUp: @escaping () -> Void) {
    self.settings = settings
    self.context = context
    self.onCaughtUp = onCaughtUp
    subscriptions = context.settings.subscriptions(of: settings)
    secrets = SecretStore(
      account: settings, storage: context.settings.agent.secrets, locations: context.locations)
    let feedContext = FeedContext(
      account: settings, subscriptions: subscriptions, inbox: context.inbox,
      secrets: secrets,
      clock: context.clock, makeTransport: { try settings.makeTransport() },
      report: { [weak self] in self?.handle($0) })
    do {
      feed = try feedContext.makeFeed()
    } catch {
      if let error = error as? DatabaseError { context.onStoreFailure(error) }
      update(AccountStatus(.blocked, "\(error)"))
    }
  }

  func start() {
    guard task == nil, let feed else { return }
    // Until the feed has had its say, what an earlier run left waiting may be part of a backlog.
    isCatchingUp = true
    secrets.savesInBackground = true
    task = spawn { await feed.run() }
  }

  func stop() {
    isStopped = true
    task?.cancel()
  }

  private func handle(_ event: FeedEvent) {
    guard !isStopped else { return }
    switch event {
    case .status(let new): update(new)
    case .catchingUp: isCatchingUp = true
    case .caughtUp: release()
    case .storeFailed(let error): context.onStoreFailure(error)
    }
  }

  private func release() {
    isCatchingUp = false
    onCaughtUp()
  }

  private func update(_ new: AccountStatus) {
    if isCatchingUp { release() }
    let old = status
    status = new
    let key = "account " + settings.name
    if new.state != old.state || new.state != .connected && new.detail != old.detail {
      Log.info(
        "\(settings.name): \(new.state.rawValue)\(new.detail.isEmpty ? "" : ": " + new.detail)")
    }
    switch new.state {
    case .signedOut where settings.cloudKit != nil:
      let command = [
        Host.executable, "login", "--config", context.locations.configuration, "--", settings.name,
      ]
      context.notices.raise(
        key, "Sign in to \(settings.name)", "Changes wait on the server until you do.",
        button: ("Sign in", command))
    case .signedOut, .blocked:
      context.notices.raise(key, "\(settings.name) needs attention", new.detail)
    case .connected, .polling: context.notices.clear(key)
    case .offline, .starting: break
    }
  }
}
