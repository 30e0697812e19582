import Diagnostics
import Platform

/// Takes the failures that no caller is waiting to hear of.
@MainLoop
final class FailureLog {
  private let onStoreFailure: (DatabaseError) -> Void

  private let clock: any Timekeeper

  init(clock: any Timekeeper, onStoreFailure: @escaping (DatabaseError) -> Void) {
    self.onStoreFailure = onStoreFailure
    self.clock = clock
  }

  func report(_ error: any Error, while activity: String) {
    if error is CancellationError { return }
    if let error = error as? DatabaseError { return onStoreFailure(error) }
    Log.warning("\(activity): \(error)")
  }

  func attempt(_ activity: String, _ body: () throws -> Void) {
    do { try body() } catch { report(error, while: activity) }
  }

  /// Repeats a write until the store takes it, so that what has happened is not done again.
  func persist(_ write: () throws -> Void) async throws {
    var backoff = Backoff(cap: .seconds(10))
    while true {
      do { return try write() } catch let error as DatabaseError where !error.isDamage {
        onStoreFailure(error)
      }
      await clock.sleep(for: backoff.next(on: clock))
      try Task.checkCancellation()
    }
  }
}
