import CloudKitModel
import Harness
import Platform

extension Bench {
  /// What touches every one of 250,000 items: a search, marking all as read, and `remove`.
  func bulk() async throws -> [Figure] {
    try await s.serve()
    try await s.app().database(.private).createZone(.test)
    let others = try ["small", "last"].map {
      "[account \($0)]\nserver = \(try s.address().origin)\ncontainer = iCloud.\($0)\n"
        + "environment = development\napi-token = \(Sandbox.apiToken)\n"
    }
    try s.configure(notes + "account = test\n" + others.joined())
    try await s.signIn()
    try await writeFormatOneStore(items: 250_000)
    _ = try await timeStart()

    let indexing = try await longestWaitForStatus { _ = try await timeOfSearch(for: "note") }
    var searches: [Double] = []
    // In no item; only in the ids of all, where a short word does not count; and in all.
    for text in ["z", "7", "zzz", "n", "note"] {
      searches.append(try await median(of: 5) { _ in try await timeOfSearch(for: text) })
    }
    let slowest = searches.max() ?? 0
    func figure(_ name: String, of arguments: String...) async throws -> Figure {
      let start = now
      let wait = try await longestWaitForStatus {
        try await s.execute([s.binary] + arguments, within: .seconds(900))
      }
      return Figure(
        name: name + ": time, longest wait for `status`",
        ours: "\((now - start).time), \(wait.time)", target: "a wait of 100 ms", isMet: wait <= 0.1)
    }
    return [
      Figure(
        name: "Slowest of five searches in 250,000 items; longest wait for `status` while indexing",
        ours: "\(slowest.time); \(indexing.time)", target: "100 ms",
        isMet: max(slowest, indexing) <= 0.1),
      try await figure("Marking them all as read", of: "read"),
      try await figure("The same with none unread", of: "read"),
      try await figure("`remove` of another account", of: "remove", "small", "--yes"),
      try await figure("`remove` of their account", of: "remove", "test", "--yes"),
    ]
  }

  private func timeOfSearch(for text: String) async throws -> Double {
    let bus = try s.bus()
    let start = now
    try await bus.call(
      BusObject("org.ckbell.Agent"), "List",
      [.dictionary(["search": .string(text)]), .string(""), .uint32(100)], timeout: .seconds(900))
    return now - start
  }
}
