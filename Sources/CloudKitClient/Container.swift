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

    public var description: String {
      "\(server) sent a reply with status \(status) that is not CloudKit's. "
        + "Check the server's address, and whether this network wants a sign-in"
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
  /// Halved whenever a reply is too large.
  private(set) var pageSize = 200
  private let authentication: Authentication
  private var clockError = Duration.zero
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
  func call(service: String, _ path: String, body: JSON?, isRepeatable: Bool) async throws -> JSON {
    let url = server.appending("/\(service)/1/\(identifier.percentEncoded)/\(environment)/\(path)")
    var request = HTTPRequest(body == nil ? "GET" : "POST", url, body: body?.bytes ?? [])
    request.headers["content-type"] = body.map { _ in "application/json" }
    request.isRepeatable = isRepeatable
    var retries = 2
    while true {
      try await respectThrottle()
      let errorBefore = clockError
      do {
        return try read(try await sendToTheEnd(request))
      } catch let error as CloudKitError {
        if let wait = error.retryAfter { throttle = (error, clock.uptime + wait) }
        let signedWithWrongTime = error.code == .authenticationFailed && clockError != errorBefore
        guard retries > 0, error.retryAfter != nil || signedWithWrongTime else { throw error }
        retries -= 1
      }
    }
  }

  /// Repeats `request` with smaller pages for as long as its reply is too large.
  func paged<Value>(_ request: @MainLoop (Int) async throws -> Value) async throws -> Value {
    while true {
      do {
        return try await request(pageSize)
      } catch {
        guard pageSize > 1, error is SizeLimitError || (error as? JSONError)?.isTooLarge == true
        else { throw error }
        pageSize /= 2
      }
    }
  }

  private func respectThrottle() async throws {
    guard var (error, until) = throttle, until > clock.uptime else { return }
    until -= clock.uptime
    error.retryAfter = until
    guard until <= Self.longestRetryWait else { throw error }
    await clock.sleep(for: until)
    try Task.checkCancellation()
  }

  /// A cancelled caller returns at once, but its request gets a moment to finish, since the reply
  /// may carry the only web token that still works.
  private func sendToTheEnd(_ request: HTTPRequest) async throws -> HTTPResponse {
    try Task.checkCancellation()
    var outcome: Result<HTTPResponse, any Error>?
    let done = Alarm()
    let task = spawn {
      do { outcome = .success(try await self.authenticated(request)) } catch {
        outcome = .failure(error)
      }
      done.ring()
    }
    await done.wait()
    if outcome == nil { _ = clock.schedule(after: .seconds(2)) { task.cancel() } }
    return try (outcome ?? .failure(CancellationError())).get()
  }

  private func authenticated(_ plain: HTTPRequest) async throws -> HTTPResponse {
    var request = plain
    request.url = plain.url.appending("", query: ["clientId": clientID])
    switch authentication {
    case .serverKey(let id, let key):
      try request.sign(keyID: id, key: key, at: clock.now + clockError)
      return try await send(request)
    case .apiToken(let apiToken, let user):
      request.url = request.url.appending("", query: ["ckAPIToken": apiToken])
      guard let user else { return try await send(request) }
      var response = HTTPResponse()
      try await user.exchange { token in
        request.url = request.url.appending("", query: ["ckWebAuthToken": token])
        response = try await send(request)
        let next =
          response.headers["x-apple-cloudkit-web-auth-token"]
          ?? response.headers["x-apple-cloudkit-session"]
        return response.isSuccess && token != nil ? next?.nonEmpty : nil
      }
      return response
    }
  }

  private func send(_ request: HTTPRequest) async throws -> HTTPResponse {
    let response = try await clock.withDeadline(Self.deadline) {
      try await self.transport.send(request, limit: Self.replyLimit, what: "the API reply")
    }
    serverTime = response.date
    if let error = response.date.map({ $0 - clock.now }),
      abs((error - clockError).milliseconds) > 60_000
    {
      clockError = error
    }
    return response
  }

  private func read(_ response: HTTPResponse) throws -> JSON {
    let json = Result { try JSON(parsing: response.body) }
    if var error = (try? json.get()).flatMap(CloudKitError.init(json:)) {
      error.retryAfter = error.retryAfter ?? response.retryAfter
      throw error
    }
    if response.status == 429 || response.status == 503 {
      throw CloudKitError(
        response.status == 429 ? .throttled : .tryAgainLater, "\(server) is busy",
        retryAfter: response.retryAfter)
    }
    let unexpected = UnexpectedReply(server: server, status: response.status)
    guard response.isSuccess, response.body.first(where: { $0 > 32 }) == UInt8(ascii: "{") else {
      throw unexpected
    }
    return try json.get()
  }
}
