internal import CGLib
import CloudKitModel

/// An error reply on D-Bus.
package struct BusError: Error, CustomStringConvertible {
  package let name: String
  package let description: String

  package init(name: String, _ description: String) {
    self.name = name
    self.description = description
  }
}

/// One interface of one object on a bus.
package struct BusObject: Sendable {
  package static let daemon: BusObject = BusObject("org.freedesktop.DBus")

  package var name: String
  package var path: String
  package var interface: String

  /// The path and the interface default to the spelling of the name.
  package init(_ name: String, path: String? = nil, interface: String? = nil) {
    self.name = name
    self.path = path ?? "/" + name.split(separator: ".").joined(separator: "/")
    self.interface = interface ?? name
  }
}

/// A method call or a signal.
package struct BusMessage: Sendable {
  package let sender: String
  package let member: String
  package let arguments: [Variant]
  /// The caller's number for a method call.
  package internal(set) var serial: UInt32 = 0

  init(sender: UnsafePointer<CChar>?, member: UnsafePointer<CChar>?, arguments: OpaquePointer?) {
    self.sender = sender.map { String(cString: $0) } ?? ""
    self.member = member.map { String(cString: $0) } ?? ""
    self.arguments = Variant(arguments).elements
  }

  package subscript(index: Int) -> Variant { index < arguments.count ? arguments[index] : .other }
}

/// A connection to D-Bus.
@MainLoop
package final class Bus {
  let connection: Object

  private init(_ connect: (ErrorSlot) -> OpaquePointer?) throws {
    guard let opened = try checked(connect) else { throw PlatformError("there is no bus") }
    connection = Object(taking: opened)
    g_dbus_connection_set_exit_on_close(opened, 0)
  }

  /// The connection that libnotify and libsecret use too.
  package static func session() throws -> Bus {
    let socket = (Host.variable("XDG_RUNTIME_DIR") ?? "") + "/bus"
    // GIO would launch a bus of its own, on which no desktop listens.
    guard Host.variable("DBUS_SESSION_BUS_ADDRESS") != nil || Files.exists(socket) else {
      throw PlatformError("there is no session bus. Run this inside a desktop session")
    }
    do {
      return try Bus { g_bus_get_sync(G_BUS_TYPE_SESSION, nil, $0) }
    } catch {
      throw PlatformError(
        "the session bus is out of reach (\(error)). Run this inside a desktop session")
    }
  }

  /// One more connection to the session bus, with a unique name of its own.
  package static func separateSession() throws -> Bus {
    guard
      let address = try checked({ g_dbus_address_get_for_bus_sync(G_BUS_TYPE_SESSION, nil, $0) })
    else { throw PlatformError("there is no session bus") }
    defer { g_free(address) }
    return try Bus(address: String(cString: address))
  }

  static func system() throws -> Bus { try Bus { g_bus_get_sync(G_BUS_TYPE_SYSTEM, nil, $0) } }

  package convenience init(address: String) throws {
    try self.init {
      g_dbus_connection_new_for_address_sync(address, shim_connection_to_bus, nil, nil, $0)
    }
  }

  /// Names this run of the bus, within which unique names are never used twice.
  package var id: String { String(cString: g_dbus_connection_get_guid(connection.opaque)) }

  package var uniqueName: String {
    g_dbus_connection_get_unique_name(connection.opaque).map { String(cString: $0) } ?? ""
  }

  /// Leaves the bus.
  package func close() { g_dbus_connection_close(connection.opaque, nil, nil, nil) }

  /// The number of the message that this thread sent last.
  package var lastSerial: UInt32 { g_dbus_connection_get_last_serial(connection.opaque) }

  /// Calls a method. Its service is started only when `starting` says so.
  @discardableResult
  package func call(
    _ object: BusObject, _ method: String, _ arguments: [Variant] = [], starting: Bool = false,
    timeout: Duration = .seconds(25)
  ) async throws -> [Variant] {
    try Task.checkCancellation()
    return try await send(object, method, arguments, starting: starting, timeout: timeout).value
  }

  /// Sends a call at once, whose reply can be awaited later.
  package func send(
    _ object: BusObject, _ method: String, _ arguments: [Variant] = [], starting: Bool = false,
    timeout: Duration = .seconds(25)
  ) -> Pending<[Variant]> {
    send(
      object, method, parameters: Variant.tuple(arguments).floating, starting: starting,
      timeout: timeout)
  }

  /// Calls a method with arguments in GVariant's text format, for the types that ``Variant`` lacks.
  func call(_ object: BusObject, _ method: String, parsing text: String) async throws -> [Variant] {
    let parameters = try checked { g_variant_parse(nil, text, nil, nil, $0) }
    defer { g_variant_unref(parameters) }
    return try await send(
      object, method, parameters: parameters, starting: true, timeout: .seconds(25)
    ).value
  }

  private func send(
    _ object: BusObject, _ method: String, parameters: OpaquePointer?, starting: Bool,
    timeout: Duration
  ) -> Pending<[Variant]> {
    let connection = connection
    let flags = starting ? GDBusCallFlags(rawValue: 0) : shim_call_no_auto_start
    return Pending(
      {
        g_dbus_connection_call(
          connection.opaque, object.name, object.path, object.interface, method,
          parameters, nil, flags, gint(clamping: timeout.milliseconds), $0,
          $1, $2)
      },
      finish: { result, error in
        let reply = g_dbus_connection_call_finish(connection.opaque, result, error)
        defer { reply.map(g_variant_unref) }
        return Variant(reply).elements
      })
  }

  /// A property's value; `nil` when the service or the property is not there.
  package func property(_ name: String, of object: BusObject) async -> Variant? {
    let properties = BusObject(
      object.name, path: object.path, interface: "org.freedesktop.DBus.Properties")
    let arguments: [Variant] = [.string(object.interface), .string(name)]
    return try? await call(properties, "Get", arguments, timeout: .seconds(2)).first
  }

  /// The unique name behind `name`, if anybody holds it.
  package func owner(of name: String) async -> String? {
    try? await call(.daemon, "GetNameOwner", [.string(name)]).first?.string
  }

  /// Whether the bus can start a service for `name`.
  package func canStart(_ name: String) async -> Bool {
    let names = try? await call(.daemon, "ListActivatableNames").first?.elements
    return names?.contains(.string(name)) ?? false
  }

  /// Has the bus start the service for `name`, and returns once it holds the name.
  package func start(_ name: String) async throws {
    try await call(.daemon, "StartServiceByName", [.string(name), .uint32(0)])
  }

  /// Returns whether this connection now holds `name`. It does not queue for it.
  package func claim(_ name: String) async throws -> Bool {
    let doNotQueue = Variant.uint32(4)
    let primaryOwner = Variant.uint32(1)
    return try await call(.daemon, "RequestName", [.string(name), doNotQueue]).first == primaryOwner
  }

  package func emit(_ signal: String, from object: BusObject, _ arguments: [Variant]) {
    g_dbus_connection_emit_signal(
      connection.opaque, nil, object.path, object.interface, signal,
      Variant.tuple(arguments).floating, nil)
  }

  /// Returns once everything that was sent has left this process.
  package func flush() async {
    let connection = connection
    // A closed connection has nothing left to send.
    _ = try? await perform(
      { g_dbus_connection_flush(connection.opaque, $0, $1, $2) },
      finish: { g_dbus_connection_flush_finish(connection.opaque, $0, $1) })
  }

  package func subscribe(
    sender: String? = nil, interface: String, member: String? = nil, path: String? = nil,
    firstArgument: String? = nil,
    _ handler: @escaping @MainLoop (BusMessage) -> Void
  ) -> Registration {
    let connection = connection
    // The connection would close with its last reference, although somebody listens.
    let handler: @MainLoop (BusMessage) -> Void = { message in
      withExtendedLifetime(connection) { handler(message) }
    }
    let id = g_dbus_connection_signal_subscribe(
      connection.opaque, sender, interface, member, path, firstArgument, .init(rawValue: 0),
      deliverSignal, box(handler), releaseBox)
    return Registration { g_dbus_connection_signal_unsubscribe(connection.opaque, id) }
  }

  /// Calls `handler` with each new owner of `name`, and with `nil` when it has none.
  package func watchOwner(of name: String, _ handler: @escaping @MainLoop (String?) -> Void)
    -> Registration
  {
    subscribe(
      sender: BusObject.daemon.name, interface: BusObject.daemon.interface,
      member: "NameOwnerChanged", firstArgument: name
    ) { handler($0[2].string?.nonEmpty) }
  }

  /// Calls `handler` when the bus goes away, as it does at the end of the session.
  package func onClose(_ handler: @escaping @MainLoop () -> Void) {
    _ = connection.connect("closed", handler)
  }
}

private let deliverSignal: GDBusSignalCallback = { _, sender, _, _, member, arguments, data in
  let message = BusMessage(sender: sender, member: member, arguments: arguments)
  let handler = unbox(data, as: (@MainLoop (BusMessage) -> Void).self)
  MainLoop.enter { handler(message) }
}
