import CloudKitModel
import FoundationEssentials
import Platform

/// A client for one environment of one CloudKit container.
@MainLoop
public final class Container {
  /// The server answered, but not as CloudKit does. A captive portal does that.
  public struct UnexpectedReply: Error, CustomStringConvertible {
    public let server: WebAddress
    public let status: Int
    var advice: String?

    public var description: String {
      "\(server) sent a reply with status \(status) that is not CloudKit's. "
        + (advice ?? "Check the server's address, and whether this network wants a sign-in")
    }
  }

  public nonisolated static let replyLimit: Int = 64 << 20
  private static let deadline = Duration.seconds(30)
  /// A longer `retryAfter` is left to the caller.
  private static let longestRetryWait = Duration.seconds(3)

  public let server: WebAddress
  public let identifier: String
  public let environment: ContainerEnvironment
  /// Names this device to the server, which sends it no push for its own writes.
  public let clientID: String
  /// The time in the latest reply, cut to the second.
  public private(set) var serverTime: Timestamp?

  let transport: any HTTPTransport
  let clock: any Timekeeper
  private var pageSize = PageSize()
  /// Sources disagree on how a GET is signed, so the other way is tried after a refusal.
  private var hashesEmptyBody = true
  private let authentication: Authentication
  /// How far the server's clock is ahead of this computer's.
  private var clockOffset = Duration.zero
  private var throttle: (error: CloudKitError, until: Duration)?

  public init(
    server: WebAddress, identifier: String, environment: ContainerEnvironment,
    authentication: Authentication, clientID: String = UUID().uuidString,
    transport: any HTTPTransport = HTTPClient(), clock: any Timekeeper = SystemClock()
  ) {
    self.server = server
    self.identifier = identifier
    self.environment = environment
    self.authentication = authentication
    self.clientID = clientID
    self.transport = transport
    self.clock = clock
  }

  public func database(_ scope: DatabaseScope) -> CloudDatabase {
    CloudDatabase(container: self, scope: scope)
  }

  /// The signed-in user's record name. With nobody signed in, the error has the sign-in URL.
  public func currentUser() async throws -> String {
    let reply = try await database(.public).call("users/caller")
    guard let name = reply["userRecordName"].string else { throw unexpectedReply }
    return name
  }

  var unexpectedReply: UnexpectedReply { UnexpectedReply(server: server, status: 200) }

  /// Calls `/{service}/1/{container}/{environment}/{path}`, with GET when there is no body.
  func call(service: String, _ path: String, body: JSON?, isRepeatable: Bool, isPage: Bool = false)
    async throws -> JSON
  {
    let url = server.appending("/\(service)/1/\(identifier.percentEncoded)/\(environment)/\(path)")
    let name = path.split(separator: "/").suffix(2).joined(separator: "/")
    var request = HTTPRequest(
      for: .api(name), body == nil ? "GET" : "POST", url, body: body?.bytes ?? [])
    request.headers["content-type"] = body.map { _ in "application/json" }
    request.isRepeatable = isRepeatable
    var retries = 2
    while true {
      try await respectThrottle()
      let offsetBefore = clockOffset
      do {
        let stream = try await openOutlastingCancellation(request)
        return try read(try await receive(stream, isPage: isPage), isRepeatable: isRepeatable)
      } catch let error as CloudKitError {
        if let wait = error.retryAfter { throttle = (error, clock.uptime + wait) }
        if error.code == .authenticationFailed, let lapse = await lapsedSignIn() { throw lapse }
        guard retries > 0 else { throw error }
        retries -= 1
        if error.code == .authenticationFailed {
          // The reply showed that this computer's clock is wrong, which the next signature allows for.
          if clockOffset != offsetBefore { continue }
          if case .serverKey = authentication, body == nil {
            hashesEmptyBody.toggle()
            continue
          }
        }
        // A server that fails may have carried the request out, and only one that throttles has not.
        guard error.retryAfter != nil, isRepeatable || error.code == .throttled else { throw error }
      }
    }
  }

  /// A lapsed sign-in may be answered as a wrong API token is. Asked with that token alone, the server
  /// calls for a sign-in only if the token is good.
  private func lapsedSignIn() async -> CloudKitError? {
    guard case .apiToken(let token, .some) = authentication else { return nil }
    let anonymous = Container(
      server: server, identifier: identifier, environment: environment,
      authentication: .apiToken(token, user: nil), clientID: clientID, transport: transport,
      clock: clock)
    do { _ = try await anonymous.currentUser() } catch let error as CloudKitError
      where error.code == .authenticationRequired
    {
      return error
    } catch {
      // The first refusal stands.
    }
    return nil
  }

  /// Repeats `request` with smaller pages for as long as its reply is too large or too slow.
  func paged<Value>(_ request: @MainLoop (Int) async throws -> Value) async throws -> Value {
    while true {
      do {
        return try await request(pageSize.count)
      } catch {
        guard pageSize.shrink(after: error) else { throw error }
      }
    }
  }

  /// Waits out a short `retryAfter`, and throws during a long one.
  package func respectThrottle() async throws {
    guard let throttle, throttle.until > clock.uptime else { return }
    let wait = throttle.until - clock.uptime
    guard wait <= Self.longestRetryWait else {
      var error = throttle.error
      error.retryAfter = wait
      throw error
    }
    await clock.sleep(for: wait)
    try Task.checkCancellation()
  }

  /// A cancelled caller returns at once, and a request that still waits for its turn is not sent. One
  /// that has left gets a moment to finish, since the reply may carry the only web token that works.
  private func openOutlastingCancellation(_ request: HTTPRequest) async throws -> HTTPStream {
    try Task.checkCancellation()
    var outcome: Result<HTTPStream, any Error>?
    var hasLeft = false
    let done = Wakeup()
    let task = spawn {
      outcome = await Result(awaiting: { try await self.authenticated(request) { hasLeft = true } })
      done.ring()
    }
    await done.wait()
    if outcome == nil, !hasLeft { task.cancel() }
    if outcome == nil, hasLeft { _ = clock.schedule(after: .seconds(2)) { task.cancel() } }
    return try (outcome ?? .failure(CancellationError())).get()
  }

  /// Returns with the headers, so the next web token is kept whatever becomes of the body.
  private func authenticated(_ plain: HTTPRequest, onLeaving: @MainLoop () -> Void) async throws
    -> HTTPStream
  {
    var request = plain
    request.url = plain.url.appending("", query: ["clientId": clientID])
    switch authentication {
    case .serverKey(let id, let key):
      try request.sign(
        keyID: id, key: key, at: clock.now + clockOffset, hashesEmptyBody: hashesEmptyBody)
      return try await open(request)
    case .apiToken(let apiToken, let user):
      request.url = request.url.appending("", query: ["ckAPIToken": apiToken])
      guard let user else { return try await open(request) }
      var opened: HTTPStream?
      try await user.exchange { token in
        request.url = request.url.appending("", query: ["ckWebAuthToken": token])
        onLeaving()
        let stream = try await open(request)
        opened = stream
        let headers = stream.head.headers
        let next = headers["x-apple-cloudkit-web-auth-token"] ?? headers["x-apple-cloudkit-session"]
        // An error reply may carry the next token too.
        return token == nil ? nil : next?.nonEmpty
      }
      guard let opened else { throw CancellationError() }
      return opened
    }
  }

  private func open(_ request: HTTPRequest) async throws -> HTTPStream {
    let stream: HTTPStream
    do {
      stream = try await clock.withDeadline(Self.deadline) {
        try await self.transport.open(request)
      }
    } catch let error as DeadlineError {
      // The other idle connections are probably as dead as this one.
      transport.reset()
      throw error
    }
    serverTime = stream.head.date
    if let offset = stream.head.date.map({ $0 - clock.now }),
      abs((offset - clockOffset).milliseconds) > 60_000
    {
      clockOffset = offset
    }
    return stream
  }

  /// A body may take long on a slow link, as long as it keeps coming and no smaller one would do.
  private func receive(_ stream: HTTPStream, isPage: Bool) async throws -> HTTPResponse {
    let start = clock.uptime
    let canShrink = isPage && pageSize.count > 1
    let limit = canShrink ? PageSize.patience : .seconds(600)
    let watched = HTTPStream(head: stream.head) { [clock, server] in
      let piece: [UInt8]
      do { piece = try await stream.read() } catch
        where error.isLinkFailure
      {
        throw ConnectionClosed(server: server, reason: "its reply was cut: \(error)")
      }
      guard piece.isEmpty || clock.uptime - start < limit else {
        throw canShrink ? PageSize.TooSlow() as any Error : DeadlineError(limit: limit)
      }
      return piece
    }
    let response = try await watched.response(
      limit: canShrink ? PageSize.byteLimit : Self.replyLimit, what: "the API reply",
      patience: Self.deadline, on: clock)
    if isPage { pageSize.noteReply(bytes: response.body.count, taking: clock.uptime - start) }
    return response
  }

  private func read(_ response: HTTPResponse, isRepeatable: Bool) throws -> JSON {
    let json = Result { try JSON(parsing: response.body) }
    if var error = (try? json.get()).flatMap(CloudKitError.init(json:)) {
      error.retryAfter = error.retryAfter ?? response.retryAfter
      error.uuid = error.uuid ?? response.headers["x-apple-request-uuid"]
      throw error.asAnswered(withStatus: response.status)
    }
    if response.status == 429 || response.status == 503 {
      // A status without a code may be a gateway's, and so does not show that a write was turned away.
      throw CloudKitError(
        response.status == 429 && isRepeatable ? .throttled : .tryAgainLater, "\(server) is busy",
        retryAfter: response.retryAfter)
    }
    let unexpected = UnexpectedReply(
      server: server, status: response.status, advice: response.gatewayAdvice(for: server))
    guard response.isSuccess, response.firstVisibleByte == UInt8(ascii: "{") else {
      throw unexpected
    }
    return try json.get()
  }
}

extension HTTPResponse {
  /// The body's first byte after any white space, which tells JSON from a web page.
  var firstVisibleByte: UInt8? { body.first { $0 > UInt8(ascii: " ") } }
}
