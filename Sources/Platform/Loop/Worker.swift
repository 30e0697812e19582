internal import CGLib

/// A thread with a main context of its own, for C calls that block.
package final class Worker: Sendable {
  private nonisolated(unsafe) let context: OpaquePointer

  package init(name: String) {
    context = g_main_context_new()
    let thread = g_thread_new(
      name,
      { data in
        g_main_context_push_thread_default(OpaquePointer(data))
        while true { g_main_context_iteration(OpaquePointer(data), 1) }
      }, UnsafeMutableRawPointer(context))
    g_thread_unref(thread)
  }

  /// Runs `body` there, after whatever bus signals the thread has yet to see.
  package func run<Value: Sendable>(_ body: @escaping @Sendable () throws -> Value) async throws
    -> Value
  {
    try await withCheckedThrowingContinuation { continuation in
      let job: () -> Void = { continuation.resume(with: Result(catching: body)) }
      let source = g_idle_source_new()
      g_source_set_callback(
        source,
        { data in
          unbox(data, as: (() -> Void).self)()
          return 0
        }, box(job), releaseBox)
      g_source_attach(source, context)
      g_source_unref(source)
    }
  }
}
