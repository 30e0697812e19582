/// Delays that double up to a cap, spread by jitter so that clients do not retry in step.
@MainLoop
package struct Backoff {
  private let first: Duration
  private let cap: Duration
  private var failures: Int

  package init(first: Duration = .seconds(1), cap: Duration = .seconds(60), failures: Int = 0) {
    self.first = first
    self.cap = cap
    self.failures = failures
  }

  /// Counts a failure, and returns between half and all of its delay.
  package mutating func next(on clock: any Timekeeper) -> Duration {
    defer { failures += 1 }
    return min(first * (1 << min(failures, 20)), cap) * (0.5 + clock.chance() / 2)
  }

  /// Takes the last failure back, because its delay was not waited out.
  package mutating func undo() { failures = max(failures - 1, 0) }

  package mutating func reset() { failures = 0 }
}
