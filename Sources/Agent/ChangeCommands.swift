import CloudKitModel
import Configuration
import Desktop
import Diagnostics
import Inbox
import Platform
import Rendering

/// Runs `on-change`: for each subscription in order, one at a time, until it succeeds or is parked.
@MainLoop
final class ChangeCommands {
  private static let tryLimit = 10
  private static let longestWait = Duration.seconds(30)

  /// Linux refuses to start a program with a longer argument or variable.
  private static let argumentLimit = 128 << 10

  private let queue: CommandQueue
  private let records: RecordService
  private let cache: RecordCache
  private let preferences: Preferences
  private let notices: Notices
  private let failures: FailureLog
  private let clock: any Timekeeper
  /// By subscription.
  private var queues: [String: Task<Void, Never>] = [:]
  /// By subscription: how many have been dealt with since its queue was last empty.
  private(set) var done: [String: Int] = [:]
  /// By subscription: why its next run waits for the server.
  private(set) var waits: [String: (reason: String, tries: Int)] = [:]
  private var inFlight: Set<Int64> = []
  private var isStopped = false

  init(
    queue: CommandQueue, records: RecordService, cache: RecordCache, preferences: Preferences,
    notices: Notices, failures: FailureLog, clock: any Timekeeper
  ) {
    self.queue = queue
    self.records = records
    self.cache = cache
    self.preferences = preferences
    self.notices = notices
    self.failures = failures
    self.clock = clock
  }

  /// Starts the queues of these subscriptions, where they have a command and are not running.
  func wake(_ subscriptions: some Sequence<String>) {
    for name in subscriptions
    where !isStopped && queues[name] == nil
      && preferences.subscription(named: name)?.onChange != nil
    {
      queues[name] = spawn { [self] in
        await drain(name)
        queues[name] = nil
        done[name] = nil
        waits[name] = nil
      }
    }
  }

  /// Returns once each run in flight has finished or been ended.
  func stop() async {
    isStopped = true
    for task in queues.values { task.cancel() }
    for task in queues.values { await task.value }
  }

  private func drain(_ name: String) async {
    while !Task.isCancelled, let command = preferences.subscription(named: name)?.onChange {
      do {
        guard let item = try queue.next(of: name) else { return }
        if inFlight.contains(item.sequence) {
          // It is still running under its section's former name.
          await clock.sleep(for: .milliseconds(100))
        } else {
          try await attempt(command, for: item)
        }
      } catch {
        failures.report(error, while: "\(name): on-change")
        await clock.sleep(for: .seconds(5))
      }
    }
  }

  private func attempt(_ command: CommandTemplate, for item: Item) async throws {
    let failure: any Error
    var record: Record?
    var isReady = false
    defer { record.map(cache.release) }
    do {
      inFlight.insert(item.sequence)
      defer { inFlight.remove(item.sequence) }
      let changed = try await records.recordAsChanged(of: item)
      record = changed
      let references = try await records.references(command.parameters, of: changed, for: item)
      isReady = true
      waits[item.subscription] = nil
      try await run(command, on: changed, references: references, for: item)
      done[item.subscription, default: 0] += 1
      return try await failures.persist { try queue.finish(item) }
    } catch {
      failure = error
    }
    try Task.checkCancellation()
    if !isReady, !Self.isRefusal(failure) || !records.canReachServer(of: item) {
      return await waitForServer(after: failure, for: item)
    }
    try await countFailure(failure, of: item)
  }

  /// A server that has said no would hold up the queue for good, so that counts as a failure.
  private static func isRefusal(_ failure: any Error) -> Bool {
    switch failure {
    case AgentFault.referenceUnknown(_, let fault): isRefusal(fault)
    case let error as CloudKitError: error.isRefusal
    case let refusal as DownloadRefused: refusal.mayHaveExpired
    default: false
    }
  }

  /// A file or a referred record that is unknown is no failure of the command.
  private func waitForServer(after fault: any Error, for item: Item) async {
    let tries = waits[item.subscription]?.tries ?? 0
    var backoff = Backoff(cap: Self.longestWait, failures: tries)
    let reason = "on-change waits, since \(fault). It tries again within \(Self.longestWait.text)"
    if tries == 0 { Log.warning("\(item.subscription): \(reason)", account: item.account) }
    waits[item.subscription] = (reason, tries + 1)
    await clock.sleep(for: backoff.next(on: clock))
  }

  private func countFailure(_ failure: any Error, of item: Item) async throws {
    waits[item.subscription] = nil
    let tries = try queue.countFailure(of: item)
    Log.warning(
      "\(item.subscription): on-change failed, try \(tries) of \(Self.tryLimit): \(failure)",
      account: item.account)
    let isPermanent =
      if case AgentFault.argumentTooLong = failure { true } else { failure is OptionRefusal }
    guard tries >= Self.tryLimit || isPermanent else {
      var backoff = Backoff(cap: .seconds(300), failures: tries - 1)
      return await clock.sleep(for: backoff.next(on: clock))
    }
    try queue.park(item)
    done[item.subscription, default: 0] += 1
    notices.tell(
      "on-change " + item.subscription,
      localized("on-change failed for {name}", ["name": item.subscription]),
      localized(
        "{reason}. The change is parked, and later ones go on. To run it again: ckbell retry",
        ["reason": "\(failure)"]))
  }

  private func run(
    _ command: CommandTemplate, on record: Record, references: [String: Record], for item: Item
  ) async throws {
    let input = try HandlerInput(
      record, of: item, purpose: "change", state: preferences.appState, isStale: false,
      references: references, cache: cache)
    let sizes = try command.arguments(input.values).map(\.utf8.count)
    if sizes.contains(where: { $0 >= Self.argumentLimit }) {
      throw AgentFault.argumentTooLong
    }
    let process = try input.run(command)
    let limit = preferences.settings.agent.onChangeTimeout
    // No outcome means that the time is up, or that the agent is leaving.
    var outcome = try? await clock.withDeadline(limit) { try await process.wait() }
    if outcome == nil, Task.isCancelled {
      // The agent is leaving. A run that is nearly done need not be repeated at the next start.
      outcome = await spawn {
        try? await SystemClock().withDeadline(.seconds(2)) { try await process.wait() }
      }.value
    }
    guard let outcome else {
      await process.end()
      throw AgentFault.programEnded(command.program, after: limit)
    }
    guard outcome != .exited(0) else { return }
    guard input.commandRun?.hasMetConflict == true else {
      throw AgentFault.programFailed(command.program, outcome)
    }
    Log.info(
      "\(item.subscription): on-change met a newer version of its record, which gets its own run",
      account: item.account)
  }
}
