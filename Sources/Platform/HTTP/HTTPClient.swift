internal import CGLib
internal import CSoup
import CloudKitModel

/// HTTP over libsoup, with connections that no other client shares.
@MainLoop
public final class HTTPClient: HTTPTransport {
  /// A connection left alone for longer may have been dropped by a router without a word.
  private static let connectionLifetime = Duration.seconds(60)

  private static var trusts: [String: (modified: Timestamp?, database: Object?)] = [:]

  /// Makes libsoup speak HTTP/1.1. Over HTTP/2 it cannot cancel a request that awaits its headers,
  /// so a poll that was given up would still take the next push from the server.
  nonisolated static let protocolVariable = "SOUP_FORCE_HTTP1"
  /// Turns TLS resumption off. GIO keeps one cache of sessions for the process, by host, so a resumed
  /// one would carry one account's certificate and trust over to another, and skip every check.
  nonisolated static let priorityVariable = "G_TLS_GNUTLS_PRIORITY"
  private static let chooseProtocol: Void = {
    g_setenv(protocolVariable, "1", 1)
    g_setenv(
      priorityVariable, (Host.variable(priorityVariable) ?? "NORMAL:%COMPAT") + ":%NO_TICKETS", 1)
  }()

  private let proxy: ProxyChoice
  private var gateway: Gateway?
  /// By origin.
  private var routes: [String: NetworkPath] = [:]
  private let caFile: String?
  private let clock = SystemClock()
  private var sessions: [ProxyChoice: Object] = [:]
  private var lastUse = Duration.zero

  /// - Parameter caFile: Certificates to trust in place of the system's.
  public init(proxy: ProxyChoice = .automatic, caFile: String? = nil) {
    self.proxy = proxy
    self.caFile = caFile
    _ = Self.chooseProtocol
  }

  package convenience init(proxy: ProxyChoice, caFile: String?, gateway: Gateway) {
    self.init(proxy: proxy, caFile: caFile)
    self.gateway = gateway
  }

  public var isStranded: Bool { routes.values.contains(where: \.hasChanged) }

  public func reset() {
    sessions = [:]
    routes = [:]
  }

  public func open(_ request: HTTPRequest) async throws -> HTTPStream {
    if clock.uptime - lastUse > Self.connectionLifetime { sessions = [:] }
    defer { lastUse = clock.uptime }
    let session = try session(for: request.url)
    let gateway = gateway?.origin == request.url.origin ? gateway : nil
    let message = try Self.message(for: request, through: gateway)
    let certificateRequest = CertificateRequest(offering: gateway?.certificate)
    let answerer = certificateRequest.listen(to: message)
    defer { answerer.cancel() }
    var attempts = 0
    let counter = message.connect("wrote-headers") { [weak self] in
      attempts += 1
      self?.noteRoute(of: message, to: request.url)
    }
    defer { counter.cancel() }
    let loan = request.url.isSecure ? SystemTrust.lend(to: message) : nil
    defer { loan?.cancel() }
    let body: Object?
    do {
      body = try await perform(
        { soup_session_send_async(session.cast(), message.opaque, G_PRIORITY_DEFAULT, $0, $1, $2) },
        finish: { soup_session_send_finish(session.cast(), $0, $1).map { Object(taking: $0) } })
    } catch let error as TLSError where attempts > 0 && !certificateRequest.wasMade {
      throw ConnectionClosed(server: request.url, reason: error.description)
    } catch let error as TLSError {
      throw TLSError(
        reason: Self.certificateProblem(of: message) ?? certificateRequest.explain(error.reason))
    } catch let error as PlatformError where attempts > 0 {
      throw ConnectionClosed(
        server: request.url, reason: certificateRequest.explain(error.description))
    } catch let error as PlatformError where certificateRequest.wasMade {
      throw TLSError(reason: certificateRequest.explain(error.description))
    }
    var head = HTTPResponse(
      status: Int(soup_message_get_status(message.opaque).rawValue),
      headers: dictionary(of: soup_message_get_response_headers(message.opaque)))
    head.wasRepeated = attempts > 1
    let reader = BodyReader(stream: body, session: session)
    return HTTPStream(head: head) { try await reader.read() }
  }

  private func noteRoute(of message: Object, to url: WebAddress) {
    guard routes[url.origin] == nil, let peer = soup_message_get_remote_address(message.opaque)
    else { return }
    routes[url.origin] = NetworkPath(to: Object(retaining: OpaquePointer(peer)))
  }

  private func session(for url: WebAddress) throws -> Object {
    let route = proxy.resolved(for: url)
    if let session = sessions[route] { return session }
    let session = Object(taking: shim_session_new(2048))
    switch route {
    case .automatic: break
    case .direct: soup_session_set_proxy_resolver(session.cast(), nil)
    case .url(let proxy):
      let resolver = Object(taking: g_simple_proxy_resolver_new(proxy, nil))
      soup_session_set_proxy_resolver(session.cast(), resolver.opaque)
    }
    if let caFile, let trust = try Self.trust(in: caFile) {
      soup_session_set_tls_database(session.cast(), trust.cast())
    }
    sessions[route] = session
    return session
  }

  /// A bundle of certificates takes megabytes, so all clients share one copy until the file changes.
  private static func trust(in path: String) throws -> Object? {
    let modified = Files.status(of: path)?.modified
    if let known = trusts[path], known.modified == modified { return known.database }
    let database = try checked { g_tls_file_database_new(path, $0) }.map { Object(taking: $0) }
    trusts[path] = (modified, database)
    return database
  }

  private static func message(for request: HTTPRequest, through gateway: Gateway?) throws -> Object
  {
    guard let message = soup_message_new(request.method, request.url.text) else {
      throw PlatformError("\(request.url) is not a usable address")
    }
    soup_message_add_flags(message, SOUP_MESSAGE_NO_REDIRECT)
    if request.isRepeatable { soup_message_add_flags(message, SOUP_MESSAGE_IDEMPOTENT) }
    for (name, value) in request.headers.merging(
      gateway?.headers ?? [:], uniquingKeysWith: { own, _ in own })
    {
      soup_message_headers_replace(
        soup_message_get_request_headers(message), name, value.printableLine)
    }
    if !request.body.isEmpty {
      let bytes = g_bytes_new(request.body, gsize(request.body.count))
      soup_message_set_request_body_from_bytes(message, request.headers["content-type"], bytes)
      g_bytes_unref(bytes)
    }
    return Object(taking: message)
  }

  private static func certificateProblem(of message: Object) -> String? {
    let flags = soup_message_get_tls_peer_certificate_errors(message.opaque).rawValue
    return [
      (shim_tls_unknown_ca, "is signed by an unknown authority. Name that one in ca-file"),
      (shim_tls_bad_identity, "is for another host. Check the server's address"),
      (shim_tls_expired, "has expired. Check this computer's clock, or renew it"),
      (shim_tls_not_activated, "is not valid yet. Check this computer's clock"),
    ].first { flags & $0.0.rawValue != 0 }.map { "the server's certificate " + $0.1 }
  }
}

/// Keeps a response's session alive until its body has been read or abandoned.
private final class BodyReader: Sendable {
  private let stream: Object?
  private let session: Object

  init(stream: Object?, session: Object) {
    self.stream = stream
    self.session = session
  }

  deinit { stream.map { _ = g_input_stream_close($0.cast(), nil, nil) } }

  @MainLoop
  func read() async throws -> [UInt8] {
    guard let stream else { return [] }
    return try await perform(
      { g_input_stream_read_bytes_async(stream.cast(), 1 << 16, G_PRIORITY_DEFAULT, $0, $1, $2) },
      finish: { [self] result, error in
        withExtendedLifetime(self) {
          takeBytes(g_input_stream_read_bytes_finish(stream.cast(), result, error))
        }
      })
  }
}
