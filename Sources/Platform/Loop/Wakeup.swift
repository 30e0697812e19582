/// Wakes the one task that waits on it. A ring with nobody waiting is kept for the next wait.
@MainLoop
package final class Wakeup {
  private var hasRung = false
  private var waiter: CheckedContinuation<Void, Never>?

  package init() {}

  package func ring() {
    hasRung = true
    release()
  }

  /// Returns when the wakeup rings or the task is cancelled.
  package func wait() async {
    defer { hasRung = false }
    guard !hasRung, !Task.isCancelled else { return }
    await withTaskCancellationHandler {
      await withCheckedContinuation { waiter = $0 }
    } onCancel: {
      MainLoop.post { self.release() }
    }
  }

  /// Also returns once `limit` has passed, if there is one.
  package func wait(atMost limit: Duration?, on clock: any Timekeeper) async {
    let timer = limit.map { clock.schedule(after: $0) { self.release() } }
    await wait()
    timer?.cancel()
  }

  private func release() {
    waiter?.resume()
    waiter = nil
  }
}
