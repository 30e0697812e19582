import CloudKitClient
import CloudKitModel
import Configuration
import Credentials
import Diagnostics
import Inbox
import Platform
import Vocabulary

/// Follows the topics of one ntfy account, a hundred on one stream.
///
/// The address's allowance of requests is shared with its publishers. So connecting takes one
/// request and a second look for each stream.
@MainLoop
final class NtfyFeed: Feed {
  /// A message published while a stream opens can be in neither its replay nor the stream.
  private static let secondLookDelay = Duration.seconds(2)
  /// Nothing marks the end of a replay but a pause.
  private static let replayPause = Duration.milliseconds(100)
  /// The status, which says when the server was last heard, lets the banner go first.
  private static let reportDelay = Duration.milliseconds(50)
  /// A long replay is stored in parts of this many messages.
  private static let replayBatch = 5000

  private var context: FeedContext
  private let transport: any HTTPTransport
  private let supervisor: Supervisor
  private var watches: [Watch] = []
  private let refused: RefusedTopics
  /// The topics whose cached messages were sent while nobody listened.
  private var missedTopics: Set<String>
  private var isConnected = false
  private var reporting: Registration?

  private var ledger: Ledger { context.ledger }
  private var clock: any Timekeeper { context.clock }
  private var topics: Set<String> { Set(context.subscriptions.map(\.source.topic)) }

  init(_ context: FeedContext) throws {
    self.context = context
    transport = try context.makeTransport()
    supervisor = Supervisor(clock: context.clock)
    refused = RefusedTopics(context)
    missedTopics = context.wasAway ? Set(context.subscriptions.map(\.source.topic)) : []
  }

  func run() async { await supervisor.run({ try await self.work() }, recover: recover) }

  func reconnect(wasAway: Bool) {
    if wasAway { missedTopics = topics }
    transport.reset()
    supervisor.restart()
  }

  func networkChanged() {
    if transport.isStranded { reconnect(wasAway: true) } else { supervisor.retryNow() }
  }

  func update(subscriptions: [SubscriptionSettings]) {
    let watchesTheSame = context.subscriptions.elementsEqual(subscriptions) {
      $0.name == $1.name && $0.source.topic == $1.source.topic
    }
    context.subscriptions = subscriptions
    // A watch that cannot be read is left out, which restarts the stream and reads it again.
    let current = watches.compactMap { watch in
      subscriptions.first { $0.name == watch.settings.name }.flatMap {
        try? self.watch(for: $0, of: watch.profile)
      }
    }
    let isUndisturbed = watchesTheSame && current.count == watches.count
    watches = current
    if isConnected { report() }
    if !isUndisturbed { supervisor.restart() }
  }

  /// A new stream replays what the last one may have missed.
  func refresh() async throws {
    reconnect(wasAway: false)
    try await supervisor.waitForCatchUp()
  }

  func checkAccess() {}

  /// ntfy saves nothing on its server.
  func retire() {}

  /// A message refers to no other.
  func lookUp(_ addresses: [RecordAddress]) -> [RecordAddress: RecordAnswer] {
    Dictionary(addresses.map { ($0, .gone) }) { $1 }
  }

  func list(_ query: RecordQuery, beside address: RecordAddress, continuation: String?) throws
    -> QueryPage
  { throw FeedFault.topicHasNoRecords }

  /// A topic has messages, and no records to list.
  func loadRecords() {}

  func catchUp(list subscription: String) {}

  func messages(in topic: String) async throws -> [Record] {
    try await client(secret: context.secrets?.read()).messages(in: topic)
  }

  func storingFiles(of edit: RecordEdit.Prepared, at address: RecordAddress) throws -> Record {
    throw FeedFault.messagesAreReadOnly
  }

  func write(_ write: Write) throws -> WriteResult { throw FeedFault.messagesAreReadOnly }

  /// A message that has left the server's cache is as it was last seen.
  func fetch(_ address: RecordAddress, lastCopy: Record?) async -> RecordAnswer {
    do {
      return try await client(secret: context.secrets?.read()).latestState(
        at: address, lastCopy: lastCopy
      ).map(RecordAnswer.found) ?? .gone
    } catch {
      return .unknown(error)
    }
  }

  func download(_ asset: Asset, to path: String, progress: @escaping (Int) -> Void) async throws {
    guard let url = asset.downloadURL.flatMap({ WebAddress($0) }) else {
      throw FeedFault.noAttachmentAddress
    }
    do {
      try await client(secret: context.secrets?.read()).download(
        url, to: path, isPromised: asset.isKept(at: ledger.serverNow), progress: progress)
    } catch  where asset.hasExpired(at: ledger.serverNow) {
      throw FeedFault.expiredAttachment
    }
  }

  /// One whose predicate has been edited goes on where it was.
  private func watch(for settings: SubscriptionSettings, of profile: Profile) throws -> Watch? {
    try ledger.watch(for: settings, of: profile)
      ?? ledger.commit { try $0.continueWatch(for: settings, of: profile, at: ledger.serverNow) }
  }

  private func client(secret: String?) -> NtfyClient {
    NtfyClient(server: context.account.server, secret: secret, transport: transport, clock: clock)
  }

  // MARK: Connecting

  private func work() async throws {
    isConnected = false
    let isRefresh = supervisor.beginCatchUp()
    let secret = try await context.secrets?.read()
    let client = client(secret: secret)
    let user = try await NtfyUser(ledger: ledger, account: context.account).name(
      for: secret, asking: client)
    let profile = try ledger.commit { transaction in
      let profile = try transaction.activateProfile(of: context.account, user: user)
      try transaction.retainWatches(for: context.subscriptions, of: profile)
      try NtfyUser.remember(secret, of: profile, in: transaction)
      return profile
    }
    watches = try context.subscriptions.compactMap { try watch(for: $0, of: profile) }
    try refused.load(for: profile, among: isRefresh ? [] : topics)
    let retries = spawn { [self] in
      guard let retried = await refused.waitForAccess(client: client, profile: profile) else {
        return
      }
      missedTopics.formUnion(retried)
      supervisor.restart()
    }
    defer { retries.cancel() }
    let allowed = topics.subtracting(refused.reasons.keys).sorted()
    guard !allowed.isEmpty else {
      report()
      supervisor.endCatchUp(shortfalls: shortfalls)
      await Wakeup().wait()
      return
    }
    do {
      try await listen(
        to: allowed, client: client,
        recorder: NtfyRecorder(ledger: ledger, profile: profile, clock: clock))
    } catch let refusal as NtfyClient.Refusal where refusal.mayBeAboutATopic {
      try await refused.add(causesOf: refusal, among: allowed, client: client, profile: profile)
    }
  }

  private func listen(to topics: [String], client: NtfyClient, recorder: NtfyRecorder) async throws
  {
    let followed = context.subscriptions.filter { topics.contains($0.source.topic) }
    let fresh = followed.filter { settings in
      !watches.contains { $0.settings.name == settings.name }
    }
    let start = try recorder.start(for: watches.filter { topics.contains($0.source.topic) })
    let since = try recorder.since(start, adding: fresh)
    // Behind a proxy that buffers, a stream never opens, but a poll still delivers.
    var look = spawn {
      await self.lookAgain(
        at: topics, since: start, opened: nil, client: client, recorder: recorder)
    }
    defer { look.cancel() }
    let stream = try await client.stream(
      topics, since: since, patience: context.account.idleTimeout)
    defer { stream.close() }
    if stream.isTruncated, start != nil {
      context.report(
        .lostChanges(
          "The server replayed only part of what was sent while ckbell was away. Its web app may still list the rest."
        ))
    }
    var pending: [NtfyMessage] = []
    do {
      while pending.isEmpty {
        pending = try await next(of: stream, within: context.account.idleTimeout)
      }
      look.cancel()
      var opened = pending.first { $0.event == .open }?.time ?? ledger.serverNow
      if try note(serverTime: opened, recorder) { return }
      context.report(.status(status(catchingUp: true)))
      var cached: [NtfyMessage] = []
      var isReplayOver = false
      while !isReplayOver {
        do {
          pending += try await next(of: stream, within: Self.replayPause)
        } catch is DeadlineError { isReplayOver = true }
        if let last = pending.last, last.time > opened { isReplayOver = true }
        guard isReplayOver || pending.count >= Self.replayBatch else { continue }
        var replayed = pending.filter(\.isChange)
        if topics.count > 1 { replayed = await client.inSentOrder(replayed) }
        replayed = try await changes(among: replayed, starting: fresh, client, recorder)
        cached += replayed.filter { message in fresh.contains { $0.source.topic == message.topic } }
        try await recorder.store(replayed, for: watches) {
          $0.time <= opened && missedTopics.contains($0.topic)
        }
        pending = []
      }
      let started = try recorder.startWatches(for: fresh, at: opened, cached: cached)
      watches += started
      try await recorder.store(cached, for: started) { missedTopics.contains($0.topic) }
      let missed = missedTopics
      missedTopics.subtract(topics)
      let replayStart = try start ?? recorder.start(for: watches)
      look = spawn { [opened] in
        await self.lookAgain(
          at: topics, since: replayStart, opened: opened, client: client, recorder: recorder)
      }
      isConnected = true
      context.report(.checked)
      supervisor.endCatchUp(shortfalls: shortfalls)
      let connectedAt = clock.uptime
      var isLive = false
      report()
      defer { reporting.take()?.cancel() }
      while true {
        let silentSince = clock.uptime
        let events = try await next(of: stream, within: context.account.idleTimeout)
        // After a pause nothing is part of the replay, so an early stamp shows the server's clock.
        isLive = isLive || clock.uptime - silentSince >= .seconds(1)
        var hasGoneBack = false
        for event in events {
          guard
            let time = try await recorder.serverTime(
              toldBy: event, isLive: isLive, for: watches, asking: client)
          else { continue }
          if try note(serverTime: time, recorder) { hasGoneBack = true }
          opened = min(opened, time)
        }
        logPushes(among: events)
        try await recorder.store(
          changes(among: events, client, recorder), for: watches, movingCursors: !hasGoneBack,
          areLatest: isLive
        ) {
          $0.time < opened && missed.contains($0.topic)
        }
        // What came before the step was noticed has been passed over as old, and a new stream replays it.
        if hasGoneBack { return }
        reporting =
          reporting
          ?? clock.schedule(after: Self.reportDelay) { [self] in
            reporting = nil
            report()
          }
        if clock.uptime - connectedAt > Self.secondLookDelay { supervisor.noteProgress() }
      }
    } catch let error as NtfyStream.ErrorLine {
      // What the server left out may be older than what it sent.
      try await recorder.store(
        changes(among: pending + error.earlier, client, recorder), for: watches,
        movingCursors: false
      ) { missedTopics.contains($0.topic) }
      throw error
    }
  }

  /// What is to be stored of these events, with long texts put back.
  private func changes(
    among events: [NtfyMessage], starting fresh: [SubscriptionSettings] = [], _ client: NtfyClient,
    _ recorder: NtfyRecorder
  )
    async throws -> [NtfyMessage]
  {
    let texts = LongTexts(client: client, clock: clock) { [context] topics in
      let names = context.subscriptions.filter {
        topics.contains($0.source.topic) && $0.source.predicate.testsMessageText
      }.map(\.name)
      context.report(
        .lostChanges(
          "A long message was passed over by \(names.joined(separator: ", ")). Its text could not be tested, since it has expired, is over 1 MiB or was refused."
        ))
    }
    return try await texts.restoring(in: events.filter(\.isChange)) {
      try recorder.takers(of: $0, among: watches, andStarting: fresh)
    }
  }

  /// Returns whether the server's clock has gone back behind the cursors, which then follow it.
  private func note(serverTime: Timestamp, _ recorder: NtfyRecorder) throws -> Bool {
    guard try recorder.note(serverTime: serverTime, for: watches) else { return false }
    watches = try watches.compactMap { try ledger.watch(for: $0.settings, of: $0.profile) }
    return true
  }

  private func logPushes(among events: [NtfyMessage]) {
    for message in events where message.isChange {
      let subscription = context.subscriptions.first { $0.source.topic == message.topic }
      let subject = Event.Subject(
        subscription: subscription?.name, recordName: message.address.name)
      EventLog.current.record(
        Event(.push(subject), message.event.rawValue, account: context.account.name, at: clock.now))
      context.report(.pushed)
    }
  }

  private func next(of stream: NtfyStream, within limit: Duration) async throws -> [NtfyMessage] {
    guard !stream.hasEnded else {
      throw FeedFault.streamEnded(context.account.server)
    }
    return try await stream.next(within: limit)
  }

  /// Polls once for what the stream may have missed.
  ///
  /// - Parameter opened: When the stream opened. After a whole reply, the cursors move there.
  private func lookAgain(
    at topics: [String], since start: Timestamp?, opened: Timestamp?, client: NtfyClient,
    recorder: NtfyRecorder
  ) async {
    guard let start else { return }
    var backoff = Backoff(first: NtfyClient.refill * 2, cap: .seconds(300))
    await clock.sleep(for: Self.secondLookDelay)
    while !Task.isCancelled {
      do {
        try await client.poll(topics, since: NtfyClient.since(start)) { messages in
          try await recorder.store(
            changes(among: messages, client, recorder), for: watches, movingCursors: false
          ) { missedTopics.contains($0.topic) }
        }
        guard let opened else { return }
        try recorder.advance(watches.filter { topics.contains($0.source.topic) }, to: opened)
        return supervisor.noteProgress()
      } catch {
        await clock.sleep(
          for: max(backoff.next(on: clock), (error as? NtfyClient.Refusal)?.retryAfter ?? .zero))
      }
    }
  }

  // MARK: Status

  private func report() { context.report(.status(status(catchingUp: false))) }

  private var shortfalls: [String] {
    context.subscriptions.compactMap { settings in
      refused.reasons[settings.source.topic].map { "\(settings.name): \($0)" }
    }
  }

  private func status(catchingUp: Bool) -> AccountStatus {
    NtfyStatus(
      subscriptions: context.subscriptions, started: Set(watches.map(\.settings.name)),
      refused: refused, isCatchingUp: catchingUp
    )
    .ofAccount(
      noting: ["last heard from at \(clock.now.local("%T"))", context.proxyNote].compactMap(\.self))
  }

  private func recover(from error: any Error) -> Retry {
    transport.reset()
    missedTopics = topics
    isConnected = false
    let refusal = error as? NtfyClient.Refusal
    if let refusal, refusal.wantsSignIn {
      context.report(
        .status(AccountStatus(.signedOut, "\(refusal). Run: ckbell login \(context.account.name)")))
      return .after(context.account.pollInterval)
    }
    let retry = context.reportOutage((error as? DeadlineError).map(FeedFault.noKeepalive) ?? error)
    if let wait = refusal?.retryAfter { return .notBefore(wait) }
    return refusal?.status == 429 ? .notBefore(NtfyClient.refill) : retry
  }
}
