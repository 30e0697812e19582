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

  public var description: String { "no answer within \(limit.components.seconds) s" }
}

extension Timekeeper {
  /// Returns after `delay`, or early when the task is cancelled.
  public func sleep(for delay: Duration) async { await Alarm().wait(atMost: delay, on: self) }

  /// Runs `body`, cancelling it and throwing ``DeadlineError`` once `limit` has passed.
  public func withDeadline<Value: Sendable>(
    _ limit: Duration, _ body: @escaping @MainLoop () async throws -> Value
  ) async throws -> Value {
    let task = spawn { () async -> Result<Value, any Error> in
      do { return .success(try await body()) } catch { return .failure(error) }
    }
    let timer = schedule(after: limit) { task.cancel() }
    defer { timer.cancel() }
    let result = await task.valueForwardingCancellation
    if case .failure = result, task.isCancelled, !Task.isCancelled {
      throw DeadlineError(limit: limit)
    }
    return try result.get()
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

  public var now: Timestamp { Timestamp(milliseconds: Int64(g_get_real_time()) / 1000) }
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
