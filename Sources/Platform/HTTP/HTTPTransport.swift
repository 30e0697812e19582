/// Carries HTTP requests. It follows no redirect and sets no deadline.
@MainLoop
public protocol HTTPTransport: AnyObject, Sendable {
  /// Sends `request` and returns once the headers are in.
  func open(_ request: HTTPRequest) async throws -> HTTPStream
  /// Forgets the connections that are open, which a suspend or a new network may have killed.
  func reset()

  /// Whether the network has changed so that the open connections can carry nothing more.
  var isStranded: Bool { get }
}

/// The request went out, and its connection ended before any reply.
package struct ConnectionClosed: Error, CustomStringConvertible {
  package let description: String

  package init(server: WebAddress, reason: String) {
    description = "\(server) closed the connection without an answer: \(reason)"
  }
}

extension Error {
  /// Whether the system or TLS failed. From ``HTTPClient/open(_:)``, it shows that the request never left.
  package var isLinkFailure: Bool { self is PlatformError || self is TLSError }
}

/// A response whose body is still arriving.
@MainLoop
public struct HTTPStream {
  /// The status and headers.
  public let head: HTTPResponse
  /// Returns the next piece of the decompressed body, which is empty at its end.
  public let read: @MainLoop () async throws -> [UInt8]

  public init(head: HTTPResponse, read: @escaping @MainLoop () async throws -> [UInt8]) {
    self.head = head
    self.read = read
  }
}

/// A body was larger than its reader allows.
public struct SizeLimitError: Error, CustomStringConvertible {
  public let what: String
  public let limit: Int

  public var description: String { "\(what) passes the limit of \(byteCount(limit))" }
}

/// A download was answered with an error.
package struct DownloadRefused: Error, CustomStringConvertible {
  let server: WebAddress
  let status: Int

  package init(server: WebAddress, status: Int) {
    self.server = server
    self.status = status
  }

  package var description: String { "\(server) answered a download with status \(status)" }

  /// Whether the address may only have expired, so that a new one is worth a try.
  package var mayHaveExpired: Bool {
    (400..<500).contains(status) && status != 408 && status != 429
  }

  /// Whether the server is busy or failing, so that the same request may work later.
  package var mayPass: Bool { status >= 500 || status == 408 || status == 429 }

  /// The server's word that it has no such file.
  package var isGone: Bool { status == 404 || status == 410 }
}

/// The server's certificate was refused, or the handshake failed.
public struct TLSError: Error, CustomStringConvertible {
  public let reason: String

  public var description: String { "TLS failed: \(reason)" }
}

extension HTTPStream {
  /// The whole reply. `patience` is how long the server may be silent.
  package func response(limit: Int, what: String, patience: Duration, on clock: any Timekeeper)
    async throws -> HTTPResponse
  {
    try await response(limit: limit, what: what) { try await clock.withDeadline(patience, read) }
  }

  fileprivate func response(
    limit: Int, what: String, reading read: @MainLoop () async throws -> [UInt8]
  ) async throws -> HTTPResponse {
    var pieces: [[UInt8]] = []
    try await drain(limit: limit, what: what, reading: read) { pieces.append($0) }
    var response = head
    response.body = pieces.count == 1 ? pieces[0] : Array(pieces.joined())
    return response
  }

  /// Hands over the body piece by piece, and refuses `what` as soon as it passes `limit`.
  func drain(
    limit: Int, what: String, reading read: @MainLoop () async throws -> [UInt8],
    into consume: ([UInt8]) throws -> Void
  ) async throws {
    let tooLarge = SizeLimitError(what: what, limit: limit)
    guard head.headers["content-length"].flatMap({ Int($0) }) ?? 0 <= limit else { throw tooLarge }
    var count = 0
    while case let piece = try await read(), !piece.isEmpty {
      count += piece.count
      guard count <= limit else { throw tooLarge }
      try consume(piece)
    }
  }
}

extension HTTPTransport {
  public var isStranded: Bool { false }

  /// Sends `request` and reads the whole reply. `what` names it in a ``SizeLimitError``.
  public func send(_ request: HTTPRequest, limit: Int, what: String = "the reply") async throws
    -> HTTPResponse
  {
    let stream = try await open(request)
    return try await stream.response(limit: limit, what: what, reading: stream.read)
  }

  /// Streams an asset to `path`. `headers` go to the first origin only, never along a redirect to
  /// another, and a secure download is never redirected to an insecure one.
  public func download(
    _ url: WebAddress, headers: [String: String] = [:], to path: String, clock: any Timekeeper
  ) async throws {
    try await download(url, headers: headers, to: path, clock: clock) { _ in }
  }

  /// - Parameter progress: Is told how many bytes have come.
  package func download(
    _ url: WebAddress, headers: [String: String] = [:], to path: String, clock: any Timekeeper,
    progress: (Int) -> Void
  ) async throws {
    let patience = Duration.seconds(8)
    var next = url
    for _ in 0..<5 {
      let request = HTTPRequest(
        for: .download, "GET", next, headers: next.origin == url.origin ? headers : [:])
      let stream = try await clock.withDeadline(patience) { try await self.open(request) }
      if stream.head.isSuccess {
        let draft = try Files.Draft(for: path)
        var count = 0
        let read: @MainLoop () async throws -> [UInt8] = {
          try await clock.withDeadline(patience, stream.read)
        }
        try await stream.drain(limit: 256 << 20, what: "the asset", reading: read) { piece in
          try draft.append(piece)
          count += piece.count
          progress(count)
        }
        return try draft.publish()
      }
      guard (300..<400).contains(stream.head.status),
        let target = stream.head.headers["location"].flatMap({ WebAddress($0, relativeTo: next) }),
        target.isSecure || !next.isSecure
      else { throw DownloadRefused(server: next, status: stream.head.status) }
      next = target
    }
    throw PlatformError("\(url) redirects a download too often")
  }
}
