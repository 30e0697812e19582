import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

struct OnChangeTests {
  @Test func aSilentSubscriptionRunsInOrderAndRetriesWhatFails() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let flaky = try s.script(
        "flaky", "\(s.recorder()); [ -e \(s.root)/failed ] || ! touch \(s.root)/failed")
      try await s.setUp(notes + "silent = true\non-change = " + flaky)
      try await s.save(["a", "b"])
      try await s.call(3)
      try await s.delete("a")
      try await s.call(4)
      #expect(
        try s.calls.map {
          "\($0.environment["CKBELL_REASON"] ?? "") \($0.field("title").string ?? "")"
        }
          == ["created a", "created a", "created b", "deleted a"])
      #expect(s.banners.isEmpty)
    }
  }

  @Test func aHungCommandIsEndedAndShowsInTheStatus() async throws {
    try await Sandbox.run(on: "none") { s in
      let hung = try s.script(
        "hung", "[ -e \(s.root)/mended ] || exec sleep 600; exec \(s.recorder())")
      let agent = try await s.setUp(
        agent: "secrets = file\non-change-timeout = 1s", notes + "on-change = \(hung)")
      try await s.save(["a", "b"])
      try await until("the first try to be ended") {
        agent.errors.contains("try 1 of 10: \(hung) was ended")
      }
      let status = try await s.ckbell("status").output
      #expect(status.contains("on-change, 0 of 2") && status.contains("on-change has failed"))
      try s.write("", to: "mended")
      try await s.call(2)
      #expect(try s.calls.map { $0.field("title").string } == ["a", "b"])
    }
  }

  @Test func initialDeliversWhatExistsOnceAndWithoutBanners() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.serve()
      try await s.app().database(.private).createZone(.test)
      try await s.save(["old"])
      let agent = try await s.setUp(notes + "initial = deliver\non-change = \(s.recorder())")
      try await s.call()
      try await agent.stop()
      try await s.startAgent()
      #expect(try await s.titlesUpToMarker().isEmpty)
      try await s.call(2)
      #expect(try s.calls.map { $0.field("title").string } == ["old", "marker"])
    }
  }

  @Test func doctorTellsOfACommandThatFails() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await s.setUp(notes + "on-change = false")
      try await s.save(["a"])
      try await until("the warning") {
        try await s.findings("agent").contains {
          $0["detail"].string == "notes: on-change keeps failing"
        }
      }
    }
  }
}
