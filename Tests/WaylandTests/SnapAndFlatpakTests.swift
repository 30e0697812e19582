import CloudKitModel
import Harness
import Platform
import Testing

/// Neither snapd nor Flatpak runs here. Their desktop entries, variables and cgroups are imitated,
/// and the portals are real.
struct SnapAndFlatpakTests {
  @Test(
    .on(.sway),
    arguments: [
      ("X-SnapInstanceName=firefox", "snap.firefox"),
      ("X-Flatpak=org.mozilla.firefox", "org.mozilla.firefox"),
    ])
  func aSandboxedBrowserCanReadThePageAndItsFilesAndNoMore(key: String, application: String)
    async throws
  {
    try await Login.run { s in
      let viewer = try s.script("viewer", #"echo "$1" >>"\#(s.root)/viewed""#)
      try s.makeDefaultBrowser("Exec=\(viewer) %u\n\(key)")
      try await s.startInUnit()
      let report = try s.write("The survey found no damp.", to: "report.txt")
      try await s.ckbell(
        "record", "save", "Note", "--zone", "Zone", "title=Survey", "report:asset=" + report)
      try await s.openItem()

      // A sandbox has its own folder under by-app mounted in place of the portal's top folder.
      let top = "/run/user/1000/doc/"
      func inSandbox(_ path: String, of application: String) throws -> String {
        try "\(top)by-app/\(application)/" + #require(path.after(prefix: top))
      }
      let path = try await s.viewedPath()
      let page = try text(at: inSandbox(path, of: application))
      #expect(page.contains("Survey"))
      let link = try #require(page.split(separator: "href=\"file://").dropFirst().first)
      let file = try inSandbox(String(link.prefix { $0 != "\"" }), of: application)
      #expect(try text(at: file) == "The survey found no damp.")
      #expect(Files.names(in: "\(top)by-app/\(application)").count == 2)
      #expect(try !Files.exists(inSandbox(path, of: "org.example.Other")))
      #expect(try await s.findings("browser")[each: "result"] == ["ok"])
    }
  }

  @Test(.on(.gnome)) func fromASnapsTerminalTheAgentFindsItsSignInAndHearsClicks() async throws {
    try await Login.run { s in
      try s.configure(
        agent: "secrets = keyring\nbackend = libnotify", notes + "handler = \(s.recorder())")
      try await s.createGNOMEKeyring()
      try await s.signIn()
      let data = s.home + "/snap/code/1"
      try s.start([
        "systemd-run", "--user", "--scope", "--unit", "snap.code.code-1", "env",
        "SNAP=/snap/code/1",
        "SNAP_NAME=code", "SNAP_USER_DATA=" + data, "XDG_STATE_HOME=\(data)/.local/state", s.binary,
        "run",
      ])
      try await s.waitForState("connected")
      try await s.show("a")
      try await s.clickBanner()
      #expect(try await s.call().field("title").string == "a")
    }
  }
}
