import CloudKitModel
import Harness
import Platform
import Testing

/// What somebody meets who runs ckbell from a folder of their own.
struct NewcomerTests {
  @Test func aPathThatNoDesktopCanStartIsNamedByInstallAndTheDoctor() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serve()
      try s.configure()
      try await s.execute(["install", "-D", s.binary, s.root + "/100% apps/ckbell"])
      s.binary = s.root + "/100% apps/ckbell"
      #expect(try await s.tryCkbell("install").errors.contains("has a %"))
      #expect(!Files.exists(s.home + "/.config/autostart/org.ckbell.Agent.desktop"))
      #expect(
        try await s.findings("autostart")[each: "remedy"].map { $0.hasPrefix("Move") } == [true])
    }
  }

  @Test func aCommandsOutputReachesTheLogOfAnAgentThatIsNotInstalled() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "on-change = echo heard").stop()
      try await s.ckbell("start")
      try await s.save(["a"])
      try await until("the output") { textSoFar(at: s.state + "/agent.log").contains("heard") }
      #expect(textSoFar(at: s.state + "/agent.log").contains("connected"))
      try await s.ckbell("quit")
    }
  }

  @Test func aPreviewNamesTheEditorAsTheBannerDoes() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "body = by {@user}")
      try await s.save(["a"])
      #expect(try await s.history(count: 1)[each: "body"] == ["by you"])
      #expect(try await s.ckbell("preview", "notes", "--json").objects[each: "body"] == ["by you"])
    }
  }

  @Test(arguments: [
    (["init", "test", "--server", "http://127.0.0.1:1"], "has an account test already"),
    (["mute", "0s"], "1s or more"),
    (["subscribe", "notes", "--silent", "false"], "--silent=false"),
  ])
  func aSlipIsAnsweredWithItsRemedy(arguments: [String], remedy: String) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serve()
      try s.configure(notes)
      #expect(try await s.attempt([s.binary] + arguments).errors.contains(remedy))
    }
  }

  /// The command lets go of its bus while that is still at work, on a thread of its own.
  @Test func removingTheLastAccountEndsCleanlyEachTime() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.serve()
      for _ in 0..<20 {
        try s.configure()
        let agent = try await s.startAgent(until: "signed-out")
        #expect(try await s.tryCkbell("remove", "test", "--yes").status == 0)
        try await agent.stop()
      }
    }
  }

  @Test func aServerWhosePortIsTakenSaysHowToChooseAnother() async throws {
    try await Sandbox.run { s in
      try await s.serve()
      #expect(
        try await s.tryCkbell("serve", "--port", "\(s.address().port)").errors.contains("--port"))
    }
  }
}
