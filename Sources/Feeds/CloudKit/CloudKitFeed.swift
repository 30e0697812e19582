import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Inbox
import Platform

/// Follows one CloudKit account. A push is a hint and the records are the truth, so it catches up
/// whenever a push may have been lost. One task does all the reading, one step at a time.
@MainLoop
package final class CloudKitFeed: Feed {
  private struct NotSignedIn: Error {}

  /// Queries trail writes, so a catch-up that a push prompted is repeated after these delays.
  private static let followUps: [Duration] = [.seconds(3), .seconds(20)]

  private let context: FeedContext
  private let settings: CloudKitSettings
  private let container: Container
  private let strings: AppStrings
  private let apiTransport: any HTTPTransport
  private let assetTransport: any HTTPTransport
  private let courierTransport: any HTTPTransport
  private let supervisor: Supervisor
  private let wakeUp = Alarm()
  private var session: Session?
  private var agenda = Agenda()
  private var isFailing = false

  private var clock: any Timekeeper { context.clock }

  package init(_ context: FeedContext, settings: CloudKitSettings, user: (any WebTokenStore)?)
    throws
  {
    self.context = context
    self.settings = settings
    apiTransport = try context.makeTransport()
    assetTransport = try context.makeTransport()
    courierTransport = try context.makeTransport()
    supervisor = Supervisor(clock: context.clock)
    container = try Container(
      account: context.account, user: user, clientID: try context.inbox.deviceID(),
      transport: apiTransport,
      clock: context.clock)
    do {
      strings = try settings.strings.map { try AppStrings(contentsOf: $0) } ?? AppStrings()
    } catch {
      throw ConfigurationError("strings: \(error)")
    }
    context.secrets?.onSignInChange = { [weak self] in self?.supervisor.restart() }
  }

  package func run() async {
    await supervisor.run({ try await self.work() }, recover: recover)
    session?.end()
    session = nil
  }

  package func reconnect() {
    apiTransport.reset()
    assetTransport.reset()
    supervisor.restart()
    session?.channel.reconnect()
  }

  package func networkChanged() {
    if isFailing || apiTransport.isStranded || courierTransport.isStranded { return reconnect() }
    session?.channel.retryNow()
  }

  package func fetch(_ address: RecordAddress, lastCopy: Record?) async throws -> Record? {
    try await container.database(address.database).lookup([address.name], in: address.zone)[
      address.name]
  }

  package func download(_ asset: Asset, to path: String) async throws {
    try await container.download(asset, to: path, over: assetTransport)
  }

  private func work() async throws {
    let session = try await context.catchingUp(if: true) { try await start() }
    if isFailing { session.channel.retryNow() }
    isFailing = false
    while true {
      try Task.checkCancellation()
      try await step(session)
      supervisor.noteProgress()
      if session.channel.state != .starting, !agenda.hasRequests {
        context.report(.status(session.status))
      }
      agenda.planPoll(
        isNeeded: !session.watchesWithoutPush.isEmpty,
        at: clock.uptime + context.account.pollInterval)
      guard !agenda.hasRequests, session.hints.isEmpty, !session.canSubscribeNow else { continue }
      await wakeUp.wait(atMost: agenda.nextDeadline - clock.uptime, on: clock)
    }
  }

  /// Finds out who is signed in, sets the baselines that are missing, and reads what was missed.
  private func start() async throws -> Session {
    let user = try await identify()
    let (baseline, uncertainty) = baseline()
    let profile = try context.inbox.activateProfile(of: context.account, user: user)
    if session?.profile != profile {
      session?.end()
      session = Session(
        context: context, container: container, strings: strings, profile: profile,
        isUser: user != nil, courier: courierTransport
      ) {
        [weak self] in self?.handle($0)
      }
    }
    guard let session else { throw CancellationError() }
    let fresh = try session.loadWatches(baseline: baseline)
    // The first scan comes before subscribing: it tells which names a Core Data container uses.
    try await session.catchUp(fresh, isMissed: false)
    if fresh.contains(where: \.source.isPolledByTime) { await clock.sleep(for: uncertainty) }
    try await session.reconcile()
    await session.listen()
    agenda = Agenda(nextCheck: clock.uptime + context.account.checkInterval)
    try await session.catchUp(
      session.watches.filter { watch in !fresh.contains { $0.id == watch.id } }, isMissed: true)
    try await session.catchUp(fresh, isMissed: false)
    return session
  }

  private func step(_ session: Session) async throws {
    let prompted = try await session.resolvePushes()
    agenda.request(prompted.map(\.id))
    if prompted.contains(where: \.source.isPolledByTime) {
      agenda.followUps = Self.followUps.map { clock.uptime + $0 }
    }
    if agenda.takeCheck(at: clock.uptime, next: context.account.checkInterval)
      || session.canSubscribeNow
    {
      try await session.reconcile()
      agenda.request(session.watches.map(\.id))
    }
    if agenda.takePoll(at: clock.uptime) { agenda.request(session.watchesWithoutPush.map(\.id)) }
    if agenda.takeFollowUp(at: clock.uptime) {
      agenda.request(session.watches.filter(\.source.isPolledByTime).map(\.id))
    }
    guard let requested = agenda.takeRequests().nonEmpty else { return }
    try await session.catchUp(session.watches.filter { requested.contains($0.id) }, isMissed: false)
  }

  private func handle(_ event: PushChannel.Event) {
    switch event {
    case .push: supervisor.retryNow()
    case .gap: agenda.request(session?.watches.map(\.id) ?? [])
    case .stateChanged: if session?.channel.state == .listening { supervisor.retryNow() }
    }
    wakeUp.ring()
  }

  /// The user's record name; `nil` for a server key or an API token alone.
  private func identify() async throws -> String? {
    do {
      guard settings.usesServerKey else { return try await container.currentUser() }
      // Sources disagree on whether a key may ask who it is, and on how a GET is signed.
      _ = try await container.database(.public).syncToken(of: .default)
    } catch let error as CloudKitError
      where error.code == .authenticationRequired && !settings.usesServerKey
    {
      if try await context.secrets?.read() != nil { throw error }
      let needsUser =
        context.subscriptions.isEmpty
        || context.subscriptions.contains { $0.source.database != .public }
      if needsUser { throw NotSignedIn() }
    } catch let error as CloudKitError where settings.usesServerKey && error.isRefusal {
      Log.info("\(context.account.name): the key may not look up zones: \(error)")
    }
    return nil
  }

  /// The server's time, and how long until its clock has surely passed that. The server tells only
  /// the second. The local clock adds the rest if it agrees, and else the second's end serves.
  private func baseline() -> (Timestamp, uncertainty: Duration) {
    guard let second = container.serverTime else { return (clock.now, .zero) }
    let end = second + .seconds(1)
    let baseline = (second..<end).contains(clock.now) ? clock.now : end
    return (baseline, baseline - second)
  }

  private func recover(from error: any Error) -> Retry {
    isFailing = true
    let name = context.account.name
    switch (error, (error as? CloudKitError)?.code) {
    case (is NotSignedIn, _):
      context.report(
        .status(AccountStatus(.signedOut, "nobody is signed in. Run: ckbell login \(name)")))
    case (_, .authenticationRequired):
      context.report(
        .status(AccountStatus(.signedOut, "the sign-in has expired. Run: ckbell login \(name)")))
    case (_, .authenticationFailed):
      let keys = settings.usesServerKey ? "key-id, key-file" : "api-token"
      context.report(
        .status(AccountStatus(.blocked, "\(error). Check \(keys), container and environment")))
    default:
      let retry = context.reportOutage(error)
      return (error as? CloudKitError)?.retryAfter.map(Retry.notBefore) ?? retry
    }
    return .after(context.account.pollInterval)
  }
}

extension CloudKitError {
  /// Whether the server said no to this request, as opposed to being busy or wanting a sign-in.
  var isRefusal: Bool {
    !isTransient && code != .authenticationRequired && code != .authenticationFailed
  }
}
