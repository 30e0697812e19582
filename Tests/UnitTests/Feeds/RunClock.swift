import CloudKitModel
import Harness
import Platform

/// The world's clock as one run of the agent has it. After a crash none of its timers fires.
@MainLoop
final class RunClock: Timekeeper {
  var isStopped = false
  private let base: ManualClock

  init(_ base: ManualClock) { self.base = base }

  var uptime: Duration { base.uptime }
  var now: Timestamp { base.now }

  func chance() -> Double { base.chance() }

  func schedule(after delay: Duration, _ body: @escaping @MainLoop () -> Void) -> Registration {
    base.schedule(after: delay) { [self] in if !isStopped { body() } }
  }

  func haltIfStopped() async throws {
    guard isStopped else { return }
    await Wakeup().wait()
    throw CancellationError()
  }
}
