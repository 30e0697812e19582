import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Diagnostics
import Inbox
import Platform

/// Follows one CloudKit account. A push is a hint and the records are the truth, so it catches up
/// whenever a push may have been lost. One task does all the reading, one step at a time.
@MainLoop
package final class CloudKitFeed: Feed {
  /// Queries trail writes, so a catch-up that a push prompted is repeated after these delays.
  private static let followUpDelays: [Duration] = [.seconds(3), .seconds(20)]

  /// The courier's queue may have dropped pushes from a run this long.
  private static let overflowingRun = 50
  /// The place in a run of pushes from which they count as queued.
  private static let firstQueuedPush = 2
  /// From there on, the records are read once for so many pushes.
  private static let pushesPerRead = 4
  /// With more, the status is not reported after every page.
  private static let manySubscriptions = 10

  private var context: FeedContext
  private let settings: CloudKitSettings
  private let container: Container
  private let apiTransport: any HTTPTransport
  private let assetTransport: any HTTPTransport
  private let courierTransport: any HTTPTransport
  private let requests: SharedRequests
  private let supervisor: Supervisor
  private let wakeup = Wakeup()
  private var lastReport = Duration.zero
  private let lists = ListCatchUps()
  private var session: Session?
  private var nextCheck = Duration.zero
  private var nextPoll: Duration?
  private var followUps: [Duration] = []
  private var isFailing = false
  /// Pushes are queueing, and one page brings all their changes where a lookup brings one.
  private var readsFirst = false
  private var isStarting = true
  private var wasAway: Bool
  private var wasEdited = false
  /// A catch-up of every subscription is under way.
  private var isChecking = false

  private var clock: any Timekeeper { context.clock }
  private var identity: Identity {
    Identity(context: context, settings: settings, container: container)
  }

  package init(_ context: FeedContext, settings: CloudKitSettings, user: (any WebTokenStore)?)
    throws
  {
    self.context = context
    self.settings = settings
    wasAway = context.wasAway
    apiTransport = try context.makeTransport()
    assetTransport = try context.makeTransport()
    courierTransport = try context.makeTransport()
    supervisor = Supervisor(clock: context.clock)
    container = try Container(
      account: context.account, user: user, clientID: try context.ledger.deviceID(),
      transport: apiTransport,
      clock: context.clock)
    requests = SharedRequests(
      container: container,
      writer: Writer(
        container: container, journal: context.ledger.journal, account: context.account.name,
        isAgent: true, clock: context.clock))
    context.secrets?.onSignInChange = { [weak self] in self?.supervisor.restart() }
  }

  package func run() async {
    await supervisor.run({ try await self.work() }, recover: recover)
    lists.fail(with: RefreshFailure(reasons: ["the account was restarted"]))
    session?.end()
  }

  package func update(subscriptions: [SubscriptionSettings]) {
    context.subscriptions = subscriptions
    wasEdited = true
    session?.keep(only: subscriptions)
    if isFailing {
      supervisor.retryNow()
    } else if let session {
      reportStatus(of: session)
    }
    wakeup.ring()
  }

  package func refresh() async throws {
    supervisor.retryNow()
    wakeup.ring()
    try await supervisor.waitForCatchUp()
  }

  package func checkAccess() async throws { _ = try await identity.user() }

  package func retire() async throws {
    let user = try await identity.user()
    guard let profile = try context.ledger.profile(of: context.account, user: user) else { return }
    try await Reconciler(
      container: container, ledger: context.ledger, profile: profile, isUser: user != nil
    ).retireAll()
  }

  package func reconnect(wasAway: Bool) {
    self.wasAway = self.wasAway || wasAway
    apiTransport.reset()
    assetTransport.reset()
    supervisor.restart()
    session?.channel.reconnect()
  }

  package func networkChanged() {
    if isFailing || apiTransport.isStranded || courierTransport.isStranded {
      return reconnect(wasAway: true)
    }
    session?.channel.retryNow()
  }

  package func fetch(_ address: RecordAddress, lastCopy: Record?) async -> RecordAnswer {
    let answer = await lookUp([address])[address] ?? .unknown(FeedFault.incompleteReply)
    do {
      if let session, try session.review.note(answer.get(), at: address) { wakeup.ring() }
    } catch {
      return .unknown(error)
    }
    return answer
  }

  package func lookUp(_ addresses: [RecordAddress]) async -> [RecordAddress: RecordAnswer] {
    let answers = await requests.lookUp(addresses)
    if let fault = answers.values.compactMap(\.fault).first { noteIfSignedOut(by: fault) }
    return answers
  }

  package func loadRecords() throws {
    guard let session else { return }
    try session.subscriptions.refreshWatches()
    session.recordLoader.hurry()
    session.recordLoader.request(.routine, for: session.subscriptions.all)
    wakeup.ring()
  }

  package func catchUp(list subscription: String) async throws {
    supervisor.retryNow()
    wakeup.ring()
    try await lists.wait(for: subscription)
  }

  package func messages(in topic: String) throws -> [Record] { throw FeedFault.topicHasNoRecords }

  package func list(_ query: RecordQuery, beside address: RecordAddress, continuation: String?)
    async throws -> QueryPage
  {
    do {
      return try await container.database(address.database).list(
        query, in: address.zone, continuation: continuation)
    } catch {
      noteIfSignedOut(by: error)
      throw error
    }
  }

  package func storingFiles(of edit: RecordEdit.Prepared, at address: RecordAddress) async throws
    -> Record
  {
    try await container.database(address.database).storingFiles(of: edit, in: address.zone)
  }

  package func write(_ write: Write) async throws -> WriteResult {
    defer { wakeup.ring() }
    let result = try await requests.perform(write)
    result.failure.map(noteIfSignedOut)
    return result
  }

  package func download(_ asset: Asset, to path: String, progress: @escaping (Int) -> Void)
    async throws
  {
    try await assetTransport.download(
      container.address(asset.downloadURL), to: path, clock: clock, progress: progress)
  }

  /// A held poll outlives the sign-in, so a client's request can be the first to meet its end.
  private func noteIfSignedOut(by error: any Error) {
    guard (error as? CloudKitError)?.code == .authenticationRequired, session?.isUser == true,
      !isFailing
    else { return }
    _ = recover(from: error)
    supervisor.restart()
  }

  private func work() async throws {
    let session = try await inOwnTask(start)
    var isWokenByPush = false
    while true {
      try await inOwnTask { [self, isWokenByPush] in
        try await workUntilIdle(in: session, isWokenByPush: isWokenByPush)
      }
      await wakeup.wait(atMost: nextDeadline(of: session) - clock.uptime, on: clock)
      isWokenByPush = !session.resolver.isIdle
    }
  }

  /// A task keeps the memory of its deepest call until it ends, and the feed's own never does.
  private func inOwnTask<Value: Sendable>(_ body: @escaping @MainLoop () async throws -> Value)
    async throws -> Value
  {
    try await spawn { await Result(awaiting: body) }.valueForwardingCancellation.get()
  }

  private func workUntilIdle(in session: Session, isWokenByPush: Bool) async throws {
    var putsOffReport = isWokenByPush
    while true {
      try Task.checkCancellation()
      try session.readers.endFinishedWork()
      if session.hasSettled { isStarting = false }
      // With many subscriptions the status takes long enough to delay a banner.
      let pause = Duration.milliseconds(session.subscriptions.all.count - Self.manySubscriptions)
      if !putsOffReport, clock.uptime - lastReport >= pause {
        reportStatus(of: session)
        lastReport = clock.uptime
      }
      putsOffReport = false
      try await planCatchUps(of: session)
      try await session.review.step()
      let wasResolving = !session.resolver.isIdle && !readsFirst
      if wasResolving { try await resolvePushes(of: session) }
      readsFirst = false
      // A subscription that is being edited must not be left behind by those whose positions it shares.
      let hasRead = wasEdited ? false : try await session.readers.readPageIfDue()
      // A sighting of this round may have been put off.
      if hasRead || wasResolving { try await session.review.step() }
      supervisor.noteProgress()
      if !wasEdited { try lists.serve(in: session) }
      let isReadingDue = session.readers.dueAt.map { $0 <= clock.uptime } ?? false
      let hasMoreToDo =
        hasRead || isReadingDue || !session.resolver.isIdle || wasEdited
        || session.keeper.isOutdated
      if hasMoreToDo { continue }
      try lists.serve(in: session)
      if isChecking { try endCheck(of: session) }
      return reportStatus(of: session)
    }
  }

  private func endCheck(of session: Session) throws {
    isChecking = false
    try session.recordLoader.noteCheck(
      of: session.subscriptions.all.filter { !$0.settings.isBrowsing })
    if session.subscriptions.all.allSatisfy({ $0.readFailures.isEmpty }) {
      context.report(.checked)
    }
    supervisor.endCatchUp(shortfalls: session.report.shortfalls)
  }

  private func reportStatus(of session: Session) {
    context.report(.status(session.report.status(isStarting: isStarting)))
  }

  /// Finds out who is signed in, sets the baselines that are missing, and asks for what was missed.
  private func start() async throws -> Session {
    isStarting = true
    let user = try await identity.user()
    let time = ServerTime(of: container, clock: clock)
    let profile = try context.ledger.commit {
      try $0.activateProfile(of: context.account, user: user)
    }
    let session =
      self.session.flatMap { $0.profile == profile ? $0 : nil } ?? makeSession(profile, user)
    self.session = session
    session.readers.restart()
    lists.restart()
    wasEdited = false
    _ = try session.load(context.subscriptions, at: time)
    if wasAway { session.absence.noteReturn(at: time, of: session.subscriptions.all) }
    try await session.reconcile()
    await session.listen()
    if isFailing { session.channel.retryNow() }
    isFailing = false
    wasAway = false
    nextCheck = clock.uptime + context.account.checkInterval
    nextPoll = nil
    session.readers.request(.start, for: session.subscriptions.all)
    isChecking = true
    return session
  }

  private func makeSession(_ profile: Profile, _ user: String?) -> Session {
    session?.end()
    let channel = PushChannel(
      context: context, container: container, profile: profile, transport: courierTransport
    ) { [weak self] in self?.handle($0) }
    return Session(
      context: context, container: container, profile: profile, isUser: user != nil,
      channel: channel
    ) { [weak self] in _ = try await self?.identity.user() }
  }

  private func planCatchUps(of session: Session) async throws {
    if wasEdited {
      _ = try await identity.user()
      wasEdited = false
      let added = try session.load(
        context.subscriptions, at: ServerTime(of: container, clock: clock))
      try await session.reconcile()
      session.readers.request(.start, for: added)
    }
    let isRefresh = supervisor.beginCatchUp()
    if isRefresh || nextCheck <= clock.uptime {
      try await check(session, on: isRefresh ? .refresh : .check)
    } else if session.keeper.isDue {
      try await session.reconcile()
      session.readers.request(.routine, for: session.subscriptions.all)
    }
    let now = clock.uptime
    session.resolver.requeue(at: now)
    let polled = session.report.polledSubscriptions
    if let due = nextPoll, due <= now {
      nextPoll = nil
      if session.subscriptions.all.contains(where: \.isCutOff) { try await session.reconcile() }
      session.readers.request(.routine, for: polled)
      if polled.count == session.subscriptions.all.count(where: { !$0.settings.isBrowsing }) {
        isChecking = true
      }
    }
    // A poll that is planned stays so, or a stream of pushes could put it off.
    nextPoll = polled.isEmpty ? nil : nextPoll ?? now + context.account.pollInterval
    session.readers.request(
      .routine, for: session.subscriptions.all.filter { $0.takeRetry(at: now) })
    if followUps.contains(where: { $0 <= now }) {
      followUps.removeAll { $0 <= now }
      session.readers.request(
        .push, for: session.subscriptions.all.filter(\.source.readsDefaultZone))
    }
  }

  private func check(_ session: Session, on reason: CatchUpReason) async throws {
    nextCheck = clock.uptime + context.account.checkInterval
    // Asking for the server's subscriptions shows as well whether the sign-in holds.
    let asksAnyway =
      session.isUser && session.subscriptions.all.contains(where: \.settings.registers)
    if !asksAnyway { _ = try await identity.user() }
    try session.subscriptions.refreshWatches()
    try await identity.notingServerTime { try await session.reconcile() }
    session.recordLoader.hurry()
    session.readers.request(reason, for: session.subscriptions.all)
    isChecking = true
    try await session.resolver.reviewUnread()
  }

  private func resolvePushes(of session: Session) async throws {
    let prompted = try await session.resolver.step()
    session.readers.request(.push, for: prompted)
    if prompted.contains(where: \.source.readsDefaultZone) { planFollowUps() }
    // The new items go on their way to the screen before any bookkeeping.
    await MainLoop.yield()
  }

  private func planFollowUps() { followUps = Self.followUpDelays.map { clock.uptime + $0 } }

  private func nextDeadline(of session: Session) -> Duration {
    let starts = session.subscriptions.all.filter { $0.work != nil }.map(\.startsAt)
    let planned =
      [nextPoll, session.keeper.retryAt, session.resolver.retryAt, session.review.retryAt]
      + session.subscriptions.all.map(\.retryAt)
      + [session.readers.dueAt]
    return (planned.compactMap(\.self) + followUps + starts).reduce(nextCheck, min)
  }

  private func handle(_ event: PushChannel.News) {
    guard let session else { return }
    switch event {
    case .push(let push, let place):
      log(push, in: session)
      context.report(.pushed)
      session.silence.notePush()
      if push.zone?.isScratch == true { return }
      if !session.resolver.receive(push) {
        session.readers.request(.routine, for: session.subscriptions.all)
      }
      overtakeQueue(behind: push, at: place, in: session)
      supervisor.retryNow()
    case .gap:
      // What ended the poll may have killed the idle connections too.
      apiTransport.reset()
      assetTransport.reset()
      session.readers.request(.routine, for: session.subscriptions.all)
      // A check that is nearly due shares this catch-up's requests.
      if nextCheck - clock.uptime < context.account.checkInterval / 20 { nextCheck = clock.uptime }
    case .stateChanged: if session.channel.state == .listening { supervisor.retryNow() }
    }
    wakeup.ring()
  }

  private func log(_ push: PushNotification, in session: Session) {
    let subject = Event.Subject(
      subscription: session.subscriptions.owners(of: push).first?.settings.name
        ?? push.subscriptionID,
      recordName: push.query?.recordName)
    EventLog.current.record(
      Event(.push(subject), push.summary, account: context.account.name, at: clock.now))
  }

  /// The courier hands over one push for each round trip, and drops what its queue cannot hold. So
  /// once pushes follow each other closely, reading the records is both faster and safer.
  private func overtakeQueue(behind push: PushNotification, at place: Int, in session: Session) {
    if place == 1 {
      session.readers.notePushesQueued(since: context.ledger.serverNow - .seconds(5))
    }
    if place >= Self.firstQueuedPush,
      (place - Self.firstQueuedPush).isMultiple(of: Self.pushesPerRead)
    {
      let readsSoFar = (place - Self.firstQueuedPush) / Self.pushesPerRead
      // Every second read is for all, since the queue may have dropped the only push of another.
      let isForAll = !readsSoFar.isMultiple(of: 2)
      session.readers.request(
        .queuedPushes,
        for: isForAll ? session.subscriptions.all : session.subscriptions.owners(of: push))
      readsFirst = true
    }
    if place >= Self.overflowingRun { planFollowUps() }
  }

  private func recover(from error: any Error) -> Retry {
    isFailing = true
    wasAway = true
    lists.fail(with: error)
    guard let status = identity.status(after: error) else {
      let retry = context.reportOutage(error)
      return (error as? CloudKitError)?.retryAfter.map(Retry.notBefore) ?? retry
    }
    context.report(.status(status))
    return .after(context.account.pollInterval)
  }
}
