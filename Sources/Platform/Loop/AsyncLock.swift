/// Lets one task at a time through, in order of arrival.
@MainLoop
package final class AsyncLock {
  package private(set) var isTaken: Bool = false
  private var queue: [CheckedContinuation<Void, Never>] = []

  package init() {}

  package func withLock<Value>(_ body: @MainLoop () async throws -> Value) async rethrows -> Value {
    if isTaken { await withCheckedContinuation { queue.append($0) } }
    isTaken = true
    defer { if queue.isEmpty { isTaken = false } else { queue.removeFirst().resume() } }
    return try await body()
  }
}
