import CloudKitModel
import Harness
import Platform
import Testing

struct TrayTests {
  @Test func theIconCountsWhatIsUnreadAndItsMenuMarksIt() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes)
      // The tray comes after the agent, as it can at a login.
      let bus = try s.bus()
      var registered: String?
      try bus.export(
        introspection: """
          <node><interface name="org.kde.StatusNotifierWatcher">
          <method name="RegisterStatusNotifierItem"><arg type="s"/></method></interface></node>
          """, at: "/StatusNotifierWatcher"
      ) { call in
        registered = call[0].string
        return []
      }
      #expect(try await bus.claim("org.kde.StatusNotifierWatcher"))
      let name = try await eventually("the icon") { registered }
      let icon = BusObject(
        name, path: "/StatusNotifierItem", interface: "org.kde.StatusNotifierItem")
      #expect(await bus.property("Status", of: icon)?.string == "Passive")
      try await s.save(["a", "b"])
      try await until("the count") { await bus.property("Title", of: icon)?.string == "ckbell (2)" }
      #expect(await bus.property("Status", of: icon)?.string == "Active")

      let menu = BusObject(name, path: "/MenuBar", interface: "com.canonical.dbusmenu")
      let layout = try await bus.call(menu, "GetLayout", [.int32(0), .int32(-1), .strings([])])
      let entry = try #require(
        layout[1].elements[2].elements.map(\.elements).first {
          $0[1]["label"]?.string == "Mark All as Read"
        })
      try await bus.call(
        menu, "Event", [entry[0], .string("clicked"), .boxed(.int32(0)), .uint32(0)])
      try await s.waitForUnread(0)

      try s.configure(agent: "secrets = file\ntray = false", notes)
      try await s.waitForOwner(of: name, toExist: false)
    }
  }
}
