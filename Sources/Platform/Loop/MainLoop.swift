internal import CGLib
import Synchronization

/// The actor that runs on GLib's default main context.
///
/// Start tasks with ``spawn(_:)`` and wait with a ``Timekeeper``. One plain task or sleep starts
/// libdispatch's pool, whose thread then wakes the idle process every second for good.
@globalActor
public actor MainLoop {
  public static let shared: MainLoop = MainLoop()
  fileprivate static let executor = Executor()

  public nonisolated var unownedExecutor: UnownedSerialExecutor {
    Self.executor.asUnownedSerialExecutor()
  }

  /// Whether the program has shown that it sees to running the loop.
  fileprivate static let isClaimed = Atomic(false)

  /// Runs the loop on the calling thread. A program that only awaits needs no such call.
  public static func run() -> Never {
    isClaimed.store(true, ordering: .relaxed)
    g_main_context_acquire(nil)
    while true { g_main_context_iteration(nil, 1) }
  }

  /// Runs the loop on a thread of its own, for a program whose main thread is taken.
  public static func runInBackground() {
    isClaimed.store(true, ordering: .relaxed)
    g_thread_unref(g_thread_new("main-loop", { _ in MainLoop.run() }, nil))
  }

  /// Gives the loop a thread when the first call arrives, unless the program runs GLib's loop itself.
  fileprivate static func runIfNobodyDoes() {
    guard !isClaimed.exchange(true, ordering: .relaxed), g_main_context_is_owner(nil) == 0,
      g_main_context_acquire(nil) != 0
    else { return }
    g_main_context_release(nil)
    runInBackground()
  }

  /// Queues `body` from any thread.
  package static func post(_ body: @escaping @MainLoop () -> Void) {
    executor.enqueue(.closure(body))
  }

  /// Lets GLib look at its sockets and timers before long work goes on.
  @MainLoop
  package static func yield() async {
    await withCheckedContinuation { continuation in
      executor.enqueue(.pause)
      post { continuation.resume() }
    }
  }

  /// Returns once every task is waiting for something.
  @MainLoop
  package static func settled() async {
    repeat {
      await withCheckedContinuation { continuation in post { continuation.resume() } }
    } while executor.hasWork
  }

  /// Enters the actor from a C callback, which GLib made on the loop's thread.
  package static func enter(_ body: @MainLoop () -> Void) {
    executor.checkIsolated()
    withoutActuallyEscaping(body) { unsafeBitCast($0, to: (() -> Void).self)() }
  }
}

/// Starts a task that never leaves the main loop.
@discardableResult
public func spawn<Success: Sendable>(_ body: @escaping @MainLoop () async -> Success)
  -> Task<Success, Never>
{
  // Whoever spawns the first task goes on to run the loop.
  MainLoop.isClaimed.store(true, ordering: .relaxed)
  return Task(executorPreference: MainLoop.executor, operation: body)
}

private final class Executor: SerialExecutor, TaskExecutor {
  enum Work: Sendable {
    case job(UnownedJob)
    case closure(@MainLoop () -> Void)
    case pause
  }

  private struct Queue {
    var work: ArraySlice<Work> = []
    var isScheduled = false
  }

  /// How much runs before GLib looks at its sockets again.
  private static let slice = 256
  private let queue = Mutex(Queue())

  var hasWork: Bool { queue.withLock { !$0.work.isEmpty } }

  func enqueue(_ job: consuming ExecutorJob) {
    MainLoop.runIfNobodyDoes()
    enqueue(.job(UnownedJob(job)))
  }

  func enqueue(_ work: Work) {
    let wasScheduled = queue.withLock { queue in
      queue.work.append(work)
      defer { queue.isScheduled = true }
      return queue.isScheduled
    }
    if !wasScheduled {
      g_idle_add_full(G_PRIORITY_DEFAULT, { _ in MainLoop.executor.drain() ? 1 : 0 }, nil, nil)
    }
  }

  /// Returns whether to be called again.
  private func drain() -> Bool {
    for _ in 0..<Self.slice {
      let next = queue.withLock { queue in
        let next = queue.work.popFirst()
        if next == nil { queue = Queue() }
        return next
      }
      switch next {
      case nil: return false
      case .pause: return true
      case .closure(let body): MainLoop.enter(body)
      case .job(let job):
        job.runSynchronously(
          isolatedTo: asUnownedSerialExecutor(), taskExecutor: asUnownedTaskExecutor())
      }
    }
    return true
  }

  func isIsolatingCurrentContext() -> Bool? { g_main_context_is_owner(nil) != 0 }

  func checkIsolated() {
    precondition(g_main_context_is_owner(nil) != 0, "called from outside the main loop")
  }
}
