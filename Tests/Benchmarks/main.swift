import Harness
import Platform

/// Each runs in a sandbox of its own, with real dunst on a private bus.
let benchmarks: [(name: String, measure: @MainLoop (Bench) async throws -> [Figure])] = [
  ("idle", { try await $0.idle() }),
  ("https", { try await $0.idleOverHTTPS() }),
  ("ntfy", { try await $0.ntfy() }),
  ("push", { try await $0.push() }),
  ("click", { try await $0.click() }),
  ("backlog", { try await $0.backlog() }),
  ("endurance", { try await $0.endurance() }),
  ("latency", { try await $0.latency() }),
  ("rows", { try await $0.abandonedRows() }),
  ("starts", { try await $0.starts() }),
  ("listing", { try await $0.listing() }),
  ("store", { try await $0.store() }),
  ("items", { try await $0.manyItems() }),
  ("bulk", { try await $0.bulk() }),
  ("records", { try await $0.records() }),
  ("large", { try await $0.largeRecords() }),
  ("writes", { try await $0.writes() }),
  ("questions", { try await $0.questions() }),
  ("zones", { try await $0.manyZones() }),
  ("repair", { try await $0.repair() }),
  ("photos", { try await $0.photos() }),
  ("topics", { try await $0.topics() }),
  ("window", { try await $0.window() }),
  ("window-records", { try await $0.windowOnRecords() }),
  ("window-action", { try await $0.actionOnThousand() }),
  ("german", { try await $0.idleInGerman() }),
  ("serve", { try await $0.heldPolls() }),
]

let chosen = CommandLine.arguments.dropFirst()
guard chosen.allSatisfy(benchmarks.map(\.name).contains) else {
  Terminal().printError("Choose from: " + benchmarks.map(\.name).joined(separator: " "))
  Host.exit(2)
}
Terminal().print(Figure.heading)
var hasFailed = false
for (name, measure) in benchmarks where chosen.isEmpty || chosen.contains(name) {
  do {
    try await Sandbox.run(on: "dunst") { sandbox in
      for figure in try await measure(Bench(sandbox)) { Terminal().print(figure.row) }
    }
  } catch {
    Terminal().printError("\(name) could not be measured: \(error)")
    hasFailed = true
  }
}
if hasFailed { Host.exit(1) }
