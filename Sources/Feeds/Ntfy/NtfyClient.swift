import CloudKitModel
import Configuration
import Platform

/// Reads an ntfy server's JSON streams.
@MainLoop
package struct NtfyClient {
  /// The server answered with an error.
  package struct Refusal: Error, CustomStringConvertible {
    package let status: Int
    let retryAfter: Duration?
    package let description: String

    package var wantsSignIn: Bool { status == 401 || status == 403 }
  }

  private static let lineLimit = 1 << 20

  private let server: WebAddress
  private let transport: any HTTPTransport
  private let clock: any Timekeeper
  private let headers: [String: String]

  /// - Parameter secret: An access token, or `USER:PASSWORD`.
  package init(
    server: WebAddress, secret: String?, transport: any HTTPTransport, clock: any Timekeeper
  ) {
    self.server = server
    self.transport = transport
    self.clock = clock
    headers =
      secret.map {
        ["authorization": $0.contains(":") ? "Basic \($0.utf8.base64)" : "Bearer \($0)"]
      } ?? [:]
  }

  /// Throws unless an ntfy server answers, and takes the secret if there is one.
  package func checkHealth() async throws {
    let request = HTTPRequest("GET", server.appending("/v1/health"), headers: headers)
    let response = try await clock.withDeadline(.seconds(10)) {
      try await transport.send(request, limit: Self.lineLimit)
    }
    guard (try? JSON(parsing: response.body))?["healthy"].present != nil else {
      throw refusal(response, body: response.body)
    }
  }

  /// Hands over the cached messages from `since` on, and returns the server's time.
  @discardableResult
  package func poll(_ topics: [String], since: String, into consume: ([NtfyMessage]) throws -> Void)
    async throws -> Timestamp
  {
    try await read(
      topics, query: ["poll": "1", "since": since], patience: .seconds(30), into: consume)
      ?? clock.now
  }

  /// Hands over the events from `since` on, until the server ends the stream or falls silent.
  func stream(
    _ topics: [String], since: String, idleTimeout: Duration,
    into consume: ([NtfyMessage]) throws -> Void
  ) async throws {
    _ = try await read(topics, query: ["since": since], patience: idleTimeout, into: consume)
  }

  func download(_ url: WebAddress, to path: String) async throws {
    try await transport.download(
      url, headers: url.origin == server.origin ? headers : [:], to: path, clock: clock)
  }

  private func refusal(_ head: HTTPResponse, body: [UInt8]) -> Refusal {
    let reason =
      (try? JSON(parsing: body))?["error"].string?.shortened(to: 200)
      ?? "a reply that is not ntfy's"
    return Refusal(
      status: head.status, retryAfter: head.retryAfter,
      description: "\(server.text) answered with status \(head.status): \(reason)")
  }

  private func read(
    _ topics: [String], query: KeyValuePairs<String, String?>, patience: Duration,
    into consume: ([NtfyMessage]) throws -> Void
  ) async throws -> Timestamp? {
    let request = HTTPRequest(
      "GET", server.appending("/\(topics.joined(separator: ","))/json", query: query),
      headers: headers)
    let stream = try await clock.withDeadline(min(patience, .seconds(30))) {
      try await transport.open(request)
    }
    guard stream.head.isSuccess, stream.head.headers["content-type"]?.contains("html") != true
    else {
      throw refusal(stream.head, body: try await clock.withDeadline(patience, stream.read))
    }
    var lines = LineSplitter(limit: Self.lineLimit)
    var pending: [NtfyMessage] = []
    while true {
      let piece = try await clock.withDeadline(patience, stream.read)
      pending += lines.split(piece).compactMap { line in
        let message = (try? JSON(parsing: line)).flatMap { NtfyMessage(json: $0, server: server) }
        if message == nil {
          Log.warning("\(server): skipped a line that is not an ntfy event, or passes 1 MiB")
        }
        return message
      }
      // A poll ends by itself, so its small pieces can share a commit.
      if piece.isEmpty || query.first?.key != "poll" || pending.count >= 500 {
        if !pending.isEmpty { try consume(pending) }
        pending = []
      }
      if piece.isEmpty { return stream.head.date }
    }
  }
}

/// Cuts a stream into lines, however its reads fall.
package struct LineSplitter {
  private let limit: Int
  private var partial: [UInt8] = []

  /// A line longer than `limit` comes out cut short, and the rest of it is not kept.
  package init(limit: Int) { self.limit = limit }

  /// The lines that `piece` completes. An empty piece is the end of the stream.
  package mutating func split(_ piece: [UInt8]) -> [[UInt8]] {
    var lines: [[UInt8]] = []
    let parts = piece.split(separator: UInt8(ascii: "\n"), omittingEmptySubsequences: false)
    for (index, part) in parts.enumerated() {
      partial += part.prefix(limit - partial.count)
      guard index < parts.count - 1 || piece.isEmpty else { break }
      if partial.contains(where: { $0 > 32 }) { lines.append(partial) }
      partial = []
    }
    return lines
  }
}
