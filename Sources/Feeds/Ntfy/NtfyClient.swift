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

    /// Whether ntfy itself answered, and not something in front of it.
    var isFromNtfy = true

    package var wantsSignIn: Bool { isFromNtfy && (status == 401 || status == 403) }

    /// One forbidden or reserved topic fails a whole request.
    package var mayBeAboutATopic: Bool { isFromNtfy && [400, 403, 404].contains(status) }
  }

  static let lineLimit = 1 << 20
  /// A server with the default limits grants one more request after this long.
  static let refill = Duration.seconds(5)
  /// Newer servers refuse a request for many more.
  private static let topicLimit = 100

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
    let request = HTTPRequest(
      for: .api("v1/health"), "GET", server.appending("/v1/health"), headers: headers)
    let response = try await clock.withDeadline(.seconds(10)) {
      try await transport.send(request, limit: Self.lineLimit)
    }
    guard (try? JSON(parsing: response.body))?["healthy"].present != nil else {
      throw refusal(response, body: response.body)
    }
  }

  /// `nil` if the server does not say.
  func serverTime() async throws -> Timestamp? {
    let request = HTTPRequest(
      for: .api("v1/health"), "GET", server.appending("/v1/health"), headers: headers)
    return try await clock.withDeadline(.seconds(10)) {
      try await transport.send(request, limit: Self.lineLimit)
    }.date
  }

  /// The name of the user whom the secret belongs to; `nil` if the server does not say.
  func userName() async throws -> String? {
    let request = HTTPRequest(
      for: .api("v1/account"), "GET", server.appending("/v1/account"), headers: headers)
    let response = try await clock.withDeadline(.seconds(30)) {
      try await transport.send(request, limit: Self.lineLimit)
    }
    guard response.isSuccess || response.status == 404 else {
      throw refusal(response, body: response.body)
    }
    guard response.isSuccess else { return nil }
    // A page in place of JSON is a portal's, and must not pass for a server that names nobody.
    do { return try JSON(parsing: response.body)["username"].string } catch {
      throw refusal(response, body: response.body)
    }
  }

  /// Hands over the cached messages from `since` on.
  package func poll(
    _ topics: [String], since: String,
    into consume: @MainLoop ([NtfyMessage]) async throws -> Void = { _ in }
  ) async throws {
    for batch in topics.batches(of: Self.topicLimit) {
      let reply = try await open(batch, for: .ntfyPoll, query: ["poll": "1", "since": since])
      let stream = NtfyStream([reply], from: server, clock: clock)
      defer { stream.close() }
      var pending: [NtfyMessage] = []
      while !stream.hasEnded {
        pending += try await stream.next(within: .seconds(30))
        // A poll ends by itself, so its small pieces can share a commit.
        if pending.count >= 5000 || stream.hasEnded {
          try await consume(pending)
          pending = []
        }
      }
    }
  }

  /// The events from `since` on: first the cached ones, and then each as it comes.
  func stream(_ topics: [String], since: String, patience: Duration) async throws -> NtfyStream {
    var replies: [HTTPStream] = []
    for batch in topics.batches(of: Self.topicLimit) {
      replies.append(
        try await open(batch, for: .ntfyStream, query: ["since": since], patience: patience))
    }
    return NtfyStream(replies, from: server, clock: clock, idleTimeout: patience)
  }

  /// - Parameter isPromised: The server has said that it keeps the file at this time.
  func download(_ url: WebAddress, to path: String, isPromised: Bool, progress: (Int) -> Void)
    async throws
  {
    func attempt() async throws {
      try await transport.download(
        url, headers: url.origin == server.origin ? headers : [:], to: path, clock: clock,
        progress: progress)
    }
    if isPromised { try await onceStored(attempt) } else { try await attempt() }
  }

  /// The text of a message that the server has made a file of.
  func longText(at url: WebAddress) async throws -> String {
    try await onceStored { try await text(at: url) }
  }

  private func text(at url: WebAddress) async throws -> String {
    let patience = Duration.seconds(8)
    let reply = try await clock.withDeadline(patience) {
      try await transport.open(HTTPRequest(for: .download, "GET", url, headers: headers))
    }
    // The server cuts a refusal short, so only its head is read.
    guard reply.head.isSuccess else {
      throw DownloadRefused(server: url, status: reply.head.status)
    }
    let response = try await reply.response(
      limit: Self.lineLimit, what: "the text", patience: patience, on: clock)
    return String(decoding: response.body, as: UTF8.self)
  }

  /// The server sends a message before it has stored it, and until then denies that its file exists.
  private func onceStored<Value>(_ fetch: () async throws -> Value) async throws -> Value {
    for pause in [20, 100, 500] {
      do {
        return try await fetch()
      } catch let refusal as DownloadRefused where refusal.isGone {
        await clock.sleep(for: .milliseconds(pause))
        try Task.checkCancellation()
      }
    }
    return try await fetch()
  }

  private func refusal(_ head: HTTPResponse, body: [UInt8]) -> Refusal {
    let reason = (try? JSON(parsing: body))?["error"].string?.shortened(to: 200)
    let other = ["a reply that is not ntfy's", head.gatewayAdvice(for: server)].compactMap(\.self)
      .joined(separator: ". ")
    return Refusal(
      status: head.status, retryAfter: head.retryAfter,
      description: "\(server.text) answered with status \(head.status): \(reason ?? other)",
      isFromNtfy: reason != nil)
  }

  private func open(
    _ topics: [String], for purpose: HTTPRequest.Purpose, query: KeyValuePairs<String, String?>,
    patience: Duration = .seconds(30)
  ) async throws -> HTTPStream {
    let request = HTTPRequest(
      for: purpose, "GET", server.appending("/\(topics.joined(separator: ","))/json", query: query),
      headers: headers)
    let stream = try await clock.withDeadline(min(patience, .seconds(30))) {
      try await transport.open(request)
    }
    guard stream.head.isSuccess, stream.head.headers["content-type"]?.contains("html") != true
    else {
      throw refusal(stream.head, body: try await clock.withDeadline(patience, stream.read))
    }
    return stream
  }
}
