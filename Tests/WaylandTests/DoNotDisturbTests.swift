import CloudKitModel
import Harness
import Platform
import Testing

@Suite(.on(.sway))
struct DoNotDisturbTests {
  /// The sounds that are played for one change in Do Not Disturb, and one after it.
  @MainLoop
  private func sounds(in s: Sandbox, on: [String], off: [String]) async throws -> [String] {
    // There is no audio device, so the player only notes what it is given.
    try s.script("canberra-gtk-play", #"echo "$1" >>"\#(s.root)/played""#)
    try s.configure(
      notes + "sound = held\n" + publicNotes.replacing("notes", with: "public") + "sound = heard")
    try await s.startAgent()
    try await s.execute(on)
    let questions = try s.start(["dbus-monitor", "--session", "member=ListModes", "member=GetDnd"])
    try await until("the bus monitor") { questions.output.contains("NameLost") }
    try await s.save(["quiet"])
    try await s.banner("quiet")
    try await until("the agent's question") {
      questions.output.contains(on[0] == "makoctl" ? "member=ListModes" : "member=GetDnd")
        || Files.exists(s.root + "/played")
    }
    // One agent leaves out a sound that follows another this closely.
    try await s.ckbell("quit")
    try await s.execute(off)
    try await s.startAgent()
    try await s.save(["loud"], in: .default, of: .public)
    try await until("a sound") { textSoFar(at: s.root + "/played").contains("heard") }
    try await s.ckbell("read")
    return try text(at: s.root + "/played").split(separator: "\n").map(String.init)
  }

  @Test func makoIsSilentInDoNotDisturb() async throws {
    try await Login.run { s in
      let played = try await sounds(
        in: s, on: ["makoctl", "mode", "-a", "do-not-disturb"],
        off: ["makoctl", "mode", "-r", "do-not-disturb"])
      #expect(played == ["--id=heard"])
    }
  }

  @Test func swayncIsSilentInDoNotDisturb() async throws {
    try await Login.run { s in
      try await s.execute(["systemctl", "--user", "stop", "mako"])
      let swaync = try s.start(["swaync"])
      try await s.waitForOwner(of: "org.erikreider.swaync.cc")
      try await s.waitForOwner(of: "org.freedesktop.Notifications")
      let played = try await sounds(
        in: s, on: ["swaync-client", "--dnd-on"], off: ["swaync-client", "--dnd-off"])
      #expect(played == ["--id=heard"])
      try await s.ckbell("quit")
      try await swaync.stop()
      try await s.execute(["systemctl", "--user", "start", "mako"])
    }
  }
}
