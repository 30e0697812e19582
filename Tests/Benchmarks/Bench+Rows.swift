import CloudKitModel
import Harness
import Platform

extension Bench {
  /// A client asks for each of 50 records as a held key passes its row, and cancels at the next.
  func abandonedRows() async throws -> [Figure] {
    let trip = 0.2
    try await s.setUp(agent: "secrets = file\nburst = 0", notes)
    _ = try await timeOfBanner(50) { try await save(0..<50) }
    let ids = try await s.history()[each: "id"]
    let bus = try s.bus()
    let agent = BusObject("org.ckbell.Agent")
    try await s.fault("latency=200ms")
    func delay(of label: String, after work: @MainLoop () async throws -> Void) async throws
      -> Double
    {
      try await median(of: 7) { index in
        await pause(.milliseconds(1500))
        try await work()
        let start = now
        return try await timeOfBanner { try await s.save(["\(label) \(index)"]) } - start
      }
    }
    let quiet = try await delay(of: "quiet") {}
    let busy = try await delay(of: "busy") {
      for id in ids {
        _ = bus.send(agent, "Record", [.string(id)], timeout: .seconds(60))
        let serial = bus.lastSerial
        await pause(.milliseconds(30))
        try await bus.call(agent, "Cancel", [.uint32(serial)])
      }
    }
    return [
      Figure(
        name: "Save to `Notify` at 200 ms a reply; the same after 50 cancelled `Record` calls",
        ours: "\(quiet.time); \(busy.time)", target: "one round trip more",
        isMet: busy - quiet <= trip)
    ]
  }
}
