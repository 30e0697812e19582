import CloudKitModel
import LocalServer
import Platform

/// Time that moves only when it is told to, and chance from a seed.
@MainLoop
package final class ManualClock: Timekeeper {
  package private(set) var uptime: Duration = .zero
  /// How far the wall clock has been set away from the true time.
  package var wallError: Duration = .zero
  package var generator: SeededGenerator
  private var timers: [Int: (time: Duration, body: @MainLoop () -> Void)] = [:]
  private var timerCount = 0

  package init(seed: UInt64 = 0) { generator = SeededGenerator(seed: seed) }

  package var now: Timestamp { Timestamp(milliseconds: 1_900_000_000_000) + uptime + wallError }

  package func chance() -> Double { .random(in: 0..<1, using: &generator) }

  package func schedule(after delay: Duration, _ body: @escaping @MainLoop () -> Void)
    -> Registration
  {
    timerCount += 1
    timers[timerCount] = (uptime + max(delay, .zero), body)
    return Registration { [self, id = timerCount] in timers[id] = nil }
  }

  /// Fires the timers that fall due in order, and lets every task come to rest after each.
  package func advance(by span: Duration) async {
    let end = uptime + span
    await MainLoop.settled()
    while let (id, timer) = timers.min(by: { ($0.value.time, $0.key) < ($1.value.time, $1.key) }),
      timer.time <= end
    {
      timers[id] = nil
      uptime = timer.time
      timer.body()
      await MainLoop.settled()
    }
    uptime = end
  }
}

/// Carries requests to a server in this process, through whatever `route` does to them.
@MainLoop
package final class DirectTransport: HTTPTransport {
  private let route: @MainLoop (HTTPRequest) async throws -> HTTPResponse

  private let clock: (any Timekeeper)?
  package var isStranded: Bool = false

  /// - Parameter clock: Paces a slow body.
  package init(
    clock: (any Timekeeper)? = nil,
    _ route: @escaping @MainLoop (HTTPRequest) async throws -> HTTPResponse
  ) {
    self.clock = clock
    self.route = route
  }

  package convenience init(to cloud: LocalCloud) { self.init { await cloud.respond(to: $0) } }

  package func open(_ request: HTTPRequest) async throws -> HTTPStream {
    let response = try await route(request)
    try Task.checkCancellation()
    var body = response.body[...]
    switch response.delivery {
    case .hangUp: throw ConnectionClosed(server: request.url, reason: "end of stream")
    case .atOnce:
      return HTTPStream(head: response) {
        defer { body = [] }
        return Array(body)
      }
    case .paced(let rate):
      return HTTPStream(head: response) { [clock] in
        await clock?.sleep(for: .seconds(min(rate, body.count)) / rate)
        defer { body = body.dropFirst(rate) }
        return Array(body.prefix(rate))
      }
    }
  }

  package func reset() { isStranded = false }
}
