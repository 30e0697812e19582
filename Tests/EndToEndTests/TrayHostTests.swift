import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// A tray that finds icons in both the ways of Ubuntu's AppIndicator extension, from version 53 on.
@MainLoop
private final class SeekingTray {
  private let bus: Bus
  private(set) var registered: [String] = []

  init(on bus: Bus) async throws {
    self.bus = bus
    try bus.export(
      introspection: """
        <node><interface name="org.kde.StatusNotifierWatcher">
        <method name="RegisterStatusNotifierItem"><arg type="s"/></method></interface></node>
        """, at: "/StatusNotifierWatcher"
    ) { [weak self] call in
      self?.registered.append(call[0].string ?? "")
      return []
    }
    try await appear()
  }

  func appear(then afterwards: () -> Void = {}) async throws {
    let count = registered.count
    try #require(await bus.claim("org.kde.StatusNotifierWatcher"))
    afterwards()
    try await until("the icon") { registered.count > count }
  }

  func leave() async throws {
    try await bus.call(.daemon, "ReleaseName", [.string("org.kde.StatusNotifierWatcher")])
  }

  /// Every name under which a search of the bus meets an icon. The extension draws one for any of
  /// them, unless that very name has been registered by then.
  func seek() async throws -> [String] {
    var found: [String] = []
    for name in try await bus.call(.daemon, "ListNames")[0].elements.compactMap(\.string)
    where await property("Id", of: name) != nil {
      found.append(name)
    }
    return found
  }

  func property(_ property: String, of name: String? = nil) async -> String? {
    let icon = BusObject(
      name ?? registered.last ?? "", path: "/StatusNotifierItem",
      interface: "org.kde.StatusNotifierItem")
    return await bus.property(property, of: icon)?.string
  }
}

struct TrayHostTests {
  @Test func aTrayThatSearchesTheBusFindsNoIconBesideTheRegisteredOne() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let tray = try await SeekingTray(on: s.bus())
      #expect(try await tray.seek() == tray.registered)
      // The extension is switched off and on with each lock of the screen.
      try await tray.leave()
      try await tray.appear()
      #expect(try await tray.seek() == tray.registered.suffix(1))
      try s.configure(agent: "secrets = file\ntray = false", notes)
      try await until("the icon to leave the bus") { try await tray.seek().isEmpty }
    }
  }

  @Test func aTrayThatIsBackBeforeTheAgentMissesItGetsOneIcon() async throws {
    try await Sandbox.run(on: "none") { s in
      let agent = try await s.setUp(notes)
      let tray = try await SeekingTray(on: s.bus())
      agent.send(SIGSTOP)
      try await tray.leave()
      try await tray.appear { agent.send(SIGCONT) }
      try s.configure(agent: "secrets = file\ntray = false", notes)
      try await until("the icon to leave the bus") { try await tray.seek().isEmpty }
      #expect(tray.registered.count == 2, "once for each time that the tray appeared")
    }
  }

  @Test func aMuteWithNothingUnreadShowsTheIconUntilItEnds() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      let tray = try await SeekingTray(on: s.bus())
      #expect(await tray.property("Status") == "Passive")
      try await s.bus().call(BusObject("org.ckbell.Agent"), "Mute", [.uint32(5)])
      try await until("the mute") { await tray.property("Status") == "Active" }
      try await until("its end") { await tray.property("Status") == "Passive" }
    }
  }
}
