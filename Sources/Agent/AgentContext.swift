import CloudKitModel
import Configuration
import Desktop
import Feeds
import Inbox
import Platform

/// What the parts of a running agent share.
@MainLoop
final class AgentContext {
  let locations: Locations
  let flags: Behaviour
  let clock: any Timekeeper
  let inbox: Inbox
  let cache: RecordCache
  let notices = Notices()
  /// By name.
  var accounts: [String: RunningAccount] = [:]
  /// The bus names of the clients that make the agent foreground.
  var attached: [String: Registration] = [:]
  /// Called with each failure of the store.
  var onStoreFailure: (DatabaseError) -> Void = { _ in }

  var settings: Settings {
    didSet { subscriptions = Self.index(settings) }
  }
  private var subscriptions: [String: SubscriptionSettings]

  init(
    locations: Locations, settings: Settings, flags: Behaviour, inbox: Inbox, clock: any Timekeeper
  ) {
    self.locations = locations
    self.settings = settings
    self.flags = flags
    self.inbox = inbox
    self.clock = clock
    cache = RecordCache(locations: locations)
    subscriptions = Self.index(settings)
  }

  var appState: AppState { attached.isEmpty ? .background : .foreground }

  func subscription(named name: String) -> SubscriptionSettings? { subscriptions[name] }

  /// With no item, the rules for a summary.
  func rules(for item: Item?) -> Rules {
    let subscription = item.flatMap { $0.isConfigured ? subscriptions[$0.subscription] : nil }
    return Rules(flags: flags, subscription: subscription, agent: settings.agent)
  }

  func feed(for item: Item) throws -> any Feed {
    guard let feed = accounts[item.account]?.feed else {
      throw PlatformError("the account \(item.account) is not running")
    }
    return feed
  }

  func download(for item: Item) -> RecordCache.Download {
    { [self] asset, path in try await feed(for: item).download(asset, to: path) }
  }

  /// Logs what nobody is waiting to hear, and passes a failure of the store on.
  func report(_ error: any Error, while activity: String) {
    if error is CancellationError { return }
    if let error = error as? DatabaseError { return onStoreFailure(error) }
    Log.warning("\(activity): \(error)")
  }

  /// Repeats a write until the store takes it, so that what has happened is not done again.
  func persist(_ write: () throws -> Void) async throws {
    var backoff = Backoff(cap: .seconds(10))
    while true {
      do { return try write() } catch let error as DatabaseError where !error.isDamage {
        onStoreFailure(error)
      }
      await clock.sleep(for: backoff.next(on: clock))
      try Task.checkCancellation()
    }
  }

  private static func index(_ settings: Settings) -> [String: SubscriptionSettings] {
    Dictionary(settings.subscriptions.map { ($0.name, $0) }) { first, _ in first }
  }
}
