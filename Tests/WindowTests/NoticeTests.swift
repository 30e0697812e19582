import CloudKitModel
import Harness
import Platform
import Testing

struct WindowNoticeTests {
  private func mute(_ subscription: String, until end: String, in s: Sandbox) async throws {
    try await s.bus().call(
      BusObject("org.ckbell.Agent"), "MuteUntil", [.string(subscription), .string(end)])
  }

  @Test func aMuteShowsItsEndAboveRowsAndInAnEmptyList() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await mute("", until: "2099-01-02T03:04:00Z", in: s)
      try await s.openWindow()
      try await s.see("Nothing Is Unread", "No banners come until 2 Jan 2099, 03:04.", "Unmute")
      try await s.save(["a"])
      try await s.see("Unread: a", "Muted", "No banners come until 2 Jan 2099, 03:04.")
      try await s.keepWindowScreenshot("window-muted")
    }
  }

  @Test func aMutedSubscriptionsListSaysSoAndUnmutesIt() async throws {
    try await onDesktop { s in
      try await s.setUp(notes)
      try await s.save(["a"])
      try await mute("notes", until: "", in: s)
      try await s.openWindow()
      try await s.click("notes, 1 unread, muted")
      try await s.see("notes is muted", "No banners come until you unmute it.")
      try await s.press("Unmute")
      try await s.see("notes, 1 unread")
    }
  }

  @Test func anAgentThatCannotGiveItsStatusIsQuoted() async throws {
    try await onDesktop { s in
      try await s.serve()
      try s.configure()
      let bus = try s.bus()
      try bus.export(
        introspection: """
          <node><interface name="org.ckbell.Agent">
          <method name="Revision"><arg type="u" direction="out"/></method>
          <method name="Status"><arg type="a{sv}" direction="out"/></method></interface></node>
          """, at: "/org/ckbell/Agent"
      ) { _ in throw BusError(name: "org.ckbell.Error.Failed", "the store is damaged") }
      #expect(try await bus.claim("org.ckbell.Agent"))
      try await s.openWindow()
      try await s.see("ckbell needs attention", "The store is damaged")
    }
  }

  @Test func anUnknownOptionIsNamed() async throws {
    try await Sandbox.run { s in
      let window = try await s.attempt([s.windowBinary, "--itme", "1"])
      #expect(window.status == 2)
      #expect(window.errors.contains("--itme"))
    }
  }
}
