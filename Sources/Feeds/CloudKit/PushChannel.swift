import CloudKitClient
import CloudKitModel
import Diagnostics
import Inbox
import Platform

/// Holds the courier's long poll and keeps its device token fresh.
@MainLoop
final class PushChannel {
  enum State: Equatable {
    case starting, listening
    case interrupted(String)
    case refused(String)

    var isRefused: Bool {
      if case .refused = self { true } else { false }
    }

    var problem: String? {
      switch self {
      case .starting, .listening: nil
      case .interrupted(let reason): "push is interrupted: \(reason)"
      case .refused(let reason): "the server offers no push: \(reason)"
      }
    }
  }

  enum News {
    /// `place` counts the pushes since the last poll that had to wait, from 1.
    case push(PushNotification, place: Int)
    /// A push may have been lost.
    case gap
    case stateChanged
  }

  /// A poll that lasts this long has reached a courier that works.
  private static let steady = Duration.seconds(1)
  /// A poll that fails sooner than this counts towards the back-off.
  private static let lasting = Duration.seconds(30)
  private static let note = "device token"

  private let onEvent: (News) -> Void
  private(set) var state = State.starting {
    didSet {
      started.ring()
      if state != oldValue { onEvent(.stateChanged) }
    }
  }

  private let context: FeedContext
  private let container: Container
  private let profile: Profile
  private let transport: any HTTPTransport
  private let supervisor: Supervisor
  private let started = Wakeup()
  private var device: (token: DeviceToken, renewal: Timestamp)?
  /// Replies in a row that came at once and held no push.
  private var emptyRepliesInARow = 0
  /// Pushes since the last poll that had to wait.
  private var pushesInARow = 0

  private var clock: any Timekeeper { context.clock }

  init(
    context: FeedContext, container: Container, profile: Profile, transport: any HTTPTransport,
    onEvent: @escaping (News) -> Void
  ) {
    self.onEvent = onEvent
    self.context = context
    self.container = container
    self.profile = profile
    self.transport = transport
    supervisor = Supervisor(clock: context.clock)
  }

  func run() async { await supervisor.run({ try await self.poll() }, recover: recover) }

  func waitUntilStarted() async {
    if state == .starting { await started.wait() }
  }

  func retryNow() { supervisor.retryNow() }

  func reconnect() {
    transport.reset()
    supervisor.restart()
  }

  /// The courier may have forgotten the token without saying so.
  func renewToken() {
    do { try store(nil) } catch { _ = context.reportOutage(error) }
    reconnect()
  }

  private func poll() async throws {
    let (token, renewal) = try await currentToken()
    if state == .starting { state = .listening }
    let start = clock.uptime
    let proof =
      state == .listening ? nil : clock.schedule(after: Self.steady) { self.noteListening() }
    defer { proof?.cancel() }
    let limit = min(context.account.idleTimeout, max(renewal - clock.now, Self.steady))
    let reply: Courier.Reply
    do {
      let result = try await clock.withDeadline(limit) {
        try await Courier(transport: self.transport).poll(token) {
          self.clock.uptime - start >= Self.steady
        }
      }
      if result.mayHaveLostPush { onEvent(.gap) }
      reply = result.reply
    } catch is DeadlineError {
      transport.reset()
      noteHealth()
      return onEvent(.gap)
    } catch {
      if clock.uptime - start >= Self.lasting { noteHealth() }
      throw error
    }
    if clock.uptime - start >= Self.steady {
      noteHealth()
      pushesInARow = 0
    }
    try handle(reply)
  }

  private func handle(_ reply: Courier.Reply) throws {
    emptyRepliesInARow += 1
    switch reply {
    case .push(let push):
      noteHealth()
      pushesInARow += 1
      onEvent(.push(push, place: pushesInARow))
    case .empty:
      if emptyRepliesInARow > 3 {
        throw FeedFault.emptyCourier
      }
    case .unreadable(let error):
      EventLog.current.record(
        Event(
          .push(Event.Subject(subscription: nil, recordName: nil)), "not decoded: \(error)",
          account: context.account.name, at: clock.now))
      Log.warning("skipped a malformed push: \(error)", account: context.account.name)
      onEvent(.gap)
      if emptyRepliesInARow > 20 { throw error }
    case .refused:
      try store(nil)
      if emptyRepliesInARow > 2 {
        throw CloudKitError(.accessDenied, "the courier refuses each new device token")
      }
    }
  }

  private func noteHealth() {
    supervisor.noteProgress()
    noteListening()
  }

  private func noteListening() {
    emptyRepliesInARow = 0
    if state != .listening {
      state = .listening
      onEvent(.gap)
    }
  }

  /// The token outlives the agent, so that the pushes sent meanwhile are there to be collected.
  private func currentToken() async throws -> (token: DeviceToken, renewal: Timestamp) {
    func isFresh(_ token: DeviceToken, _ renewal: Timestamp) -> Bool {
      // The upper bound catches a clock that has been set back.
      renewal > clock.now && renewal <= clock.now + token.lifetime
    }
    if let device, isFresh(device.token, device.renewal) { return device }
    let saved = try context.ledger.note(Self.note, of: profile)
    if let token = DeviceToken(json: saved), let renewal = Timestamp(json: saved["renewal"]),
      isFresh(token, renewal), try await register(token)
    {
      device = (token, renewal)
      return (token, renewal)
    }
    let token = try await container.createDeviceToken()
    // Apple's own client polls without registering, so a refusal here is no reason not to.
    _ = try await register(token)
    let renewal = clock.now + token.lifetime * 0.8
    try store((token, renewal))
    if state != .starting { onEvent(.gap) }
    return (token, renewal)
  }

  private func register(_ token: DeviceToken) async throws -> Bool {
    do {
      try await container.register(token)
      return true
    } catch let error as CloudKitError where error.meaning != .notSignedIn && !error.isTransient {
      // The reply is undocumented, and the token may work all the same.
      return false
    } catch let error as Container.UnexpectedReply {
      return error.status == 200
    }
  }

  private func store(_ new: (token: DeviceToken, renewal: Timestamp)?) throws {
    device = new
    var json = new?.token.json ?? [:]
    json["renewal"] = new?.renewal.json ?? .null
    try context.ledger.commit { try $0.setNote(Self.note, of: profile, to: json) }
  }

  private func recover(from error: any Error) -> Retry {
    transport.reset()
    if state != .starting { onEvent(.gap) }
    let stated = error as? CloudKitError
    if let stated, !stated.isRetryable {
      emptyRepliesInARow = 0
      let needsUser = stated.code == .authenticationRequired
      state = .refused(
        needsUser ? "it needs a sign-in. Run: ckbell login \(context.account.name)" : "\(stated)")
      return .after(context.account.checkInterval)
    }
    state = .interrupted("\(error)")
    return stated?.retryAfter.map(Retry.notBefore) ?? .backingOff
  }
}
