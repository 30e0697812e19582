import CloudKitModel
import Platform

/// When to try again after a failure.
enum Retry {
  case backingOff
  /// After this long, or sooner on a reconnect.
  case after(Duration)
  /// With back-off, and whatever happens not before the server's `retryAfter`.
  case notBefore(Duration)
}

/// Keeps a piece of work going: it never gives up, and never spins.
@MainLoop
final class Supervisor {
  private let clock: any Timekeeper
  private var backoff = Backoff()
  private var attempt: Task<(any Error)?, Never>?
  private var pause: Wakeup?
  /// The failure whose `retryAfter` is being waited out.
  private var throttling: (any Error)?
  private var waiters: [Waiter] = []

  /// Somebody who waits for a catch-up.
  @MainLoop
  private final class Waiter {
    let done = Wakeup()
    var isUnderWay = false
    var failure: (any Error)?
  }

  init(clock: any Timekeeper) { self.clock = clock }

  /// Repeats `work` until this task is cancelled, asking `recover` about each failure.
  func run(_ work: @escaping @MainLoop () async throws -> Void, recover: (any Error) -> Retry) async
  {
    while !Task.isCancelled {
      let attempt = spawn { () -> (any Error)? in
        do { try await work() } catch { return error }
        return nil
      }
      self.attempt = attempt
      guard let error = await attempt.valueForwardingCancellation, !attempt.isCancelled else {
        continue
      }
      let pause = Wakeup()
      self.pause = pause
      let retry = recover(error)
      release(waiters, with: error)
      switch retry {
      case .backingOff:
        let delay = backoff.next(on: clock)
        let end = clock.uptime + delay
        await pause.wait(atMost: delay, on: clock)
        // The delays follow the length of an outage, not the number of pushes during it.
        if clock.uptime < end { backoff.undo() }
      case .after(let delay): await pause.wait(atMost: delay, on: clock)
      case .notBefore(let delay):
        throttling = error
        await clock.sleep(for: delay)
        throttling = nil
        await pause.wait(atMost: max(backoff.next(on: clock) - delay, .zero), on: clock)
      }
    }
    release(waiters, with: RefreshFailure(reasons: ["the account was restarted. Try again"]))
  }

  /// Returns once the work has caught up from now on, and throws if it fails first.
  func waitForCatchUp() async throws {
    if let throttling { throw throttling }
    let waiter = Waiter()
    waiters.append(waiter)
    await waiter.done.wait()
    waiters.removeAll { $0 === waiter }
    try Task.checkCancellation()
    if let failure = waiter.failure { throw failure }
  }

  /// Returns whether anybody has asked for a catch-up since the last one began.
  @discardableResult
  func beginCatchUp() -> Bool {
    defer { for waiter in waiters { waiter.isUnderWay = true } }
    return waiters.contains { !$0.isUnderWay }
  }

  /// - Parameter shortfalls: What could not be read.
  func endCatchUp(shortfalls: [String]) {
    release(waiters.filter(\.isUnderWay), with: shortfalls.nonEmpty.map(RefreshFailure.init))
  }

  private func release(_ released: [Waiter], with failure: (any Error)?) {
    waiters.removeAll { waiter in released.contains { $0 === waiter } }
    for waiter in released {
      waiter.failure = failure
      waiter.done.ring()
    }
  }

  /// The next failure starts a new series of delays.
  func noteProgress() { backoff.reset() }

  /// Cuts a pause short, if there is one.
  func retryNow() { pause?.ring() }

  /// Abandons what is under way, and starts again at once.
  func restart() {
    backoff.reset()
    attempt?.cancel()
    retryNow()
  }
}
