import CloudKitModel
import Harness
import Platform
import Testing

struct SharedHomeTests {
  /// Has the sandbox run ckbell with another machine id from now on.
  @MainLoop
  private func moveToAnotherComputer(_ s: Sandbox) throws {
    let id = try s.write("0123456789abcdef0123456789abcdef\n", to: "machine-id")
    try s.runCkbell(with: id, inPlaceOf: "/etc/machine-id")
  }

  @Test func twoComputersWithOneHomeRunAtOnceWithAStateEach() async throws {
    try await Sandbox.run(on: "none") { s in
      let first = try await s.setUp(notes)
      try await s.save(["before"])
      try await s.history(count: 1)
      let binary = s.binary
      let environment = s.environment

      try await s.startBareBus()
      try moveToAnotherComputer(s)
      #expect(try await s.history().isEmpty)
      try await s.signIn()
      try await s.startAgent()
      try await s.save(["after"])
      #expect(try await s.history(count: 1)[each: "title"] == ["after"])

      s.binary = binary
      s.environment = environment
      #expect(try await s.history(count: 2)[each: "title"] == ["before", "after"])
      #expect(first.isRunning)
    }
  }

  @Test func aStateThatNamesNoComputerIsAdopted() async throws {
    try await Sandbox.run(on: "none") { s in
      let agent = try await s.setUp(notes)
      try await s.save(["a"])
      try await s.history(count: 1)
      try await agent.stop()
      try Files.remove(s.state + "/computer")
      try moveToAnotherComputer(s)
      #expect(try await s.history()[each: "title"] == ["a"])
    }
  }

  @Test func aRelativeXDGFolderIsIgnored() async throws {
    try await Sandbox.run { s in
      try s.serveHere()
      try s.configure(notes)
      s.environment["XDG_CONFIG_HOME"] = "~/.config"
      s.environment["XDG_STATE_HOME"] = "state"
      try await s.signIn()
      #expect(Files.exists(s.state))
    }
  }
}
