internal import CGLib

/// A GIO operation that has been started.
@MainLoop
package final class Pending<Value: Sendable> {
  typealias Start = (
    UnsafeMutablePointer<GCancellable>, GAsyncReadyCallback, UnsafeMutableRawPointer
  ) -> Void
  typealias Finish = (OpaquePointer?, ErrorSlot) -> Value

  private let cancellable = Object(taking: g_cancellable_new())
  private var outcome: Result<Value, any Error>?
  private var waiter: CheckedContinuation<Value, any Error>?

  init(_ start: Start, finish: @escaping Finish) {
    let complete: (OpaquePointer?) -> Void = { [self] result in
      settle(Result { try checked { finish(result, $0) } })
    }
    start(cancellable.cast(), callCompletion, box(complete))
  }

  /// For one task to await. Cancelling that task cancels the operation and ends the wait at once,
  /// since a library may be slow to notice.
  package var value: Value {
    get async throws {
      if let outcome { return try outcome.get() }
      return try await withTaskCancellationHandler {
        try await withCheckedThrowingContinuation { waiter = $0 }
      } onCancel: {
        MainLoop.post {
          self.settle(.failure(CancellationError()))
          g_cancellable_cancel(self.cancellable.cast())
        }
      }
    }
  }

  private func settle(_ result: Result<Value, any Error>) {
    guard outcome == nil else { return }
    outcome = result
    waiter?.resume(with: result)
    waiter = nil
  }
}

/// Starts a GIO operation and awaits it.
@MainLoop
func perform<Value: Sendable>(
  _ start: Pending<Value>.Start, finish: @escaping Pending<Value>.Finish
) async throws -> Value {
  try Task.checkCancellation()
  return try await Pending(start, finish: finish).value
}

private let callCompletion: GAsyncReadyCallback = { _, result, data in
  unbox(data, as: ((OpaquePointer?) -> Void).self)(result)
  releaseBox(data)
}
