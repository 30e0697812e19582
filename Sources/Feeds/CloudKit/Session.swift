import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

/// A feed's state for as long as one user is signed in: the watches, and how each gets its changes.
@MainLoop
final class Session {
  let context: FeedContext
  let container: Container
  let strings: AppStrings
  let profile: Profile
  let channel: PushChannel
  private(set) var watches: [Watch] = []
  /// By watch.
  private(set) var enrolments: [Int64: Enrolment] = [:]
  /// The watches that each of the server's subscriptions serves.
  private(set) var routes: [String: [Watch]] = [:]
  /// Why a watch's last catch-up fell short.
  var obstacles: [Int64: Obstacle] = [:]
  /// Pushes that have not been resolved yet.
  var hints: [Hint] = []
  /// The server's names for record types, where Core Data makes them differ.
  var realTypes: [Int64: String] = [:]
  /// How often in a row a zone has been "try again later".
  var stalls: [ZoneID: Int] = [:]
  /// The watches whose zone has appeared since they were last reconciled.
  var foundZones: Set<Int64> = []
  private let isUser: Bool
  private var hasHadPush = false
  private var listener: Task<Void, Never>?

  var inbox: Inbox { context.inbox }

  init(
    context: FeedContext, container: Container, strings: AppStrings, profile: Profile, isUser: Bool,
    courier: any HTTPTransport,
    onEvent: @escaping @MainLoop (PushChannel.Event) -> Void
  ) {
    self.context = context
    self.container = container
    self.strings = strings
    self.profile = profile
    self.isUser = isUser
    channel = PushChannel(
      context: context, container: container, profile: profile, transport: courier)
    channel.onEvent = { [weak self] event in
      if case .push(let push) = event {
        self?.hasHadPush = true
        self?.receive(push)
      }
      onEvent(event)
    }
  }

  /// Starts the push channel, and returns once it has a token or knows that it gets none.
  func listen() async {
    if listener == nil { listener = spawn { [channel] in await channel.run() } }
    await channel.waitUntilStarted()
  }

  func end() {
    listener?.cancel()
    for hint in hints { hint.timer?.cancel() }
  }

  /// Returns the watches that are new.
  func loadWatches(baseline: Timestamp) throws -> [Watch] {
    var fresh: [Watch] = []
    watches = try inbox.commit {
      try inbox.retainWatches(for: context.subscriptions, of: profile)
      return try context.subscriptions.map { settings in
        if let watch = try inbox.watch(for: settings, of: profile) { return watch }
        let watch = try inbox.startWatch(for: settings, of: profile, at: baseline)
        fresh.append(watch)
        return watch
      }
    }
    return fresh
  }

  func reconcile() async throws {
    var wanted: [(watch: Watch, subscription: Subscription?)] = []
    for watch in watches {
      realTypes[watch.id] = try await realType(of: watch)
      wanted.append((watch, watch.settings.subscription(realType: realTypes[watch.id])))
    }
    let reconciler = Reconciler(
      container: container, inbox: inbox, profile: profile, isUser: isUser)
    enrolments = try await reconciler.reconcile(wanted)
    (routes, foundZones) = ([:], [])
    for watch in watches {
      routes[enrolments[watch.id]?.subscription?.id ?? watch.settings.serverID, default: []].append(
        watch)
    }
  }

  /// Whether a subscription was refused for want of a zone that has since appeared.
  var canSubscribeNow: Bool { foundZones.contains { enrolments[$0]?.subscription == nil } }

  /// Nobody knows whether Apple pushes to a server key, so that counts once it has happened.
  private var hasPush: Bool { channel.state == .listening && (isUser || hasHadPush) }

  private func hasPush(for watch: Watch) -> Bool {
    hasPush && enrolments[watch.id]?.subscription != nil
  }

  var watchesWithoutPush: [Watch] {
    watches.filter { !hasPush(for: $0) || obstacles[$0.id]?.mayPass == true }
  }

  var status: AccountStatus {
    var notes = [channel.state.problem, context.proxyNote].compactMap(\.self)
    if channel.state == .listening, !hasPush { notes.append("polling until a push has arrived") }
    var isBlocked = watches.isEmpty && channel.state.isRefused
    for watch in watches {
      let obstacle = obstacles[watch.id]
      let problems = [enrolments[watch.id]?.problem, obstacle?.description].compactMap(\.self)
      notes += problems.map { "\(watch.settings.name): \($0)" }
      let mayGetPush = !channel.state.isRefused && enrolments[watch.id]?.subscription != nil
      if obstacle?.mayPass == false, !mayGetPush { isBlocked = true }
    }
    let isPushed = hasPush && watches.allSatisfy(hasPush(for:))
    return AccountStatus(
      isBlocked ? .blocked : isPushed ? .connected : .polling, notes.joined(separator: "; "))
  }
}

/// Why a catch-up fell short.
enum Obstacle: CustomStringConvertible {
  case missingZone(ZoneID)
  case missingIndex(type: String, CloudKitError)
  case refused(CloudKitError)

  /// Whether trying again soon may help.
  var mayPass: Bool {
    if case .missingIndex = self { false } else { true }
  }

  var description: String {
    switch self {
    case .missingZone(let zone): "waiting for the zone \(zone.name), which does not exist"
    case .missingIndex(let type, let error): missingIndexAdvice(type: type, error: error)
    case .refused(let error): "the server refuses to list changes: \(error)"
    }
  }
}

package func missingIndexAdvice(type: String, error: CloudKitError) -> String {
  "\(type) cannot be queried by modification time: \(error). In Apple's console, add a queryable and a "
    + "sortable index on ___modTime (modifiedTimestamp) to \(type), and deploy the schema"
}
