import CloudKitModel
import Configuration
import Inbox
import Platform

/// Hands ntfy's messages to the ledger.
///
/// Each cursor is a time by the server's clock. Unlike a message id, that exists before the first
/// message and never expires. Replays overlap, and a receipt for each message keeps it single.
@MainLoop
final class NtfyRecorder {
  /// A stamp that is further than this from the server's last known time shows that its clock was set.
  static let drift = Duration.seconds(5)
  /// The server may cache a message some time after its stamp.
  static let overlap = Duration.seconds(30)
  private static let cursorName = "time"

  private let ledger: Ledger
  private let profile: Profile
  private let clock: any Timekeeper
  private var heard: (time: Timestamp, uptime: Duration)?

  init(ledger: Ledger, profile: Profile, clock: any Timekeeper) {
    self.ledger = ledger
    self.profile = profile
    self.clock = clock
  }

  /// No cursor passes this, whatever a message is stamped with.
  var serverNow: Timestamp {
    heard.map { $0.time + (clock.uptime - $0.uptime) } ?? ledger.serverNow
  }

  /// An early stamp is a clock that has gone back, or a scheduled message, which is sent a little late. Where the
  /// difference matters, the server is asked.
  func serverTime(
    toldBy event: NtfyMessage, isLive: Bool, for watches: [Watch], asking client: NtfyClient
  )
    async throws -> Timestamp?
  {
    guard event.event != .keepalive else { return event.time }
    let lateness = serverNow - event.time
    guard isLive, lateness > Self.drift,
      lateness > Self.overlap || watches.contains(where: { event.time < $0.baseline })
    else { return nil }
    return try await client.serverTime() ?? event.time
  }

  /// Takes back the cursors and the baselines that are ahead of the server. Returns whether any was.
  func note(serverTime time: Timestamp, for watches: [Watch]) throws -> Bool {
    heard = (time, clock.uptime)
    ledger.noteServerTime(time)
    let ahead = try watches.filter { try cursor(of: $0) > time + Self.drift }
    try ledger.commit { transaction in
      for watch in ahead {
        let baseline =
          watch.baseline < time ? watch.baseline : time - (try cursor(of: watch) - watch.baseline)
        try transaction.move(baselineOf: watch, to: baseline)
        // What was sent since the clock was set has stamps from before `time`. Receipts keep the rest single.
        try transaction.setCursor(
          Self.cursorName, of: watch, to: max(baseline, time - .seconds(86_400)).json)
      }
    }
    return !ahead.isEmpty
  }

  /// Where a replay must start for these watches to miss nothing; `nil` with none.
  func start(for watches: [Watch]) throws -> Timestamp? {
    try watches.map { max(try cursor(of: $0) - Self.overlap, $0.baseline) }.min()
  }

  /// Where a stream's replay starts. A new subscription must see the last few seconds, to know
  /// which of their messages are older than itself.
  func since(_ start: Timestamp?, adding fresh: [SubscriptionSettings]) throws -> String {
    let age = try fresh.compactMap { try ledger.sections.age(ofEditTo: $0.name) }.max() ?? .zero
    if fresh.contains(where: \.deliversExisting) || age > .seconds(5) {
      return NtfyClient.since(nil)
    }
    guard let start else { return "10s" }
    return NtfyClient.since(fresh.isEmpty ? start : start - .seconds(10))
  }

  /// Starts watches for which what is `cached` is old, up to the very second in which they were made.
  func startWatches(
    for subscriptions: [SubscriptionSettings], at now: Timestamp, cached: [NtfyMessage]
  ) throws -> [Watch] {
    try ledger.commit { transaction in
      try subscriptions.map { settings in
        // The server tells only the second, so a local clock that is near it is the better one.
        let exact =
          (now..<now + .seconds(3)).contains(clock.now) ? clock.now : now + .milliseconds(999)
        let made = try ledger.sections.age(ofEditTo: settings.name).map { exact - $0 }
        let start = min(made?.wholeSecond ?? now, now)
        let watch = try transaction.startWatch(for: settings, of: profile, at: start - .seconds(2))
        try transaction.setCursor(Self.cursorName, of: watch, to: start.json)
        let existing = cached.filter {
          $0.topic == settings.source.topic && (made == nil || $0.time <= start)
            && (settings.deliversExisting || $0.time >= watch.baseline)
        }
        let latest = Dictionary(existing.filter { $0.event != .clear }.map { ($0.address, $0.id) })
        { $1 }
        for message in existing {
          if latest[message.address] == message.id {
            try apply(message, to: watch.beforeBaseline, isMissed: false, in: transaction)
          } else {
            try isNews(message, to: watch, in: transaction)
          }
        }
        return watch
      }
    }
  }

  /// The subscriptions for which the message can still become an item, with a watch or with none yet.
  func takers(
    of message: NtfyMessage, among watches: [Watch], andStarting fresh: [SubscriptionSettings]
  ) throws -> [SubscriptionSettings] {
    let watching = try watches.filter { watch in
      guard watch.source.topic == message.topic, message.time >= watch.baseline else {
        return false
      }
      return try !ledger.has(receipt: Self.receipt(for: message, to: watch))
    }
    let starting = try fresh.filter { settings in
      guard settings.source.topic == message.topic else { return false }
      let age = try ledger.sections.age(ofEditTo: settings.name) ?? .zero
      return settings.deliversExisting || message.time >= serverNow - age - Self.drift
    }
    return watching.map(\.settings) + starting
  }

  /// Stores messages in the order given.
  ///
  /// - Parameter areLatest: Each is newer than all that is stored, whatever its stamp.
  func store(
    _ messages: [NtfyMessage], for watches: [Watch], movingCursors: Bool = true,
    areLatest: Bool = false,
    isMissed: (NtfyMessage) -> Bool
  ) async throws {
    let byTopic = Dictionary(grouping: watches, by: \.source.topic)
    for (index, slice) in messages.batches(of: 200).enumerated() {
      if index > 0 { await MainLoop.yield() }
      try ledger.commit { transaction in
        var cursors: [Int64: (watch: Watch, time: Timestamp)] = [:]
        for message in slice {
          for watch in byTopic[message.topic] ?? [] {
            let cursor = try cursors[watch.id]?.time ?? cursor(of: watch)
            // A server that does not know `since` replays its whole cache.
            guard message.time >= max(cursor - .seconds(86_400), watch.baseline) else { continue }
            try apply(
              message, to: watch, isMissed: isMissed(message), isLatest: areLatest, in: transaction)
            cursors[watch.id] = (watch, max(cursor, min(message.time, serverNow)))
          }
        }
        for (watch, time) in cursors.values where movingCursors {
          try transaction.setCursor(Self.cursorName, of: watch, to: time.json)
        }
      }
    }
  }

  /// Everything up to `time` has been seen, so a quiet topic need not be replayed from further back.
  func advance(_ watches: [Watch], to time: Timestamp) throws {
    try ledger.commit { transaction in
      for watch in watches {
        try transaction.setCursor(Self.cursorName, of: watch, to: max(cursor(of: watch), time).json)
      }
    }
  }

  private func apply(
    _ message: NtfyMessage, to watch: Watch, isMissed: Bool, isLatest: Bool = false,
    in transaction: Transaction
  ) throws {
    guard try isNews(message, to: watch, in: transaction) else { return }
    var context = SightingContext()
    context.isMissed = isMissed
    context.mayPredateBaseline = true
    context.mayLag = !isLatest
    context.memory = .shortLived
    switch message.event {
    case .message:
      context.alert = message.alert
      try transaction.saw(message.record, at: message.address, for: watch, context)
    case .delete:
      context.isRetraction = true
      context.time = message.time
      context.predatesBaseline = message.time < watch.baseline
      try transaction.sawDeletion(at: message.address, for: watch, context)
    case .clear: try transaction.withdraw(message.address, for: watch)
    case .open, .keepalive, .other: break
    }
  }

  /// True only the first time.
  @discardableResult
  private func isNews(_ message: NtfyMessage, to watch: Watch, in transaction: Transaction) throws
    -> Bool
  {
    try transaction.claim(receipt: Self.receipt(for: message, to: watch))
  }

  private static func receipt(for message: NtfyMessage, to watch: Watch) -> String {
    "ntfy \(watch.id) \(message.id)"
  }

  private func cursor(of watch: Watch) throws -> Timestamp {
    Timestamp(json: try ledger.cursor(Self.cursorName, of: watch)) ?? watch.baseline
  }
}
