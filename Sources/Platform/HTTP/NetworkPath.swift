internal import CGLib

/// The way from this machine to one address, as the kernel would choose it now.
struct NetworkPath {
  private let destination: Object
  private let source: String?

  /// - Parameter destination: A `GInetSocketAddress`.
  init(to destination: Object) {
    self.destination = destination
    source = Self.sourceAddress(towards: destination)
  }

  /// Whether a connection made along this route now has a source address that is not in use.
  var hasChanged: Bool { Self.sourceAddress(towards: destination) != source }

  /// Connecting a datagram socket picks the address, and sends nothing.
  private static func sourceAddress(towards destination: Object) -> String? {
    let family = g_socket_address_get_family(destination.cast())
    guard let created = g_socket_new(family, G_SOCKET_TYPE_DATAGRAM, G_SOCKET_PROTOCOL_UDP, nil)
    else { return nil }
    let socket = Object(taking: created)
    guard g_socket_connect(socket.cast(), destination.cast(), nil, nil) != 0,
      let bound = g_socket_get_local_address(socket.cast(), nil).map({ Object(taking: $0) })
    else { return nil }
    return takeString(g_inet_address_to_string(g_inet_socket_address_get_address(bound.cast())))
  }
}
