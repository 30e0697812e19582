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
        s.calls.map { "\($0.environment["CKBELL_REASON"] ?? "") \($0.field("title").string ?? "")" }
          == ["created a", "created a", "created b", "deleted a"])
      #expect(s.banners.isEmpty)
    }
  }

  @Test func aHungCommandIsEndedAndTheTenthFailureParksItsItem() async throws {
    try await Sandbox.run(on: "dunst") { s in
      let hung = try s.script(
        "hung", "[ $1 = a -a ! -e \(s.root)/mended ] && exec sleep 600; exec \(s.recorder())")
      let agent = try await s.setUp(
        agent: "secrets = file\non-change-timeout = 1s", notes + "on-change = \(hung) {@name}")
      try await s.save(["a", "b"])
      try await until("the first try to be ended") { agent.errors.contains("try 1 of 10") }
      // Spares the test the minutes of back-off that lie between the first try and the last.
      try Database(path: s.state + "/inbox.sqlite").run(
        "UPDATE items SET tries = 9 WHERE title = 'a'")
      #expect(try await s.banner("on-change failed for notes").body.contains("was ended"))
      try await s.call()
      try s.write("", to: "mended")
      try await s.ckbell("retry")
      try await s.call(2)
      #expect(s.calls.map { $0.field("title").string } == ["b", "a"])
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
      #expect(s.calls.map { $0.field("title").string } == ["old", "marker"])
    }
  }
}
