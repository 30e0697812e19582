import CloudKitModel
import Harness
import Platform

extension Bench {
  func writes() async throws -> [Figure] {
    try await s.setUp(
      agent: "secrets = file", "[subscription notes]\nzone = Zone\nrecord-type = Note\n")
    try await save(0..<1)
    let id = try await s.history(count: 1)[each: "id"][0]
    await pause(.seconds(1))
    func calls() async throws -> Int {
      try await s.events()[each: "call"].count { $0.contains("/") }
    }
    let before = try await calls()
    try await s.ckbell("edit", id, "title=New")
    await pause(.seconds(1))
    let requests = try await calls() - before
    try await s.ckbell("quit")
    let small = try await copy(afterAdding: 1..<1000)
    let large = try await copy(afterAdding: 1000..<10_000)
    return [
      Figure(
        name: "Requests for an edit of a record that is in hand", ours: "\(requests)", target: "1",
        isMet: requests == 1),
      Figure(
        name: "Copying 1,000 and 10,000 records; peak memory",
        ours: "\(small.time.time), \(large.time.time); \(large.memory.mebibytes)",
        target: "12 times as long; 100 MiB",
        isMet: large.time <= small.time * 12 && large.memory < 100),
    ]
  }

  private func copy(afterAdding numbers: Range<Int>) async throws -> (time: Double, memory: Double)
  {
    try await save(numbers, bytes: 200)
    let file = try s.write(
      try await s.ckbell("record", "query", "Note", "--zone", "Zone", "--json").output,
      to: "export.json")
    let start = now
    let copy = try s.start([
      s.binary, "record", "save", "--file", file, "--zone", "Copy\(numbers.count)", "--create-zone",
    ])
    var memory = 0.0
    // The gauge goes with the process.
    while let peak = try? copy.peakMemory {
      memory = peak
      await pause(.milliseconds(10))
    }
    guard try await copy.finish() == 0 else { throw HarnessError(copy.errors) }
    return (now - start, memory)
  }

  func largeRecords() async throws -> [Figure] {
    try await s.serve()
    try s.configure(
      agent: "secrets = file", "[subscription notes]\ndatabase = public\nrecord-type = Note\n")
    try await s.signIn()
    for numbers in (0..<1000).batches(of: 20) {
      try await save(numbers[0]..<numbers[0] + 20, bytes: 70_000, in: .default, of: .public)
    }
    let agent = try await timeStart().agent
    let wait = try await longestWaitForStatus {
      guard try await s.ckbell("list", "notes", "--json").objects.count == 1000 else {
        throw HarnessError("the list is not whole")
      }
      try await s.ckbell("list", "notes", "--search", "żółć")
    }
    let memory = try agent.peakMemory
    return [
      Figure(
        name:
          "Listing and searching 1,000 records of 70 KB: longest wait for `status`, peak memory",
        ours: "\(wait.time), \(memory.mebibytes)", target: "100 ms, 100 MiB",
        isMet: wait <= 0.1 && memory < 100)
    ]
  }
}
