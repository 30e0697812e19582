import AgentAPI
import CloudKitModel
import Harness
import Platform
import Testing

/// Writes that reach the agent together, as those of a selection in the window do.
struct ManyWritesTests {
  private static let names = (0..<40).map { "n\($0)" }

  /// Resolves every record at once, and returns the names of those for which that failed.
  @MainLoop private func resolveAll(in s: Sandbox) async throws -> [String] {
    try await s.setUp(notes + "[action resolve]\nsubscriptions = notes\nset = state=resolved\n")
    try await s.save(Self.names)
    let agent = AgentClient(bus: try s.bus(), name: "org.ckbell.Agent")
    let attempts = try await s.history(count: Self.names.count).map { item in
      spawn { () -> String? in
        let receipt = try? await agent.perform("resolve", on: item["id"].string ?? "", ActOptions())
        return receipt == nil ? item["recordName"].string : nil
      }
    }
    var failed: [String?] = []
    for attempt in attempts { failed.append(await attempt.value) }
    return failed.compactMap(\.self)
  }

  @MainLoop private func unresolved(in s: Sandbox) async throws -> [String] {
    let records = try await s.app().database(.private).lookup(Self.names, in: .test)
    return records.filter { $0.value["state"] != .string("resolved") }.map(\.key)
  }

  /// One after the other, these would take longer than a write may wait.
  @Test func theyShareRequestsSoThatASlowServerFailsNone() async throws {
    try await Sandbox.run(on: "none") { s in
      var requests = 0
      try s.serveHere { request, _ in
        guard request.resolves else { return nil }
        requests += 1
        await SystemClock().sleep(for: .milliseconds(500))
        return nil
      }
      #expect(try await resolveAll(in: s) == [])
      #expect(try await unresolved(in: s) == [])
      #expect(requests < Self.names.count / 4)
    }
  }

  /// The rows of a list that they have left have no copies, so each is looked up first.
  @Test func theyAreUndoneBehindASlowServerToo() async throws {
    try await Sandbox.run(on: "none") { s in
      try await s.setUp(notes + "predicate = state == 'open'")
      for name in Self.names { try await s.save(.note(name, ["state": .string("open")])) }
      let agent = AgentClient(bus: try s.bus(), name: "org.ckbell.Agent")
      var receipts: [(id: String, receipt: WriteReceipt)] = []
      for id in try await s.ckbell("list", "notes", "--json").objects[each: "id"] {
        receipts.append((id, try await agent.edit(id, fields: ["state=resolved"], ActOptions())))
      }
      try await s.ckbell("forget", "--subscription", "notes")
      try await s.fault("latency=300ms")
      let attempts = receipts.map { id, receipt in
        spawn {
          try? await agent.edit(id, fields: receipt.undo, ActOptions(changeTag: receipt.changeTag))
        }
      }
      for attempt in attempts { _ = await attempt.value }
      #expect(try await unresolved(in: s).count == Self.names.count)
    }
  }

  @Test func oneThatSpoilsItsRequestStopsNoOther() async throws {
    try await Sandbox.run(on: "none") { s in
      try s.serveHere { request, _ in
        guard request.resolves, request.text.contains(#""n17""#) else { return nil }
        return HTTPResponse(
          status: 400, json: ["serverErrorCode": "BAD_REQUEST", "reason": "no"] as JSON)
      }
      #expect(try await resolveAll(in: s) == ["n17"])
      #expect(try await unresolved(in: s) == ["n17"])
    }
  }
}

extension HTTPRequest {
  fileprivate var text: String { String(decoding: body, as: UTF8.self) }
  fileprivate var resolves: Bool { text.contains("resolved") }
}
