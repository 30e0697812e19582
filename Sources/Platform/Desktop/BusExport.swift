internal import CGLib

extension Bus {
  package typealias MethodHandler = @MainLoop (BusMessage) async throws -> [Variant]

  /// Serves every interface in `introspection` at `path`, for as long as the connection lives.
  /// GIO checks each call's argument types against it. Calls start in the order they came.
  package func export(introspection: String, at path: String, _ handler: @escaping MethodHandler)
    throws
  {
    guard let node = try checked({ g_dbus_node_info_new_for_xml(introspection, $0) }) else {
      return
    }
    defer { g_dbus_node_info_unref(node) }
    var table = GDBusInterfaceVTable()
    table.method_call = deliverCall
    var index = 0
    while let interface = node.pointee.interfaces[index] {
      try checked {
        g_dbus_connection_register_object(
          connection.opaque, path, interface, &table, box(handler), releaseBox, $0)
      }
      index += 1
    }
  }
}

private let deliverCall: GDBusInterfaceMethodCallFunc = {
  _, sender, _, _, member, arguments, invocation, data in
  guard let invocation = invocation.map(Object.init(retaining:)) else { return }
  var call = BusMessage(sender: sender, member: member, arguments: arguments)
  call.serial = g_dbus_message_get_serial(g_dbus_method_invocation_get_message(invocation.opaque))
  let message = call
  let handler = unbox(data, as: Bus.MethodHandler.self)
  spawn {
    do {
      let reply = Variant.tuple(try await handler(message))
      g_dbus_method_invocation_return_value(invocation.opaque, reply.floating)
    } catch {
      let name = (error as? BusError)?.name ?? "org.freedesktop.DBus.Error.Failed"
      g_dbus_method_invocation_return_dbus_error(invocation.opaque, name, "\(error)".withoutNUL)
    }
  }
}
