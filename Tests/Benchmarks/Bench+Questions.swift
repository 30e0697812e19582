import CloudKitClient
import CloudKitModel
import Harness
import Platform

extension Bench {
  func questions() async throws -> [Figure] {
    try await s.serve()
    try await s.app().database(.private).createZone(.test)
    try await saveReports(0..<10_000)
    let agent = try await s.setUp("")
    let small = try await loadAndExport("Note")
    try await saveReports(10_000..<20_000)
    let file = try s.write(
      "["
        + (try await s.ckbell("list", "--record-type", "Note", "--json").output).split(
          separator: "\n"
        ).joined(separator: ",") + "]",
      to: "records.json")
    let peer = s.root + "/peer.sqlite"
    try await s.execute([
      "sqlite3", peer,
      "CREATE TABLE records AS SELECT value AS record FROM json_each(CAST(readfile('\(file)') AS TEXT))",
    ])
    let ours = try await median(of: 5) { index in
      let options: [String: Variant] = [
        "source": .dictionary(["recordType": .string("Note")]), "cached": .bool(true),
        "sort": .string("title"),
        "where": .string("status == 'open' AND stars > \(index % 2)"),
      ]
      let start = now
      try await s.bus().call(
        BusObject("org.ckbell.Agent"), "Records", [.string(""), .dictionary(options), .uint32(100)])
      return now - start
    }
    let theirs = try await median(of: 5) { index in
      let timed = try await s.execute(
        ["sqlite3", peer],
        input: """
          .timer on
          SELECT record FROM records WHERE record ->> '$.fields.status.value' = 'open'
            AND record ->> '$.fields.stars.value' > \(index % 2) ORDER BY record ->> '$.fields.title.value' LIMIT 100;
          """)
      guard
        let seconds = timed.output.firstMatch(of: /Run Time: real ([0-9.]+)/).flatMap({
          Double($0.1)
        })
      else {
        throw HarnessError("sqlite3 gave no time")
      }
      return seconds
    }
    try await saveReports(0..<100_000, type: "Large")
    let large = try await loadAndExport("Large")
    let memory = try agent.peakMemory
    return [
      Figure(
        name: "The first 100 of 20,000 records, filtered and sorted; the `sqlite3` program",
        ours: "\(ours.time); \(theirs.time)",
        target: "150 ms, and 3 times that", isMet: ours <= 0.15 && ours <= theirs * 3),
      Figure(
        name: "Loading and exporting 10,000 and 100,000 records; peak memory",
        ours: "\(small.time), \(large.time); \(memory.mebibytes)",
        target: "12 times as long; 60 MiB", isMet: large <= small * 12 && memory < 60),
    ]
  }

  private func saveReports(_ numbers: Range<Int>, type: String = "Note") async throws {
    for batch in numbers.batches(of: 200) {
      let records = batch.map {
        Record(
          name: "\(type)-\($0)", type: type,
          fields: [
            "title": .string("Report \($0 * 7919 % 20_011)"),
            "status": .string($0 % 3 == 0 ? "open" : "fixed"), "stars": .int64(Int64($0 % 5)),
          ])
      }
      _ = try await s.app().database(.private).modify(
        records.map { RecordOperation(.create, $0) }, in: .test)
    }
  }

  private func loadAndExport(_ type: String) async throws -> Double {
    let start = now
    try await s.execute([s.binary, "list", "--record-type", type, "--csv"], within: .seconds(600))
    return now - start
  }
}
