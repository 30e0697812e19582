import CloudKitModel
import Configuration
import Credentials
import Inbox
import Platform

/// Follows the topics of one ntfy account on one stream.
///
/// Each cursor is a time by the server's clock. Unlike a message id, that exists before the first
/// message and never expires. Replays overlap, and a receipt for each message keeps it single.
@MainLoop
final class NtfyFeed: Feed {
  /// The server may cache a message some time after its stamp.
  private static let overlap = Duration.seconds(30)
  /// A message published while a stream opens can be in neither its replay nor the stream.
  private static let secondLook = Duration.seconds(2)

  private let context: FeedContext
  private let transport: any HTTPTransport
  private let supervisor: Supervisor
  private var lastEvent: Timestamp?

  private var inbox: Inbox { context.inbox }
  private var clock: any Timekeeper { context.clock }

  init(_ context: FeedContext) throws {
    self.context = context
    transport = try context.makeTransport()
    supervisor = Supervisor(clock: context.clock)
  }

  func run() async { await supervisor.run({ try await self.work() }, recover: recover) }

  func reconnect() {
    transport.reset()
    supervisor.restart()
  }

  func networkChanged() { if transport.isStranded { reconnect() } else { supervisor.retryNow() } }

  /// A message that has left the server's cache is as it was last seen.
  func fetch(_ address: RecordAddress, lastCopy: Record?) async throws -> Record? {
    var latest = lastCopy
    try await client().poll([address.zone.name], since: Self.since(lastCopy?.modified?.time)) {
      messages in
      for message in messages where message.address == address && message.event != .clear {
        latest = message.event == .message ? message.record : nil
      }
    }
    return latest
  }

  func download(_ asset: Asset, to path: String) async throws {
    guard let url = asset.downloadURL.flatMap({ WebAddress($0) }) else {
      throw PlatformError("the attachment has no address")
    }
    try await client().download(url, to: path)
  }

  private func client() async throws -> NtfyClient {
    NtfyClient(
      server: context.account.server, secret: try await context.secrets?.read(),
      transport: transport, clock: clock)
  }

  private func work() async throws {
    let client = try await client()
    let profile = try inbox.activateProfile(of: context.account, user: nil)
    try inbox.retainWatches(for: context.subscriptions, of: profile)
    var watches: [Watch] = []
    // One topic at a time, because the server orders several by the second only.
    try await context.catchingUp(if: true) {
      for (topic, subscriptions) in context.subscriptions.grouped(by: \.source.topic) {
        watches += try await catchUp(topic, subscriptions, of: profile, client: client)
      }
    }
    guard !watches.isEmpty else {
      context.report(
        .status(
          AccountStatus(
            .blocked, "there is no topic to follow. Run: ckbell subscribe NAME --topic TOPIC")))
      return await Alarm().wait()
    }
    try await listen(watches, client: client)
  }

  private func catchUp(
    _ topic: String, _ subscriptions: [SubscriptionSettings], of profile: Profile,
    client: NtfyClient
  ) async throws -> [Watch] {
    var watches: [Watch] = []
    for settings in subscriptions {
      if let known = try inbox.watch(for: settings, of: profile) {
        watches.append(known)
      } else {
        watches.append(try await startWatch(for: settings, of: profile, client: client))
      }
    }
    let now = try await client.poll([topic], since: try since(watches)) {
      try store($0, for: watches, isMissed: true)
    }
    try inbox.commit {
      for watch in watches { try inbox.setCursor("time", of: watch, to: now.json) }
    }
    return watches
  }

  /// What the cache holds now is old, down to the messages of this very second.
  private func startWatch(
    for settings: SubscriptionSettings, of profile: Profile, client: NtfyClient
  ) async throws -> Watch {
    var existing: [NtfyMessage] = []
    let now = try await client.poll(
      [settings.source.topic], since: settings.deliversExisting ? "all" : "10s"
    ) { existing += $0 }
    return try inbox.commit {
      let watch = try inbox.startWatch(for: settings, of: profile, at: now - .seconds(2))
      try inbox.setCursor("time", of: watch, to: now.json)
      let latest = Dictionary(existing.filter { $0.event != .clear }.map { ($0.address, $0.id) }) {
        $1
      }
      for message in existing {
        if latest[message.address] == message.id {
          try apply(message, to: watch.beforeBaseline, isMissed: false)
        } else {
          try isNews(message, to: watch)
        }
      }
      return watch
    }
  }

  private func listen(_ watches: [Watch], client: NtfyClient) async throws {
    let topics = Set(watches.map(\.source.topic)).sorted()
    let start = try since(watches)
    let opened = clock.uptime
    var secondLook: Task<Void, Never>?
    defer { secondLook?.cancel() }
    try await client.stream(topics, since: start, idleTimeout: context.account.idleTimeout) {
      messages in
      try store(messages, for: watches, isMissed: false)
      if clock.uptime - opened > Self.secondLook { supervisor.noteProgress() }
      lastEvent = clock.now
      context.report(.status(AccountStatus(.connected, detail)))
      secondLook =
        secondLook
        ?? spawn { await self.lookAgain(at: topics, since: start, for: watches, client: client) }
    }
    throw PlatformError("\(context.account.server) ended the stream")
  }

  private func lookAgain(
    at topics: [String], since start: String, for watches: [Watch], client: NtfyClient
  ) async {
    var backoff = Backoff()
    await clock.sleep(for: Self.secondLook)
    while !Task.isCancelled {
      do {
        try await client.poll(topics, since: start) { try store($0, for: watches, isMissed: false) }
        return supervisor.noteProgress()
      } catch {
        await clock.sleep(
          for: max(backoff.next(on: clock), (error as? NtfyClient.Refusal)?.retryAfter ?? .zero))
      }
    }
  }

  private func store(_ events: [NtfyMessage], for watches: [Watch], isMissed: Bool) throws {
    let messages = events.filter {
      [.message, .clear, .delete].contains($0.event) && !$0.id.isEmpty
    }
    guard !messages.isEmpty else { return }
    try inbox.commit {
      for (topic, group) in messages.grouped(by: \.topic) {
        for watch in watches where watch.source.topic == topic {
          let cursor = try cursor(of: watch)
          // A server that does not know `since` replays its whole cache.
          let recent = group.filter { $0.time >= max(cursor - .seconds(86_400), watch.baseline) }
          for message in recent { try apply(message, to: watch, isMissed: isMissed) }
          try inbox.setCursor("time", of: watch, to: recent.map(\.time).reduce(cursor, max).json)
        }
      }
    }
  }

  private func apply(_ message: NtfyMessage, to watch: Watch, isMissed: Bool) throws {
    guard try isNews(message, to: watch) else { return }
    var circumstances = Circumstances()
    circumstances.isMissed = isMissed
    circumstances.mayPredateBaseline = true
    circumstances.mayLag = true
    switch message.event {
    case .message:
      circumstances.alert = message.alert
      try inbox.saw(
        message.record, at: message.address, for: watch, circumstances, isShortLived: true)
    case .delete:
      circumstances.isRetraction = true
      circumstances.isUnannounced = message.time < watch.baseline
      try inbox.sawDeletion(at: message.address, for: watch, circumstances)
    case .clear: try inbox.withdraw(message.address, for: watch)
    case .open, .keepalive, .other: break
    }
  }

  /// True only the first time.
  @discardableResult
  private func isNews(_ message: NtfyMessage, to watch: Watch) throws -> Bool {
    try inbox.claim(receipt: "ntfy \(watch.id) \(message.id)")
  }

  private func cursor(of watch: Watch) throws -> Timestamp {
    Timestamp(json: try inbox.cursor("time", of: watch)) ?? watch.baseline
  }

  private func since(_ watches: [Watch]) throws -> String {
    Self.since(try watches.map { max(try cursor(of: $0) - Self.overlap, $0.baseline) }.min())
  }

  private static func since(_ time: Timestamp?) -> String {
    time.map { String($0.milliseconds / 1000) } ?? "all"
  }

  private var detail: String {
    [lastEvent.map { "last heard from at \($0.local("%T"))" }, context.proxyNote].compactMap(\.self)
      .joined(separator: "; ")
  }

  private func recover(from error: any Error) -> Retry {
    transport.reset()
    if let refusal = error as? NtfyClient.Refusal, refusal.wantsSignIn {
      context.report(
        .status(AccountStatus(.signedOut, "\(refusal). Run: ckbell login \(context.account.name)")))
      return .after(context.account.pollInterval)
    }
    let silence = PlatformError(
      "\(error), not even a keepalive. If a reverse proxy is in between, turn its buffering off")
    let retry = context.reportOutage(error is DeadlineError ? silence : error)
    return (error as? NtfyClient.Refusal)?.retryAfter.map(Retry.notBefore) ?? retry
  }
}
