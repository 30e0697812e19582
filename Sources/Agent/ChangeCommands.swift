import CloudKitModel
import Configuration
import Desktop
import Inbox
import Platform

/// Runs `on-change`: for each subscription in order, one at a time, until it succeeds or is parked.
@MainLoop
final class ChangeCommands {
  private static let tryLimit = 10

  private let context: AgentContext
  /// By subscription.
  private var queues: [String: Task<Void, Never>] = [:]
  private var isStopped = false

  private var inbox: Inbox { context.inbox }

  init(context: AgentContext) { self.context = context }

  /// Starts the queues of these subscriptions, where they have a command and are not running.
  func wake(_ subscriptions: some Sequence<String>) {
    for name in subscriptions
    where !isStopped && queues[name] == nil && context.subscription(named: name)?.onChange != nil {
      queues[name] = spawn { [self] in
        await drain(name)
        queues[name] = nil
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
    while !Task.isCancelled, let command = context.subscription(named: name)?.onChange {
      do {
        guard let item = try inbox.nextCommand(of: name) else { return }
        try await attempt(command, for: item)
      } catch {
        context.report(error, while: "\(name): on-change")
        await context.clock.sleep(for: .seconds(5))
      }
    }
  }

  private func attempt(_ command: CommandTemplate, for item: Item) async throws {
    let failure: any Error
    var record: Record?
    do {
      record = try await self.record(of: item)
      if let record { try await run(command, on: record, for: item) }
      return try await context.persist { try inbox.finishCommand(for: item) }
    } catch {
      failure = error
    }
    try Task.checkCancellation()
    // An asset waits for its server, which is no failure of the command.
    let state = context.accounts[item.account]?.status.state
    if record == nil, [.starting, .offline, .signedOut].contains(state) {
      return await context.clock.sleep(for: .seconds(10))
    }
    let tries = try inbox.countFailure(for: item)
    Log.warning(
      "\(item.subscription): on-change failed, try \(tries) of \(Self.tryLimit): \(failure)")
    guard tries >= Self.tryLimit else {
      var backoff = Backoff(cap: .seconds(300), failures: tries - 1)
      return await context.clock.sleep(for: backoff.next(on: context.clock))
    }
    try inbox.parkCommand(for: item)
    context.notices.tell(
      "on-change " + item.subscription, "on-change failed for \(item.subscription)",
      "\(failure). The change is parked, and later ones go on. To run it again: ckbell retry")
  }

  private func run(_ command: CommandTemplate, on record: Record, for item: Item) async throws {
    let process = try Handover(
      record, of: item, purpose: "change", state: context.appState, isStale: false,
      cache: context.cache
    ).run(command)
    let limit = context.settings.agent.onChangeTimeout
    var outcome = try? await context.clock.withDeadline(limit) { try await process.wait() }
    if outcome == nil, Task.isCancelled {
      // The agent is leaving. A run that is nearly done need not be repeated at the next start.
      outcome = await spawn {
        try? await SystemClock().withDeadline(.seconds(2)) { try await process.wait() }
      }.value
    }
    guard let outcome else {
      await process.end()
      throw PlatformError(
        "\(command.program) was ended, since it had not finished after \(limit.text)")
    }
    guard outcome == .exited(0) else { throw PlatformError("\(command.program) \(outcome)") }
  }

  /// The record as the change left it. Its assets' URLs expire, and then a fresh copy has to do.
  private func record(of item: Item) async throws -> Record {
    let copy =
      try inbox.copy(of: item) ?? Record(name: item.address?.name ?? "", type: item.recordType)
    let download = context.download(for: item)
    let first = await context.cache.withAssets(
      copy, of: item, download: item.reason == .deleted ? nil : download)
    guard let failure = first.failure, !(failure is SizeLimitError), let address = item.address,
      let fresh = try await context.feed(for: item).fetch(address, lastCopy: copy)
    else { return first.record }
    let second = await context.cache.withAssets(fresh, of: item, download: download)
    if let failure = second.failure { throw failure }
    return second.record
  }
}
