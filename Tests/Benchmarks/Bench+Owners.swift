import CloudKitClient
import CloudKitModel
import Harness
import Platform

extension Bench {
  func manyZones() async throws -> [Figure] {
    try await s.serve()
    func firstStart(count: Int, as user: String) async throws -> Double {
      let database = try s.app(as: user).database(.private)
      for number in 0..<count {
        let zone = ZoneID(name: "Z\(number)")
        try await database.createZone(zone)
        _ = try await database.modify(
          [RecordOperation(.create, Record(name: "r", type: "T\(number)"))], in: zone)
      }
      try Files.remove(s.state)
      try s.configure((0..<count).map { "[subscription s\($0)]\nrecord-type = T\($0)\n" }.joined())
      try await s.signIn(as: user)
      let agent = try await timeStart().agent
      await pause(.seconds(2))
      let time = try agent.processorTime
      try await agent.stop()
      return time
    }
    let small = try await firstStart(count: 30, as: "few")
    let large = try await firstStart(count: 300, as: "many")
    return [
      Figure(
        name: "CPU of a first start: 30 subscriptions over 30 zones, and 300 over 300",
        ours: "\(small.time), \(large.time)",
        target: "12 times as much", isMet: large <= small * 12)
    ]
  }

  func repair() async throws -> [Figure] {
    try await s.setUp(notes + "silent = true").stop()
    try await save(0..<250_000)
    let first = try await timeStart().agent
    let id = try await s.ckbell("history", "--all", "--limit", "1", "--json").objects[each: "id"][0]
    let start = now
    try await s.bus().call(BusObject("org.ckbell.Agent"), "Forget", [.strings([id]), .string("")])
    let forgetting = now - start
    try await first.stop()
    let store = s.state + "/inbox.sqlite"
    let page =
      try Database(path: store).first("SELECT rootpage FROM sqlite_schema WHERE name = 'profiles'")
    { $0.integer() } ?? 2
    try await s.execute([
      "dd", "if=/dev/zero", "of=" + store, "bs=4096", "seek=\(page - 1)", "count=1", "conv=notrunc",
    ])
    let (agent, time) = try await timeStart()
    guard try await s.findings("store").description.contains("profiles") else {
      throw HarnessError("nothing was repaired")
    }
    let memory = try agent.peakMemory
    return [
      Figure(
        name: "Forgetting one item of 250,000", ours: forgetting.time, target: "100 ms",
        isMet: forgetting < 0.1),
      Figure(
        name: "Repairing that store: time, peak memory", ours: "\(time.time), \(memory.mebibytes)",
        target: "60 MiB", isMet: memory < 60),
    ]
  }
}
