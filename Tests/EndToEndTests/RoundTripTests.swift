import CloudKitClient
import CloudKitModel
import Glibc
import Harness
import Platform
import Testing

struct RoundTripTests {
  static let command = ["doctor", "--round-trip", "--json", "--yes"]

  /// A signed-in account whose container has a note.
  @MainLoop
  static func prepare(_ s: Sandbox) async throws {
    if s.server == nil { try await s.serve() }
    try await s.app().database(.private).createZone(.test)
    try await s.save(["a"])
    try s.configure(notes)
    try await s.signIn()
  }

  @MainLoop
  static func leftovers(_ s: Sandbox) async throws -> [String] {
    let database = try s.app().database(.private)
    return try await database.zones().filter { !$0.isDefault && $0.name != "Zone" }.map(\.name)
      + database.subscriptions().map(\.id)
  }

  /// Starts a round trip, and returns once it waits for a push that will not come.
  @MainLoop
  static func startStuck(_ s: Sandbox) async throws -> Program {
    try await s.fault("drop-pushes")
    let trip = try s.start([s.binary] + command)
    try await until("the record") { trip.output.contains("round-trip/save") }
    try #require(try await leftovers(s).count == 4)
    return trip
  }

  @Test func itWritesOnUntilANewSubscriptionIsActive() async throws {
    try await Sandbox.run(on: "none") { s in
      try await Self.prepare(s)
      try await s.fault("delay-subscriptions=2s")
      let findings = try await s.execute([s.binary] + Self.command).objects
      #expect(Set(findings[each: "result"]) == ["ok"])
      #expect(try await Self.leftovers(s) == [])
    }
  }

  @Test(arguments: ["query", "zone", "database"])
  func eachKindOfSubscriptionIsJudgedApart(refused: String) async throws {
    try await Sandbox.run(on: "none") { s in
      let trouble = try Trouble(in: s)
      try await Self.prepare(s)
      trouble.fail(
        "subscriptions/modify", naming: #""subscriptionType":"\#(refused)""#, code: "BAD_REQUEST",
        status: 400)
      let findings = try await s.attempt([s.binary] + Self.command).objects
      let failed = findings.filter { $0["result"].string != "ok" }
      #expect(failed[each: "check"] == ["round-trip/push-" + refused])
      #expect(findings[each: "check"].contains("round-trip/push"))
      #expect(try await Self.leftovers(s) == [])
    }
  }

  @Test func itPassesEveryStepAndLeavesNothing() async throws {
    try await Sandbox.run { s in
      try await Self.prepare(s)
      let findings = try await s.execute(
        [s.binary] + Self.command + ["--har", s.root + "/trip.har"]
      ).objects
      let steps = [
        "sign-in", "zone", "subscribe", "push-token", "save", "push", "push-query", "push-zone",
        "push-database", "duplicate", "changes", "lookup", "edit", "clear", "delete", "clean-up",
      ]
      #expect(findings[each: "check"] == steps.map { "round-trip/" + $0 })
      #expect(findings.allSatisfy { $0["milliseconds"].integer != nil })
      #expect(try await Self.leftovers(s) == [])
      #expect(
        try await s.validatedEntries(of: s.root + "/trip.har")[each: "_call"].contains("courier"))
    }
  }

  @Test(arguments: [
    ("drop-pushes", "push"), ("delay-pushes=1m", "push"), ("hang-courier", "push"),
    ("empty-replies", "push"),
    ("refuse-tokens", "push-token"), ("refuse-subscriptions", "subscribe"),
    ("throttle=10m", "sign-in"), ("captive-portal", "sign-in"), ("hang-api", "sign-in"),
    ("expire-sign-in", "sign-in"),
    ("prune-pushes", nil), ("duplicate-pushes", nil), ("empty-pages", nil),
    ("single-use-tokens&tokens-in-errors", nil),
    ("lag-queries=1m&only-indexes=none&omit-zones&ignore-record-types&clock-behind=2d", nil),
  ])
  func aFaultFailsItsOwnStepAndNoOther(fault: String, step: String?) async throws {
    try await Sandbox.run { s in
      try await Self.prepare(s)
      try await s.ckbell("record", "get", "a", "--zone", "Zone")
      try await s.fault(fault)
      let trip = try await s.attempt(
        [s.binary] + Self.command + ["--timeout", step == nil ? "30s" : "1s"])
      let steps =
        step == "push"
        ? ["push", "push-query", "push-zone", "push-database"] : [step].compactMap(\.self)
      #expect(
        try trip.objects.filter { $0["result"].string != "ok" }[each: "check"]
          == steps.map { "round-trip/" + $0 })
      #expect(trip.status == (step == nil ? 0 : 1))
      try await s.fault("none")
      #expect(try await Self.leftovers(s) == [])
    }
  }

  @Test(arguments: [
    ("changes/zone", "changes"), ("records/lookup", "lookup"), (#""update""#, "edit"),
    ("forceDelete", "delete"),
  ])
  func aRefusedCallFailsItsOwnStepInTheServersWords(call: String, step: String) async throws {
    try await Sandbox.run { s in
      try s.serveHere { request, _ in
        let sent = request.url.path + String(decoding: request.body, as: UTF8.self)
        return sent.contains(call) && sent.contains("round-trip")
          ? HTTPResponse(status: 400, json: CloudKitError(.badRequest, "its own words")) : nil
      }
      try await Self.prepare(s)
      let failed = try await s.attempt([s.binary] + Self.command).objects.filter {
        $0["result"].string != "ok"
      }
      #expect(failed[each: "check"] == ["round-trip/" + step])
      #expect(failed.first?["detail"].string?.contains("its own words") == true)
    }
  }

  @Test func anInterruptedRunLeavesNothing() async throws {
    try await Sandbox.run { s in
      try await Self.prepare(s)
      #expect(try await Self.startStuck(s).stop(SIGINT) == 130)
      #expect(try await Self.leftovers(s) == [])
    }
  }

  @Test func whatAKilledRunHasLeftGoesWithTheNext() async throws {
    try await Sandbox.run { s in
      try await Self.prepare(s)
      try await Self.startStuck(s).stop(SIGKILL)
      try await s.fault("none")
      try await s.execute([s.binary] + Self.command)
      #expect(try await Self.leftovers(s) == [])
    }
  }

  @Test func aRunningAgentMakesNoItemOfIt() async throws {
    try await Sandbox.run(on: "dunst") { s in
      try await Self.prepare(s)
      try s.configure("[subscription all]\nkind = database\ntitle = {title}")
      try await s.startAgent()
      try await s.execute([s.binary] + Self.command)
      #expect(try await s.titlesUpToMarker() == [])
    }
  }

  @Test(arguments: [
    ("development", [], "add --yes"), ("production", ["--yes"], "only in the development"),
    ("development", ["--yes"], "needs a record type"),
  ])
  func whereItMayNotRunItWritesNothingAndSaysWhy(
    environment: String, flags: [String], reason: String
  ) async throws {
    try await Sandbox.run { s in
      var writes = 0
      try s.serveHere { request, _ in
        if request.url.segments.last == "modify" { writes += 1 }
        return nil
      }
      try s.configure(environment: environment)
      try await s.signIn()
      #expect(
        try await s.attempt([s.binary, "doctor", "--round-trip"] + flags).errors.contains(reason))
      #expect(writes == 0)
    }
  }

  @Test(arguments: [true, false])
  func anAccountThatCannotDoItIsToldWhy(isNtfy: Bool) async throws {
    try await Sandbox.run { s in
      try await s.serve()
      try await s.execute([
        "openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out",
        s.root + "/key.pem",
      ])
      try isNtfy
        ? s.configureNtfy("") : s.configure(account: "key-id = k\nkey-file = \(s.root)/key.pem")
      #expect(
        try await s.attempt([s.binary] + Self.command).errors.contains(
          isNtfy ? "is for CloudKit" : "a server key cannot reach"))
    }
  }
}
