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
  private var pause: Alarm?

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
      let pause = Alarm()
      self.pause = pause
      switch recover(error) {
      case .backingOff:
        let delay = backoff.next(on: clock)
        let end = clock.uptime + delay
        await pause.wait(atMost: delay, on: clock)
        // The delays follow the length of an outage, not the number of pushes during it.
        if clock.uptime < end { backoff.undo() }
      case .after(let delay): await pause.wait(atMost: delay, on: clock)
      case .notBefore(let delay):
        await clock.sleep(for: delay)
        await pause.wait(atMost: max(backoff.next(on: clock) - delay, .zero), on: clock)
      }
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
