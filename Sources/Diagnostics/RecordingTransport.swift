import Platform

/// Passes requests on, and tells the log of each.
@MainLoop
package final class RecordingTransport: HTTPTransport {
  /// Ends an exchange whose reader has let go of it before the end of the body.
  private final class Reading: Sendable {
    let exchange: Exchange

    init(_ exchange: Exchange) { self.exchange = exchange }

    deinit { MainLoop.post { [exchange] in exchange.end(.abandoned) } }
  }

  private let base: any HTTPTransport
  private let account: String
  private let clock: any Timekeeper
  private let log = EventLog.current

  package init(_ base: any HTTPTransport, account: String, clock: any Timekeeper = SystemClock()) {
    self.base = base
    self.account = account
    self.clock = clock
  }

  package var isStranded: Bool { base.isStranded }

  package func reset() { base.reset() }

  package func open(_ request: HTTPRequest) async throws -> HTTPStream {
    let exchange = Exchange(request, account: account, log: log, clock: clock)
    let stream = try await exchange.watching { try await base.open(request) }
    exchange.receive(stream.head)
    let reading = Reading(exchange)
    return HTTPStream(head: stream.head) {
      let piece = try await reading.exchange.watching(stream.read)
      reading.exchange.receive(piece)
      return piece
    }
  }
}
