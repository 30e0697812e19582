import CloudKitModel
import Diagnostics
import Platform

/// The events in some replies of an ntfy server, as they arrive. It ends with the first of them.
@MainLoop
final class NtfyStream {
  /// The server gave up in the middle of a reply.
  struct ErrorLine: Error, CustomStringConvertible {
    let description: String
    /// What came with it, before it.
    let earlier: [NtfyMessage]
  }

  @MainLoop
  private final class Reply {
    let stream: HTTPStream
    var lines = LineSplitter(limit: NtfyClient.lineLimit)
    var reading: Task<Void, Never>?
    var piece: Result<[UInt8], any Error>?
    var lastHeard: Duration

    init(_ stream: HTTPStream, at uptime: Duration) {
      self.stream = stream
      lastHeard = uptime
    }
  }

  private(set) var hasEnded = false
  private let replies: [Reply]
  private let server: WebAddress
  private let clock: any Timekeeper
  private let idleTimeout: Duration?
  private let arrived = Wakeup()

  /// - Parameter idleTimeout: How long one reply may be silent while the others go on.
  init(
    _ streams: [HTTPStream], from server: WebAddress, clock: any Timekeeper,
    idleTimeout: Duration? = nil
  ) {
    replies = streams.map { Reply($0, at: clock.uptime) }
    self.server = server
    self.clock = clock
    self.idleTimeout = idleTimeout
  }

  /// Whether the server has left out part of what was asked for.
  var isTruncated: Bool {
    replies.contains { $0.stream.head.headers["x-messages-truncated"] == "1" }
  }

  func close() { for reply in replies { reply.reading?.cancel() } }

  /// The events that the next piece completes. A ``DeadlineError`` leaves the stream usable.
  func next(within limit: Duration) async throws -> [NtfyMessage] {
    for reply in replies where reply.reading == nil {
      reply.reading = spawn { [arrived] in
        do { reply.piece = .success(try await reply.stream.read()) } catch {
          reply.piece = .failure(error)
        }
        arrived.ring()
      }
    }
    await arrived.wait(atMost: limit, on: clock)
    try Task.checkCancellation()
    let waiting = replies.filter { $0.piece != nil }
    guard let reply = waiting.min(by: { $0.lastHeard < $1.lastHeard }), let result = reply.piece
    else {
      throw DeadlineError(limit: limit)
    }
    if waiting.count > 1 { arrived.ring() }
    reply.piece = nil
    reply.reading = nil
    reply.lastHeard = clock.uptime
    let bytes = try result.get()
    hasEnded = bytes.isEmpty || replies.contains(where: isDead)
    return try events(in: reply.lines.split(bytes))
  }

  private func isDead(_ reply: Reply) -> Bool {
    guard let idleTimeout, reply.piece == nil else { return false }
    return clock.uptime - reply.lastHeard > idleTimeout
  }

  private func events(in lines: [[UInt8]]) throws -> [NtfyMessage] {
    var events: [NtfyMessage] = []
    for line in lines {

      let json = (try? JSON(parsing: line)) ?? .null
      if let event = NtfyMessage(json: json, server: server) {
        events.append(event)
      } else if let reason = json["error"].string {
        throw ErrorLine(
          description: "\(server) broke off its reply: \(reason.shortened(to: 200))",
          earlier: events)
      } else {
        Log.warning("\(server): skipped a line that is not an ntfy event, or passes 1 MiB")
      }
    }
    return events
  }
}
