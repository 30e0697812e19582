/// Serves a request at once, and those that come meanwhile together in the next round.
///
/// A round is cancelled when the last of its callers is.
@MainLoop
package final class Batcher<Request: Sendable, Reply: Sendable> {
  @MainLoop
  private final class Call {
    let request: Request
    let done = Wakeup()
    var reply: Reply?
    var hasLeft = false

    init(_ request: Request) { self.request = request }
  }

  private let countInRound: ([Request]) -> Int
  private let serve: @MainLoop ([Request]) async -> [Reply]
  private var waiting: [Call] = []
  private var round: (calls: [Call], task: Task<Void, Never>)?

  /// - Parameters:
  ///   - countInRound: How many of those that wait, from the oldest on, go together. The oldest goes in any case.
  ///   - serve: Gives a reply for each request, in their order.
  package init(
    countInRound: @escaping ([Request]) -> Int,
    serve: @escaping @MainLoop ([Request]) async -> [Reply]
  ) {
    self.countInRound = countInRound
    self.serve = serve
  }

  /// It throws only if the task is cancelled.
  package func reply(to request: Request) async throws -> Reply {
    try Task.checkCancellation()
    let call = Call(request)
    waiting.append(call)
    startRound()
    await call.done.wait()
    if let reply = call.reply { return reply }
    call.hasLeft = true
    waiting.removeAll { $0 === call }
    if let round, round.calls.allSatisfy(\.hasLeft) { round.task.cancel() }
    throw CancellationError()
  }

  private func startRound() {
    guard round == nil, !waiting.isEmpty else { return }
    let calls = Array(waiting.prefix(max(countInRound(waiting.map(\.request)), 1)))
    waiting.removeFirst(calls.count)
    let task = spawn { [self] in
      for (call, reply) in zip(calls, await serve(calls.map(\.request))) {
        call.reply = reply
        call.done.ring()
      }
      round = nil
      startRound()
    }
    round = (calls, task)
  }
}
