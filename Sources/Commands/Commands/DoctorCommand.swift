import CloudKitModel
import Configuration
import Platform
import Setup

extension Command {
  static let doctor = Command(
    "doctor", "", "Check every link of the chain, and say what to do",
    options: [
      Option("report", "Print one text for a bug report, with no secret and no record's contents"),
      Option("repair", "First rebuild the store from what can be read of it"),
      Option("round-trip", "Prove the whole chain by writing to a scratch zone, in development"),
      Option("record-type", "TYPE", "For the round trip: a type that exists"),
      Option("timeout", "DURATION", "For the round trip: how long to wait for a step; default 30s"),
      Option("yes", "For the round trip: do not ask"), .account, .json,
    ] + Option.recording
  ) { call in
    if !call.has("round-trip"),
      let stray = ["record-type", "timeout", "yes", "account"].first(where: call.has)
    {
      throw ValueError("--\(stray) is for the round trip. Add --round-trip.")
    }
    if call.has("repair"), Files.exists(call.locations.store) {
      try await call.handlers().send(.repair)
    }
    var findings: [Finding] = []
    let note = { (finding: Finding) in
      findings.append(finding)
      if !call.has("report") { show(finding, call) }
    }
    if !call.has("round-trip") || call.has("report") {
      await waiting("Checking") { await Doctor(locations: call.locations).examine(note) }
    }
    if call.has("round-trip") { try await makeRoundTrip(call, report: note) }
    if call.has("report") {
      let text = await Report(locations: call.locations).text(with: findings)
      call.report(["report": text] as JSON, text)
    }
    let failed = findings.filter { $0.outcome == .failed }.map(\.check)
    throw Exit(status: failed.contains(.configuration) ? 2 : failed.isEmpty ? 0 : 1)
  }

  private static func makeRoundTrip(_ call: Invocation, report: @escaping (Finding) -> Void)
    async throws
  {
    let settings = try call.settings()
    let account = try call.account(in: settings)
    let trip = try RoundTrip(
      sampler: call.sampler(for: account, in: settings), settings: settings,
      patience: call["timeout"].map(Duration.init(argument:)) ?? .seconds(30), report: report)
    if !call.has("yes") {
      let question =
        "This saves a record in a scratch zone of \(account.name), and removes both again. Go on?"
      guard call.console.isInteractive, await call.console.confirms(question) else {
        throw RoundTripRefusal.unconfirmed
      }
    }
    let running = spawn {
      await Result(awaiting: {
        try await waiting("Going round") { try await trip.run(recordType: call["record-type"]) }
      })
    }
    Host.onTermination { running.cancel() }
    let outcome = await running.value
    if running.isCancelled { throw Exit(status: 130) }
    try outcome.get()
  }

  private static func show(_ finding: Finding, _ call: Invocation) {
    guard !call.has("json") else { return call.console.print(json: finding) }
    let outcome = finding.outcome.rawValue
    let padding = String(repeating: " ", count: 9 - outcome.count)
    call.console.print([(outcome, Listing.style(of: outcome)), (padding + finding.summary, nil)])
    if let remedy = finding.remedy { call.console.print("         " + remedy) }
  }
}
