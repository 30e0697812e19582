import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

/// The agent under a real `systemd --user`.
@Suite(.on(.gnome, .kde, .sway))
struct SystemdTests {
  @Test func aLoginStartsTheAgentInItsUnit() async throws {
    try await Login.run { _ in #expect(Login.unitAtLogin == "ckbell.service") }
  }

  @Test func theAgentLogsToItsUnitsJournal() async throws {
    try await Login.run { s in
      try await s.startInUnit()
      try await until("the line in the journal") {
        try await s.execute(["journalctl", "--user", "--unit", "ckbell", "--output", "cat"]).output
          .split(separator: "\n").contains { $0.hasPrefix("test: connected") }
      }
    }
  }

  @Test func aKilledAgentReturnsWhileItsHandlerLivesOn() async throws {
    try await Login.run { s in
      try await s.startInUnit("handler = \(s.lingeringProgram())")
      try await s.show("a")
      try await s.clickBanner()
      let handler = try await s.lingeringProcess()
      try await until("the handler's scope") {
        try Login.unit(of: handler) == "app-ckbell-linger-\(handler).scope"
      }
      #expect(try Login.processGroup(of: handler) == handler)

      let killed = try await s.agentProcess()
      kill(killed, SIGKILL)
      try await until("another agent") { try await s.agentProcess() != killed }
      #expect(try await Login.unit(of: s.agentProcess()) == "ckbell.service")
      try await s.waitForState("connected")
      #expect(kill(handler, 0) == 0)
    }
  }

  @Test func aBrowserGetsAScopeAProcessGroupAndTheToken() async throws {
    try await Login.run { s in
      try s.makeDefaultBrowser("Exec=\(s.lingeringProgram()) %u")
      try await s.startInUnit()
      try await s.show("a")
      try await s.clickBanner()
      let browser = try await s.lingeringProcess()
      try await until("the browser's scope") {
        try Login.unit(of: browser) == "app-ckbell-viewer-\(browser).scope"
      }
      #expect(try Login.processGroup(of: browser) == browser)
      #expect(try !text(at: s.root + "/token").trimmed.isEmpty)
    }
  }

  @Test(.on(.sway)) func anAutostartEntryOfTheFirstReleaseStillStartsTheAgent() async throws {
    try await Login.run { s in
      try s.configure(notes)
      let entry = try s.write(
        "[Desktop Entry]\nType=Application\nName=ckbell\nExec=/usr/bin/ckbell run --autostart\n",
        to: s.home + "/.config/autostart/org.ckbell.Agent.desktop")
      defer { try? Files.remove(entry) }
      try await s.execute(["gio", "launch", entry])
      try await s.waitForState("connected")
      #expect(try await s.findings("autostart")[each: "result"] == ["ok"])
    }
  }
}
