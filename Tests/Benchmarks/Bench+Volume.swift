import CloudKitClient
import CloudKitModel
import Harness
import Platform

extension Bench {
  /// From starting the agent to its summary, which follows the last commit.
  func backlog() async throws -> [Figure] {
    try await s.setUp(notes).stop()
    func catchUp(_ numbers: Range<Int>) async throws -> (time: Double, memory: Double, banners: Int)
    {
      try await save(numbers)
      let start = now
      let before = times(of: "Notify").count
      let agent = try await s.startAgent(until: nil)
      let time = try await timeOfBanner {} - start
      guard try await s.status()["unread"].integer == Int64(numbers.count) else {
        throw HarnessError("the summary came before all was stored")
      }
      // Time for the queued pushes, and for a second banner if there were one.
      await pause(.seconds(5))
      let result = (time, try agent.peakMemory, times(of: "Notify").count - before)
      try await s.ckbell("read")
      try await agent.stop()
      return result
    }
    let small = try await catchUp(0..<10_000)
    let large = try await catchUp(10_000..<110_000)
    return [("10,000", small, 3, "3 s"), ("100,000", large, small.time * 12, "12 times as long")]
      .map { count, run, limit, target in
        Figure(
          name: "A backlog of \(count) changes: time, peak memory, banners",
          ours: "\(run.time.time), \(run.memory.mebibytes), \(run.banners)",
          target: target + ", 60 MiB, 1",
          isMet: run.time <= limit && run.memory < 60 && run.banners == 1)
      }
  }

  /// From starting the write to the last of 1,000 devices having its push.
  func heldPolls() async throws -> [Figure] {
    let server = try await s.serve()
    let app = try s.app()
    try await app.database(.private).createZone(.test)
    try await app.database(.private).save(Subscription(id: "all", trigger: .database))
    let courier = Courier(transport: HTTPClient(proxy: .direct))
    var polls: [Task<Double?, Never>] = []
    for _ in 0..<1000 {
      let token = try await s.app().createDeviceToken()
      polls.append(
        spawn {
          guard case .push = try? await courier.poll(token).reply else { return nil }
          return now
        })
    }
    try await until("1,000 held polls") { server.descriptors > 1000 }
    await pause(.seconds(1))
    let start = now
    try await save(0..<1)
    var last = start
    for poll in polls {
      guard let time = await poll.value else { throw HarnessError("a poll got no push") }
      last = max(last, time)
    }
    return [
      Figure(
        name: "`ckbell serve`: one change to 1,000 held polls", ours: (last - start).time,
        target: "1 s",
        isMet: last - start <= 1)
    ]
  }
}
