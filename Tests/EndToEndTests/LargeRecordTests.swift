import CloudKitClient
import CloudKitModel
import Harness
import Platform
import Testing

struct LargeRecordTests {
  static let agent = BusObject("org.ckbell.Agent")

  @MainLoop
  static func save(_ count: Int, of text: String, in s: Sandbox) async throws {
    for batch in (0..<count).batches(of: 10) {
      _ = try await s.app().database(.private).modify(
        batch.map { RecordOperation(.create, .note("n\($0)", ["text": .string(text)])) }, in: .test)
    }
    try await s.waitForUnread(Int64(count))
  }

  @Test(arguments: [(100, 70_000), (7, 1_000_000)])
  func aListThatIsLargerThanTheBusAllowsComesInPages(count: Int, bytes: Int) async throws {
    try await Sandbox.run { s in
      try await s.startBareBus(messageLimit: 5_000_000)
      try await s.setUp(notes)
      try await Self.save(count, of: String(repeating: "x", count: bytes), in: s)
      let rows = try await s.rows()
      #expect(rows.count == count)
      #expect(rows.allSatisfy { $0["fields"]["text"]["value"].string?.utf8.count == bytes })
      let shown = try await s.bus().call(Self.agent, "Record", [.string(rows[each: "id"][0])])
      #expect(shown[0]["record"]?.string?.utf8.count ?? 0 > bytes)
    }
  }

  @Test(arguments: ["żółć ", "żółć"])
  func theAgentAnswersBetweenThePartsOfASearchInOneLargeRecord(word: String) async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes)
      try await Self.save(1, of: String(repeating: word, count: 40_000) + "Łódź", in: s)
      _ = try await s.rows()
      let bus = try s.bus()
      let search = bus.send(
        Self.agent, "Records",
        [.string("notes"), .dictionary(["search": .string("lodz")]), .uint32(9)])
      var found: Int?
      spawn { found = try? await search.value[0]["rows"]?.elements.count }
      var answers = 0
      while found == nil, answers < 100_000 {
        try await bus.call(Self.agent, "Revision")
        answers += 1
      }
      #expect(found == 1)
      #expect(answers > 3)
    }
  }

  @Test func anAgentThatTheBusDropsSaysSoAndFails() async throws {
    try await Sandbox.run { s in
      try await s.startBareBus(messageLimit: 100_000)
      let agent = try await s.setUp(notes)
      try await Self.save(1, of: String(repeating: "x", count: 200_000), in: s)
      _ = try await s.tryCkbell("list", "notes", "--json")
      #expect(try await agent.finish() == 1)
      #expect(agent.errors.contains("the session bus has dropped the agent"))
    }
  }
}
