internal import CGLib
import CloudKitModel

/// Something that goes on until it is cancelled: a timer, a watch or a subscription.
@MainLoop
public final class Registration {
  private var undo: (() -> Void)?

  public init(undo: @escaping () -> Void) { self.undo = undo }

  public func cancel() {
    let undo = undo
    self.undo = nil
    undo?()
  }
}

/// Time and chance, which a simulation replaces.
@MainLoop
public protocol Timekeeper: AnyObject, Sendable {
  /// The wall clock, which may be wrong and may jump.
  var now: Timestamp { get }
  /// Time that only moves forward. It stands still during suspend.
  var uptime: Duration { get }
  /// A number from 0 to 1, for jitter.
  func chance() -> Double
  func schedule(after delay: Duration, _ body: @escaping @MainLoop () -> Void) -> Registration
}

/// An operation took longer than it was given.
public struct DeadlineError: Error, CustomStringConvertible {
  public let limit: Duration

  package init(limit: Duration) { self.limit = limit }

  public var description: String { "no answer within \(limit.components.seconds) s" }
}

extension Timekeeper {
  /// Returns after `delay`, or early when the task is cancelled.
  public func sleep(for delay: Duration) async { await Wakeup().wait(atMost: delay, on: self) }

  /// A function that calls `body` once its own calls have paused for `delay`.
  package func debounced(by delay: Duration, _ body: @escaping @MainLoop () -> Void)
    -> @MainLoop () -> Void
  {
    var timer: Registration?
    return { [self] in
      timer?.cancel()
      timer = schedule(after: delay, body)
    }
  }

  /// Runs `body`, and throws ``DeadlineError`` once `limit` has passed. After that, or a
  /// cancellation, `body` is cancelled and not waited for.
  public func withDeadline<Value: Sendable>(
    _ limit: Duration, _ body: @escaping @MainLoop () async throws -> Value
  ) async throws -> Value {
    try Task.checkCancellation()
    var outcome: Result<Value, any Error>?
    let finished = Wakeup()
    let task = spawn {
      outcome = await Result(awaiting: body)
      finished.ring()
    }
    await finished.wait(atMost: limit, on: self)
    if let outcome { return try outcome.get() }
    task.cancel()
    try Task.checkCancellation()
    throw DeadlineError(limit: limit)
  }
}

extension Task where Failure == Never {
  /// Waits for this task, and cancels it if the waiting task is cancelled.
  @MainLoop
  package var valueForwardingCancellation: Success {
    get async {
      await withTaskCancellationHandler {
        await value
      } onCancel: {
        cancel()
      }
    }
  }
}

/// The real clocks, with GLib's timers.
@MainLoop
public final class SystemClock: Timekeeper {
  public init() {}

  package nonisolated static var wallTime: Timestamp {
    Timestamp(milliseconds: Int64(g_get_real_time()) / 1000)
  }

  public var now: Timestamp { Self.wallTime }
  public var uptime: Duration { .microseconds(g_get_monotonic_time()) }

  public func chance() -> Double { .random(in: 0...1) }

  public func schedule(after delay: Duration, _ body: @escaping @MainLoop () -> Void)
    -> Registration
  {
    // Rounded up, so that a deadline has passed when its timer fires.
    let milliseconds = (delay + .microseconds(999)).milliseconds
    return attach(g_timeout_source_new(guint(clamping: milliseconds)), repeats: false, body)
  }
}
