import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform
import Rendering

/// A feed's state for as long as one user is signed in: the subscriptions, and what reads for them.
@MainLoop
final class Session {
  /// The counts at the start of a catch-up that no push asked for. If it finds changes while a poll
  /// is held, their pushes were not delivered.
  struct Round {
    fileprivate let pushes: Int
    fileprivate let items: Int
  }

  /// The server's time, which it tells to the second only.
  struct ServerTime {
    let second: Timestamp
    /// The local time if that is within the server's second, and otherwise that second's end.
    let estimate: Timestamp

    @MainLoop
    init(of container: Container, clock: any Timekeeper) {
      second = container.serverTime ?? clock.now
      let end = second + .seconds(1)
      estimate = (second..<end).contains(clock.now) ? clock.now : end
    }
  }

  let context: FeedContext
  let container: Container
  let strings: AppStrings
  /// Why there are no translations.
  let stringsProblem: String?
  let profile: Profile
  let channel: PushChannel
  let isUser: Bool
  private(set) lazy var resolver = PushResolver(session: self)
  private(set) lazy var pushedAlerts = PushedAlerts(session: self)
  private(set) lazy var references = CaptionReferences(session: self)
  private(set) lazy var review = WriteReview(session: self)
  private(set) lazy var recordLoader = RecordLoader(session: self)
  private(set) var subscriptions: [FollowedSubscription] = []
  /// The subscriptions that each of the server's serves, by its id.
  private var served: [String: [FollowedSubscription]] = [:]
  private(set) var readers: [any Reader] = []
  private(set) var silence = SilenceMeter()
  /// Something has changed that the server's subscriptions depend on.
  private(set) var needsReconciling = false
  /// When to offer the server a subscription again that it was too busy to take.
  private(set) var reconcileAgainAt: Duration?
  /// No change whose push is queued at the courier now is older than this, as far as is known.
  var runBegan = Timestamp(milliseconds: 0)

  private let checkAccount: @MainLoop () async throws -> Void
  private var typeReaders: [[String]: TypeReader] = [:]
  private var zoneReaders: [ZoneReader] = []
  private var cameBack: (time: ServerTime, uptime: Duration)?
  private var pushableItems = 0
  private lazy var reconcileBackoff = Backoff(
    first: .seconds(10), cap: context.account.checkInterval)
  private var listener: Task<Void, Never>?

  var ledger: Ledger { context.ledger }
  var clock: any Timekeeper { context.clock }

  /// Whether the server has the subscriptions, and no first scan or backlog is under way.
  var hasSettled: Bool {
    !needsReconciling && channel.state != .starting && subscriptions.allSatisfy { $0.work == nil }
  }

  var isReconcilingDue: Bool { needsReconciling || isDue(reconcileAgainAt) }

  private func isDue(_ time: Duration?) -> Bool {
    guard let time else { return false }
    return time <= clock.uptime
  }

  /// - Parameter checkAccount: Throws if the account as a whole is out of service.
  init(
    context: FeedContext, container: Container, profile: Profile, isUser: Bool,
    courier: any HTTPTransport, checkAccount: @escaping @MainLoop () async throws -> Void
  ) {
    (self.context, self.container, self.profile) = (context, container, profile)
    (self.isUser, self.checkAccount) = (isUser, checkAccount)
    channel = PushChannel(
      context: context, container: container, profile: profile, transport: courier)
    do {
      strings =
        try context.account.cloudKit?.strings.map { try AppStrings(contentsOf: $0) } ?? AppStrings()
      stringsProblem = nil
    } catch {
      (strings, stringsProblem) = (AppStrings(), "alerts are not translated: strings: \(error)")
    }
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

  // MARK: Subscriptions

  /// Takes up the edits that need no new baseline, and stops following what is no longer wanted.
  func keep(only wanted: [SubscriptionSettings]) {
    let byName = Dictionary(wanted.map { ($0.name, $0) }) { first, _ in first }
    subscriptions.removeAll { byName[$0.settings.name]?.source != $0.source }
    for subscription in subscriptions {
      if let settings = byName[subscription.settings.name] {
        subscription.watch.settings = settings
      }
    }
    regroup()
  }

  /// Follows exactly `wanted`, and returns those that were not followed before.
  func load(_ wanted: [SubscriptionSettings], at time: ServerTime) throws -> [FollowedSubscription]
  {
    let known = Dictionary(subscriptions.map { ($0.id, $0) }) { first, _ in first }
    subscriptions = try commit { recorder in
      try recorder.transaction.retainWatches(for: wanted, of: profile)
      return try wanted.map { settings in
        if let watch = try ledger.watch(for: settings, of: profile) {
          known[watch.id]?.watch = watch
          return known[watch.id] ?? FollowedSubscription(watch)
        }
        let subscription = FollowedSubscription(
          try recorder.transaction.startWatch(for: settings, of: profile, at: time.estimate))
        subscription.work = .firstScan
        if settings.source.readsDefaultZone {
          subscription.startsAt = clock.uptime + (time.estimate - time.second)
        }
        return subscription
      }
    }
    regroup()
    return subscriptions.filter { known[$0.id] == nil }
  }

  /// A baseline moves on as the ledger forgets.
  func refreshWatches() throws {
    for subscription in subscriptions {
      if let watch = try ledger.watch(for: subscription.settings, of: profile),
        watch.id == subscription.id
      {
        subscription.watch = watch
      }
    }
  }

  func reconcile() async throws {
    let current = subscriptions
    var coreDataTypes = CoreDataTypes()
    for subscription in current where subscription.source.kind == .query {
      if let observed = try ledger.observedType(of: subscription.watch) {
        subscription.realType = observed
        continue
      }
      do {
        subscription.realType = try await coreDataTypes.name(
          for: subscription.source, in: container)
      } catch {
        try await confine(error)
      }
    }
    let reconciler = Reconciler(
      container: container, ledger: ledger, profile: profile, isUser: isUser, confine: confine)
    let serverStates = try await reconciler.reconcile(
      current.map { ($0.source.database, $0.settings.subscription(realType: $0.realType)) })
    for (subscription, serverState) in zip(current, serverStates) {
      subscription.serverState = serverState
    }
    needsReconciling = false
    if serverStates.contains(where: \.mayPass) {
      reconcileAgainAt = clock.uptime + reconcileBackoff.next(on: clock)
    } else {
      reconcileAgainAt = nil
      reconcileBackoff.reset()
    }
    regroup()
  }

  func subscriptions(covering address: RecordAddress) -> [FollowedSubscription] {
    subscriptions.filter { $0.source.covers(address.zone, in: address.database) }
  }

  /// The subscriptions for which the server sent this push.
  func owners(of push: PushNotification) -> [FollowedSubscription] {
    (push.subscriptionID.flatMap { served[$0] } ?? []).filter(push.mayConcern)
  }

  /// Drops what the readers were in the middle of.
  func forgetReaders() {
    zoneReaders = []
    for reader in typeReaders.values { reader.forgetScans() }
    regroup()
  }

  private func regroup() {
    served = Dictionary(grouping: subscriptions) {
      $0.serverState?.subscription?.id ?? $0.settings.serverID
    }
    let types = subscriptions.filter(\.source.readsDefaultZone).grouped {
      [$0.source.database.rawValue, $0.typeInDefaultZone]
    }
    let ordered = types.map { key, members in
      let reader = typeReaders[key] ?? TypeReader(session: self, type: key[1])
      reader.members = members
      return (key, reader)
    }
    typeReaders = Dictionary(uniqueKeysWithValues: ordered)
    if zoneReaders.isEmpty {
      zoneReaders = [.private, .shared].map { ZoneReader(session: self, scope: $0) }
    }
    readers = zoneReaders + ordered.map(\.1)
    readers.append(recordLoader)
  }

  // MARK: Catching up

  func request(_ occasion: Occasion, for wanted: [FollowedSubscription]) {
    guard !wanted.isEmpty else { return }
    for reader in readers { reader.request(occasion, for: wanted) }
  }

  /// Gives the next reader that has something to do its turn. Returns whether there was one.
  func readPageIfDue() async throws -> Bool {
    guard let index = readers.firstIndex(where: { isDue($0.dueAt) }) else { return false }
    let reader = readers.remove(at: index)
    readers.append(reader)
    try await reader.step()
    return true
  }

  /// Notes the first scans and the backlogs that have come to an end.
  func endFinishedWork() throws {
    for subscription in subscriptions where subscription.work != nil {
      guard subscription.startsAt <= clock.uptime,
        !readers.contains(where: { $0.isReading(for: subscription) })
      else { continue }
      // A first scan tells which names a Core Data container uses.
      if subscription.work == .firstScan, subscription.source.kind == .query,
        let type = try ledger.observedType(of: subscription.watch),
        subscription.settings.subscription(realType: type)
          != subscription.settings.subscription(realType: subscription.realType)
      {
        needsReconciling = true
      }
      (subscription.work, subscription.recordsRead) = (nil, 0)
    }
  }

  /// What changed before `time` was missed.
  func noteReturn(at time: ServerTime) {
    cameBack = (time, clock.uptime)
    for subscription in subscriptions where subscription.work == nil {
      (subscription.work, subscription.recordsRead) = (.backlog, 0)
    }
  }

  /// A missed change can also turn up after the backlog, through a late index or a queued push.
  func wasMissed(_ time: Timestamp?, by subscription: FollowedSubscription) -> Bool {
    guard let cameBack else { return false }
    if subscription.work == .backlog { return time.map { $0 <= cameBack.time.estimate } ?? true }
    guard let time, clock.uptime - cameBack.uptime < .seconds(600) else { return false }
    return time < cameBack.time.second && time >= subscription.watch.baseline
  }

  // MARK: Failures

  /// Returns if `error` concerns only what was asked for, and throws if it concerns the account.
  func confine(_ error: any Error) async throws {
    try Task.checkCancellation()
    if error is DatabaseError { throw error }
    if let error = error as? CloudKitError {
      if error.isRefusal { return }
      // With nobody signed in, a call for a sign-in only says that the world may not read this.
      if error.code == .authenticationRequired, !isUser { return }
      if !error.isTransient || error.retryAfter != nil { throw error }
    }
    try await checkAccount()
  }

  func note(_ error: any Error, in zone: ZoneID?, for failed: [FollowedSubscription]) {
    // Requests take turns, so one that hangs is tried again less often.
    let cap = error is DeadlineError ? context.account.checkInterval : context.account.pollInterval
    for subscription in failed {
      subscription.readFailures[zone] = .failed(zone, error)
      subscription.planRetry(upTo: cap, on: clock)
    }
  }

  func noteZoneExists(_ zone: ZoneID, for subscription: FollowedSubscription) {
    // The subscription was refused for want of this zone.
    if case .missingZone = subscription.readFailures[zone],
      subscription.serverState?.subscription == nil
    {
      needsReconciling = true
    }
    subscription.clearReadFailure(in: zone)
  }

  // MARK: A silent courier

  func notePush() { silence.notePush() }

  func noteItem(for subscription: FollowedSubscription) {
    if subscription.serverState?.subscription != nil { pushableItems += 1 }
  }

  func beginRound(_ occasion: Occasion) -> Round? {
    guard !occasion.isPrompted, occasion < .start, channel.state == .listening else { return nil }
    return Round(pushes: silence.pushCount, items: pushableItems)
  }

  func end(_ round: Round?, by reader: String) {
    guard let round, channel.state == .listening else { return }
    let wasSilent = silence.isSilent
    silence.noteCatchUp(
      by: reader, foundChanges: pushableItems > round.items, pushesAtStart: round.pushes)
    if silence.isSilent, !wasSilent { channel.renewToken() }
  }
}
