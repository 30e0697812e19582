import CloudKitModel

/// The user's systemd. Many sessions have none, and no call here starts one.
@MainLoop
package enum ServiceManager {
  private static let manager = BusObject(
    "org.freedesktop.systemd1", interface: "org.freedesktop.systemd1.Manager")

  /// Moves a process into a scope of its own. systemd accounts for memory by unit, and kills a whole
  /// unit when memory runs out, so a browser must not share the agent's.
  static func moveToScope(_ process: Int32, application: String) {
    let name = application.replacingScalars {
      $0.isASCII && ($0.properties.isAlphabetic || "0123456789.".unicodeScalars.contains($0))
        ? nil : "_"
    }
    let properties: [(name: String, value: Variant)] = [
      ("Description", .string("\(application), started by ckbell")),
      ("PIDs", .array(type: "u", [.uint32(UInt32(process))])),
      ("CollectMode", .string("inactive-or-failed")),
    ]
    // Without systemd, or if the process has ended already, there is nothing to move.
    _ = try? Bus.session().send(
      manager, "StartTransientUnit",
      [
        .string("app-ckbell-\(name.prefix(100))-\(process).scope"), .string("fail"),
        .array(type: "(sv)", properties.map { .tuple([.string($0.name), .boxed($0.value)]) }),
        .array(type: "(sa(sv))", []),
      ])
  }

  /// Has the unit files read again.
  package static func reload(on bus: Bus) async { _ = try? await bus.call(manager, "Reload") }

  /// The variables that a unit starts with; `nil` without systemd.
  package static func environment(on bus: Bus) async -> [String: String]? {
    await bus.property("Environment", of: manager).map {
      Host.variables(in: $0.elements.compactMap(\.string))
    }
  }

  package static func isActive(_ unit: String, on bus: Bus) async -> Bool {
    guard let path = try? await bus.call(manager, "GetUnit", [.string(unit)]).first?.string else {
      return false
    }
    let object = BusObject(manager.name, path: path, interface: "org.freedesktop.systemd1.Unit")
    return await bus.property("ActiveState", of: object)?.string == "active"
  }
}
