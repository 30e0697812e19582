/// Lets identical requests share one piece of work, which ends when the last of them is cancelled.
@MainLoop
package final class SharedWork<Key: Hashable & Sendable, Value: Sendable> {
  @MainLoop
  private final class Job {
    var task: Task<Void, Never>?
    var waiters: [Wakeup] = []
    var outcome: Result<Value, any Error>?
  }

  private var jobs: [Key: Job] = [:]

  package init() {}

  package func value(for key: Key, _ body: @escaping @MainLoop () async throws -> Value)
    async throws -> Value
  {
    try Task.checkCancellation()
    let job = jobs[key] ?? start(key, body)
    let done = Wakeup()
    job.waiters.append(done)
    await done.wait()
    job.waiters.removeAll { $0 === done }
    if let outcome = job.outcome { return try outcome.get() }
    if job.waiters.isEmpty {
      job.task?.cancel()
      jobs[key] = nil
    }
    throw CancellationError()
  }

  private func start(_ key: Key, _ body: @escaping @MainLoop () async throws -> Value) -> Job {
    let job = Job()
    jobs[key] = job
    job.task = spawn { [self] in
      job.outcome = await Result(awaiting: body)
      if jobs[key] === job { jobs[key] = nil }
      for waiter in job.waiters { waiter.ring() }
    }
    return job
  }
}

extension Result where Failure == any Error {
  @MainLoop
  package init(awaiting body: @MainLoop () async throws -> Success) async {
    do { self = .success(try await body()) } catch { self = .failure(error) }
  }
}
