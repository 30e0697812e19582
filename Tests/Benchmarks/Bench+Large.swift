import CloudKitModel
import Harness
import Platform

extension Bench {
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
