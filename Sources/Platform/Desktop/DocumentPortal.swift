internal import CGLib

/// Lends single files to a Snap or a Flatpak, which can read neither `~/.cache` nor `/tmp`.
@MainLoop
package enum DocumentPortal {
  package static let object: BusObject = BusObject(
    "org.freedesktop.portal.Documents", path: "/org/freedesktop/portal/documents")

  /// Lets `application` read the file until the session ends, and returns the path that it must use.
  package static func share(_ path: String, with application: String) async throws -> String {
    let connection = try Bus.session().connection
    let file = try Descriptor(reading: path)
    let descriptors = Object(taking: g_unix_fd_list_new())
    let index = try checked { g_unix_fd_list_append(descriptors.cast(), file.number, $0) }
    let reuseExisting: UInt32 = 1
    let reply = try await perform(
      {
        let arguments = [
          g_variant_new_array(nil, [g_variant_new_handle(index)], 1),
          Variant.uint32(reuseExisting).floating, Variant.string(application).floating,
          Variant.array(type: "s", [.string("read")]).floating,
        ]
        g_dbus_connection_call_with_unix_fd_list(
          connection.opaque, object.name, object.path, object.interface, "AddFull",
          g_variant_new_tuple(arguments, gsize(arguments.count)), nil, .init(rawValue: 0), 10_000,
          descriptors.cast(), $0, $1, $2)
      },
      finish: { result, error in
        let reply = g_dbus_connection_call_with_unix_fd_list_finish(
          connection.opaque, nil, result, error)
        defer { reply.map(g_variant_unref) }
        return Variant(reply).elements
      })
    guard let document = reply.first?.elements.first?.string,
      let mountPoint = reply.last?["mountpoint"]?.elements
    else { throw PlatformError("the document portal did not say where \(path) is") }
    let bytes = mountPoint.compactMap { byte -> UInt8? in
      if case .byte(let value) = byte, value != 0 { value } else { nil }
    }
    return "\(String(decoding: bytes, as: UTF8.self))/\(document)/\(Files.name(of: path))"
  }
}
