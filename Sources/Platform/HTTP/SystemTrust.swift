internal import CGLib

/// The system's certificate authorities, in memory only around a handshake.
///
/// Left alone, GIO keeps them for good, and glib-networking 2.74 once more for each open
/// connection, at 4 MiB a copy. All checking stays GIO's.
@MainLoop
package enum SystemTrust {
  /// Off in programs that use the library, since GIO's default database belongs to the whole process.
  package static var isLoadedOnDemand: Bool = false

  /// Connections come in runs, which share one loading.
  private static let lingering = Duration.seconds(2)
  private static weak var current: Loaded?

  /// GIO's default database, for as long as this lives.
  private final class Loaded {
    init() {
      let shared = g_tls_backend_get_default()
      // A back end never lets go of the database that it has made, so a second one makes it.
      let maker = Object(taking: shim_new_like(.init(shared)))
      guard let made = g_tls_backend_get_default_database(maker.opaque) else { return }
      g_tls_backend_set_default_database(shared, made)
      g_object_unref(made)
    }

    deinit {
      g_tls_backend_set_default_database(g_tls_backend_get_default(), nil)
      Host.trimMemory()
    }
  }

  /// Lends the authorities to the connections that `message` opens, until the result is cancelled.
  static func lend(to message: Object) -> Registration? {
    guard isLoadedOnDemand else { return nil }
    var loan: Loaded?
    func endLoan() {
      guard let ended = loan else { return }
      loan = nil
      _ = SystemClock().schedule(after: lingering) { withExtendedLifetime(ended) {} }
    }
    let listener = message.connectToNetworkEvents { event, connection in
      switch event {
      case G_SOCKET_CLIENT_CONNECTED:
        loan = current ?? Loaded()
        current = loan
      case G_SOCKET_CLIENT_TLS_HANDSHAKED:
        // Before TLS 1.3 a server may ask for another handshake, which needs the authorities again.
        if let connection,
          g_tls_connection_get_protocol_version(connection.cast()) == G_TLS_PROTOCOL_VERSION_TLS_1_3
        {
          g_tls_connection_set_database(connection.cast(), nil)
        }
        endLoan()
      default: break
      }
    }
    return Registration {
      listener.cancel()
      endLoan()
    }
  }
}

extension Object {
  fileprivate typealias NetworkEventHandler = @MainLoop (GSocketClientEvent, Object?) -> Void

  /// For a `SoupMessage`: calls `body` at each step of making its connection.
  @MainLoop
  fileprivate func connectToNetworkEvents(_ body: @escaping NetworkEventHandler) -> Registration {
    let callback:
      @convention(c) (UnsafeMutableRawPointer?, GSocketClientEvent, OpaquePointer?) -> Void = {
        data, event, stream in
        let body = unbox(data, as: NetworkEventHandler.self)
        let connection = stream.map(Object.init(retaining:))
        MainLoop.enter { body(event, connection) }
      }
    return connect("network-event", unsafeBitCast(callback, to: GCallback.self), data: box(body))
  }
}
