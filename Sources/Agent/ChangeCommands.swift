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

  /// Linux refuses to start a program with a longer argument or variable.
  private static let argumentLimit = 128 << 10

  private let queue: CommandQueue
  private let records: Records
  private let cache: RecordCache
  private let preferences: Preferences
  private let notices: Notices
  private let failures: FailureLog
  private let clock: any Timekeeper
  /// By subscription.
  private var queues: [String: Task<Void, Never>] = [:]
  /// By subscription: how many have been dealt with since its queue was last empty.
  private(set) var done: [String: Int] = [:]
  private var isStopped = false

  init(
    queue: CommandQueue, records: Records, cache: RecordCache, preferences: Preferences,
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
        try await attempt(command, for: item)
      } catch {
        failures.report(error, while: "\(name): on-change")
        await clock.sleep(for: .seconds(5))
      }
    }
  }

  private func attempt(_ command: CommandTemplate, for item: Item) async throws {
    let failure: any Error
    var record: Record?
    defer { record.map(cache.release) }
    do {
      record = try await records.recordAsChanged(of: item)
      if let record { try await run(command, on: record, for: item) }
      done[item.subscription, default: 0] += 1
      return try await failures.persist { try queue.finish(item) }
    } catch {
      failure = error
    }
    try Task.checkCancellation()
    // An asset waits for its server, which is no failure of the command.
    if record == nil, !records.canReachServer(of: item) {
      return await clock.sleep(for: .seconds(10))
    }
    let tries = try queue.countFailure(of: item)
    Log.warning(
      "\(item.subscription): on-change failed, try \(tries) of \(Self.tryLimit): \(failure)",
      account: item.account)
    let isPermanent = if case AgentFault.argumentTooLong = failure { true } else { false }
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

  private func run(_ command: CommandTemplate, on record: Record, for item: Item) async throws {
    let input = try HandlerInput(
      record, of: item, purpose: "change", state: preferences.appState, isStale: false,
      references: await records.references(command.parameters, of: record, for: item), cache: cache)
    let sizes = command.arguments(input.values).map(\.utf8.count)
    if sizes.contains(where: { $0 >= Self.argumentLimit }) {
      throw AgentFault.argumentTooLong
    }
    let process = try input.run(command)
    let limit = preferences.settings.agent.onChangeTimeout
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
    guard outcome == .exited(0) else { throw AgentFault.programFailed(command.program, outcome) }
  }
}
