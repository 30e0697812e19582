import CloudKitModel
import Platform

/// The events in one reply of an ntfy server, as they arrive.
@MainLoop
final class NtfyStream {
  /// The server gave up in the middle of a reply.
  struct ErrorLine: Error, CustomStringConvertible {
    let description: String
    /// What came with it, before it.
    let earlier: [NtfyMessage]
  }

  private(set) var hasEnded = false

  private let stream: HTTPStream
  private let server: WebAddress
  private let clock: any Timekeeper
  private let arrived = Alarm()
  private var lines = LineSplitter(limit: NtfyClient.lineLimit)
  private var reading: Task<Void, Never>?
  private var piece: Result<[UInt8], any Error>?

  init(_ stream: HTTPStream, from server: WebAddress, clock: any Timekeeper) {
    self.stream = stream
    self.server = server
    self.clock = clock
  }

  /// Whether the server has left out part of what was asked for.
  var isTruncated: Bool { stream.head.headers["x-messages-truncated"] == "1" }

  func close() { reading?.cancel() }

  /// The events that the next piece completes. A ``DeadlineError`` leaves the stream usable.
  func next(within limit: Duration) async throws -> [NtfyMessage] {
    reading =
      reading
      ?? spawn { [self] in
        do { piece = .success(try await stream.read()) } catch { piece = .failure(error) }
        arrived.ring()
      }
    await arrived.wait(atMost: limit, on: clock)
    try Task.checkCancellation()
    guard let result = piece else { throw DeadlineError(limit: limit) }
    (piece, reading) = (nil, nil)
    let bytes = try result.get()
    hasEnded = bytes.isEmpty
    var events: [NtfyMessage] = []
    for line in lines.split(bytes) {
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
