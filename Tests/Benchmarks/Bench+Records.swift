import CloudKitModel
import Harness
import Platform

/// The Records view of public notes that are older than their subscription.
extension Bench {
  private static let roundTrip = 0.2
  /// These report only creations, so their ledgers start empty and the list has to be loaded.
  private static let subscriptions = ["notes", "later"].map {
    "[subscription \($0)]\ndatabase = public\nrecord-type = Note\nfires-on = create\n"
  }.joined()

  private struct Load {
    let agent: Program
    let unaskedRequests: Int
    let time: Double
    let rows: Double
  }

  func records() async throws -> [Figure] {
    try await s.serve()
    try s.configure(agent: "secrets = file\nburst = 0", Self.subscriptions)
    try await s.signIn()
    try await timeStart().agent.stop()
    let small = try await load(afterAdding: 0..<2000)
    try await small.agent.stop()
    let large = try await load(afterAdding: 2000..<19_980)
    try await s.ckbell("list", "notes", "--json")

    try await s.fault("latency=200ms")
    let quiet = try await timeToBanner()
    let start = now
    while try await page(of: "later")["rows"].elements.isEmpty { await pause(.milliseconds(10)) }
    let first = now - start
    let loading = try await timeToBanner()
    guard try await page(of: "later")["extent"].string == "loading" else {
      throw HarnessError("the load ended before the banners were timed")
    }
    try await s.fault("none")
    try await waitForLoad(of: "later")
    let memory = try large.agent.peakMemory
    return [
      Figure(
        name: "Records of 20,000, once loaded: the first 100 rows", ours: large.rows.time,
        target: "100 ms", isMet: large.rows <= 0.1),
      Figure(
        name: "The first rows when not loaded, at 200 ms", ours: first.time,
        target: "two round trips", isMet: first <= Self.roundTrip * 2),
      Figure(
        name: "Loading 2,000 and 20,000 records; peak memory",
        ours: "\(small.time.time), \(large.time.time); \(memory.mebibytes)",
        target: "12 times as long; 60 MiB", isMet: large.time <= small.time * 12 && memory < 60),
      Figure(
        name: "Save to `Notify` at 200 ms; the same during that load",
        ours: "\(quiet.time); \(loading.time)", target: "no wait but for the request under way",
        isMet: loading - quiet <= Self.roundTrip),
      Figure(
        name: "Requests of a start and a refresh over 2,000 and 20,000, with Records not asked for",
        ours: "\(small.unaskedRequests); \(large.unaskedRequests)", target: "no more",
        isMet: large.unaskedRequests <= small.unaskedRequests),
    ]
  }

  /// Starts an agent with an empty store, and leaves it running.
  private func load(afterAdding numbers: Range<Int>) async throws -> Load {
    try await save(numbers, bytes: 200, in: .default, of: .public)
    try Files.remove(s.state + "/inbox.sqlite")
    // A baseline is known only to the second, and these records must be older.
    await pause(.seconds(2))
    let agent = try await timeStart().agent
    try await s.ckbell("refresh")
    let requests = try await s.events()[each: "call"].count { $0.contains("/") }
    let start = now
    try await waitForLoad(of: "notes")
    let time = now - start
    guard try await page(of: "notes")["total"].integer == Int64(numbers.upperBound) else {
      throw HarnessError("the list is not whole")
    }
    let rows = try await median(of: 11) { _ in
      let start = now
      _ = try await page(of: "notes")
      return now - start
    }
    return Load(agent: agent, unaskedRequests: requests, time: time, rows: rows)
  }

  private func waitForLoad(of subscription: String) async throws {
    try await until("the list", within: .seconds(300)) {
      try await page(of: subscription)["extent"].string == "complete"
    }
  }

  private func page(of subscription: String) async throws -> JSON {
    try await s.bus().call(
      BusObject("org.ckbell.Agent"), "Records",
      [.string(subscription), .dictionary(["cached": .bool(true)]), .uint32(100)])[0].json
  }

  private func timeToBanner() async throws -> Double {
    try await median(of: 7) { index in
      // The pauses differ, so that the pushes meet a page at different points of its way.
      await pause(.milliseconds(700 + index * 30))
      let start = now
      return try await timeOfBanner { try await save(index..<index + 1, in: .default, of: .public) }
        - start
    }
  }
}
