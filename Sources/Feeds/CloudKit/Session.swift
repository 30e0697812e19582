import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform
import Rendering

/// A feed's parts for as long as one user is signed in. It makes them, and none of them knows of it.
@MainLoop
final class Session {
  let profile: Profile
  let isUser: Bool
  let channel: PushChannel
  let subscriptions: FollowedSubscriptions
  let absence: Absence
  let silence: SilenceMeter
  let keeper: SubscriptionKeeper
  let readers: Readers
  let resolver: PushResolver
  let review: WriteReview
  let recordLoader: RecordLoader

  private let context: FeedContext
  /// Why there are no translations.
  private let stringsProblem: String?
  private var listener: Task<Void, Never>?

  /// - Parameter checkAccount: Throws if the account as a whole is out of service.
  init(
    context: FeedContext, container: Container, profile: Profile, isUser: Bool,
    channel: PushChannel,
    checkAccount: @escaping @MainLoop () async throws -> Void
  ) {
    self.context = context
    self.profile = profile
    self.isUser = isUser
    self.channel = channel
    var strings = AppStrings()
    do {
      if let path = context.account.cloudKit?.strings { strings = try AppStrings(contentsOf: path) }
      stringsProblem = nil
    } catch {
      stringsProblem = "alerts are not translated: strings: \(error)"
    }
    let ledger = context.ledger
    let clock = context.clock
    subscriptions = FollowedSubscriptions(ledger: ledger, profile: profile, clock: clock)
    absence = Absence(clock: clock)
    silence = SilenceMeter(channel: channel)
    let failures = ReadFailures(
      account: context.account, isUser: isUser, clock: clock, checkAccount: checkAccount)
    let references = CaptionReferences(
      subscriptions: subscriptions, container: container, ledger: ledger, profile: profile,
      clock: clock)
    let writer = LedgerWriter(
      ledger: ledger, profile: profile, subscriptions: subscriptions, references: references,
      absence: absence, silence: silence, strings: strings)
    let tools = ReaderTools(
      container: container, subscriptions: subscriptions, writer: writer, failures: failures,
      silence: silence)
    keeper = SubscriptionKeeper(
      subscriptions: subscriptions, container: container, ledger: ledger, profile: profile,
      failures: failures)
    recordLoader = RecordLoader(
      container: container, subscriptions: subscriptions, writer: writer, failures: failures)
    readers = Readers(tools: tools, keeper: keeper, recordLoader: recordLoader)
    resolver = PushResolver(
      container: container, subscriptions: subscriptions, writer: writer, failures: failures,
      alerts: PushedAlerts(context: context, subscriptions: subscriptions, writer: writer))
    review = WriteReview(
      container: container, subscriptions: subscriptions, writer: writer, failures: failures
    ) { context.report(.wroteLate($0)) }
  }

  /// Whether the server has the subscriptions, and no first scan or backlog is under way.
  var hasSettled: Bool {
    !keeper.isOutdated && channel.state != .starting
      && subscriptions.all.allSatisfy { $0.work == nil }
  }

  var report: SessionReport {
    SessionReport(
      subscriptions: subscriptions.all, channel: channel, silence: silence, isUser: isUser,
      context: context, stringsProblem: stringsProblem)
  }

  /// Starts the push channel, and returns once it has a token or knows that it gets none.
  func listen() async {
    if listener == nil { listener = spawn { [channel] in await channel.run() } }
    await channel.waitUntilStarted()
  }

  func end() {
    listener?.cancel()
    resolver.stop()
  }

  func keep(only wanted: [SubscriptionSettings]) {
    subscriptions.keep(only: wanted)
    readers.regroup()
  }

  /// Follows exactly `wanted`, and returns those that were not followed before.
  func load(_ wanted: [SubscriptionSettings], at time: ServerTime) throws -> [FollowedSubscription]
  {
    defer { readers.regroup() }
    return try subscriptions.load(wanted, at: time)
  }

  func reconcile() async throws {
    try await keeper.reconcile()
    readers.regroup()
  }
}
