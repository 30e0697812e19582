internal import CGLib
internal import CSoup
import CloudKitModel

/// An HTTP server on 127.0.0.1.
@MainLoop
package final class HTTPServer {
  package typealias Handler = @MainLoop (HTTPRequest) async -> HTTPResponse

  private static let bodyLimit = 64 << 20

  private let server: Object
  private let socket: Object
  /// Where the server listens.
  package let address: WebAddress

  /// The port is taken, or not allowed.
  package struct BindError: Error, CustomStringConvertible {
    package let description: String
  }

  /// - Parameter port: 0 takes any free one.
  package init(
    port: Int, tls: (certificate: String, key: String)? = nil, handler: @escaping Handler
  )
    throws
  {
    shim_raise_descriptor_limit()
    let server = Object(taking: shim_server_new())
    self.server = server
    if let tls {
      let certificate = try checked {
        g_tls_certificate_new_from_files(tls.certificate, tls.key, $0)
      }
      soup_server_set_tls_certificate(server.cast(), certificate)
      g_object_unref(certificate)
    }
    let (socket, boundPort) = try Self.listen(on: port)
    self.socket = socket
    let options = SoupServerListenOptions(
      rawValue: tls == nil ? 0 : SOUP_SERVER_LISTEN_HTTPS.rawValue)
    try checked { soup_server_listen_socket(server.cast(), socket.cast(), options, $0) }
    guard let address = WebAddress("\(tls == nil ? "http" : "https")://127.0.0.1:\(boundPort)")
    else { throw PlatformError("cannot listen on port \(port)") }
    self.address = address
    soup_server_add_early_handler(server.cast(), nil, refuseLargeBody, nil, nil)
    soup_server_add_handler(server.cast(), nil, acceptRequest, box(handler), releaseBox)
  }

  package func stop() {
    // libsoup ends the connections first, so a client that came straight back would be let in and cut off.
    g_socket_close(socket.cast(), nil)
    soup_server_disconnect(server.cast())
  }

  /// libsoup's own listener queues only ten connections.
  private static func listen(on port: Int) throws -> (Object, port: UInt16) {
    let created = try checked {
      g_socket_new(G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_TCP, $0)
    }
    guard let created else { throw PlatformError("cannot make a socket") }
    let socket = Object(taking: created)
    let wanted = Object(taking: g_inet_socket_address_new_from_string("127.0.0.1", guint(port)))
    g_socket_set_listen_backlog(socket.cast(), 1024)
    do { try checked { g_socket_bind(socket.cast(), wanted.cast(), 1, $0) } } catch {
      throw BindError(description: "\(error)")
    }
    try checked { g_socket_listen(socket.cast(), $0) }
    let bound = Object(taking: g_socket_get_local_address(socket.cast(), nil))
    return (socket, g_inet_socket_address_get_port(bound.cast()))
  }

  fileprivate static func refuseIfLarge(_ message: Object) {
    let headers = soup_server_message_get_request_headers(message.opaque)
    guard soup_message_headers_get_content_length(headers) > bodyLimit else { return }
    soup_message_body_set_accumulate(soup_server_message_get_request_body(message.opaque), 0)
    soup_server_message_set_status(message.opaque, 413, nil)
  }

  fileprivate static func answer(_ message: Object, with handler: @escaping Handler) {
    guard let text = takeString(g_uri_to_string(soup_server_message_get_uri(message.opaque))),
      let url = WebAddress(text)
    else { return soup_server_message_set_status(message.opaque, 400, nil) }
    let request = HTTPRequest(
      String(cString: soup_server_message_get_method(message.opaque)), url,
      headers: dictionary(of: soup_server_message_get_request_headers(message.opaque)),
      body: takeBytes(
        soup_message_body_flatten(soup_server_message_get_request_body(message.opaque))))
    soup_server_message_pause(message.opaque)
    let task = spawn {
      let response = await handler(request)
      if !Task.isCancelled { await send(response, as: message) }
    }
    // When the server stops, a paused message is disconnected without being finished.
    for ending in ["finished", "disconnected"] { _ = message.connect(ending) { task.cancel() } }
  }

  private static func send(_ response: HTTPResponse, as message: Object) async {
    switch response.delivery {
    case .atOnce:
      setHead(of: response, on: message)
      append(response.body, to: message)
    case .paced(let rate):
      setHead(of: response, on: message)
      soup_message_headers_set_content_length(
        soup_server_message_get_response_headers(message.opaque), goffset(response.body.count))
      let size = max(rate / 20, 1)
      var rest = response.body[...]
      repeat {
        await SystemClock().sleep(for: .seconds(min(size, rest.count)) / rate)
        guard !Task.isCancelled else { return }
        append(Array(rest.prefix(size)), to: message)
        rest = rest.dropFirst(size)
      } while !rest.isEmpty
    case .hangUp:
      g_socket_shutdown(soup_server_message_get_socket(message.opaque), 1, 1, nil)
      soup_server_message_set_status(message.opaque, 503, nil)
      soup_server_message_unpause(message.opaque)
    }
  }

  private static func setHead(of response: HTTPResponse, on message: Object) {
    soup_server_message_set_status(message.opaque, guint(response.status), nil)
    for (name, value) in response.headers {
      soup_message_headers_replace(
        soup_server_message_get_response_headers(message.opaque), name, value.printableLine)
    }
  }

  private static func append(_ bytes: [UInt8], to message: Object) {
    soup_message_body_append(
      soup_server_message_get_response_body(message.opaque), SOUP_MEMORY_COPY, bytes,
      gsize(bytes.count))
    soup_server_message_unpause(message.opaque)
  }
}

private let refuseLargeBody: SoupServerCallback = { _, message, _, _, _ in
  guard let message = message.map(Object.init(retaining:)) else { return }
  MainLoop.enter { HTTPServer.refuseIfLarge(message) }
}

private let acceptRequest: SoupServerCallback = { _, message, _, _, data in
  guard let message = message.map(Object.init(retaining:)) else { return }
  let handler = unbox(data, as: HTTPServer.Handler.self)
  MainLoop.enter { HTTPServer.answer(message, with: handler) }
}
