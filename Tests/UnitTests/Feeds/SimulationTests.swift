import CloudKitClient
import CloudKitModel
import Configuration
import Harness
import LocalServer
import Platform
import Testing

@testable import Inbox

/// One seeded schedule of writes and faults, and a model of what the inbox must hold after it.
@MainLoop
final class Simulation {
  enum Sabotage {
    case noCatchUp, noDeduplication, noCopies
  }

  /// A zone, and who writes to it.
  struct Place: Hashable {
    let zone: ZoneID
    let scope: DatabaseScope
    var writer = "owner"

    var seenIn: DatabaseScope { writer == "owner" ? scope : .shared }
  }

  /// One state of a record; `nil` tag for a deletion.
  struct State {
    let tag: String?
    let isHigh: Bool
    let isBeforeBaseline: Bool
  }

  static let places = [
    Place(zone: .test, scope: .private), Place(zone: ZoneID(name: "Later"), scope: .private),
    Place(zone: .default, scope: .private),
    Place(zone: .default, scope: .public),
    Place(zone: ZoneID(name: "Lent"), scope: .private, writer: "friend"),
  ]
  /// Each with the places that it covers, and whether it has the predicate.
  static let subscriptions: [(name: String, keys: String, places: [Int], filters: Bool)] = [
    ("query", "zone = Zone\nrecord-type = Note", [0], true),
    ("zone", "kind = zone\nzone = Later", [1], false),
    ("database", "kind = database", [0, 1], false),
    ("everywhere", "record-type = Note", [0, 1, 2], true),
    ("public", "database = public\nrecord-type = Note", [3], true),
    ("shared", "kind = database\ndatabase = shared", [4], false),
  ]
  static let faults = [
    "drop-pushes=0.6", "duplicate-pushes=0.6", "prune-pushes=0.6", "delay-pushes=8s",
    "lag-queries=4s", "empty-pages", "refuse-tokens",
    "hang-courier", "empty-replies", "expire-sync-tokens", "expire-device-tokens", "none",
  ]

  /// Which indexes there are, and whether they allow a listing.
  static let schemas: [(fault: String, canList: Bool)] = [
    ("only-indexes=", true), ("only-indexes=___recordID", true), ("only-indexes=n", true),
    ("only-indexes=___recordID,___createTime,n", true), ("only-indexes=___modTime", false),
  ]
  /// A subscription whose every request fails, in one of these ways, for good.
  static let brokenSubscriptions = [
    "kind = zone\nzone = Broken", "database = public\nrecord-type = Broken",
  ]
  static let lastingFaults: [CloudKitError.Code] = [
    .accessDenied, .badRequest, .internalError, .tryAgainLater,
  ]

  private let world: World
  private let sabotage: Sabotage?
  private var random: SeededGenerator
  private var states: [Place: [String: [State]]] = [:]
  private var hasBaseline = false
  private var trouble = "none"
  private var schema = schemas[0]
  private var lastingFault = lastingFaults[0]
  /// The step before which the Records view is asked for. Half of the schedules end before it.
  private let recordsAskedAt: Int
  /// Such subscriptions keep no copies until their Records are asked for, and owe fewer items.
  private let reportsOnlyCreations: Bool

  private var firesOn: String { reportsOnlyCreations ? "fires-on = create" : "" }

  init(_ world: World, seed: UInt64, sabotage: Sabotage?) {
    self.world = world
    self.sabotage = sabotage
    random = SeededGenerator(seed: seed)
    recordsAskedAt = sabotage == .noCopies ? 0 : Int(seed * 7 % 40)
    reportsOnlyCreations = sabotage == nil && recordsAskedAt < 20 && seed % 3 == 0
  }

  /// Returns the guarantees that were broken.
  func run() async throws -> [String] {
    let chosen = Array(Self.subscriptions.shuffled(using: &random).prefix(2))
    let places = chosen.flatMap(\.places).map { Self.places[$0] }
    let skew = random.pick(["none", "clock-ahead=2h", "clock-behind=3d", "clock-behind=400ms"])
    schema = sabotage == nil ? random.pick(Self.schemas) : schema
    lastingFault = random.pick(Self.lastingFaults)
    for fault in [skew, schema.fault] { try world.cloud.inject(fault) }
    try await lendZone()
    for _ in 0..<3 { try await write(to: random.pick(places)) }
    await world.clock.advance(by: .seconds(2))
    world.network = { [unowned self] in try await interfere(with: $0) }
    let sections = chosen.map {
      "[subscription \($0.name)]\n\($0.keys)\n\(firesOn)\n\($0.filters ? "predicate = n > 5" : "")\n"
    }
    let broken = random.pick(
      ["", ""] + Self.brokenSubscriptions.map { "[subscription broken]\n\($0)\n" })
    try await world.start("check-interval = 2m\n" + broken + sections.joined())
    guard try await isSettled() else { return ["the account is \(world.status)"] }
    hasBaseline = true
    if sabotage == .noDeduplication { try forgetWhatWasSeen() }
    if sabotage == .noCopies { try dropCopies() }
    let wanted = try settings(account + sections.joined()).subscriptions
    for index in 0..<20 {
      if index == recordsAskedAt { try wanted.forEach(world.askForRecords) }
      try await step(places, skew: skew)
    }
    trouble = "none"
    for fault in ["none", skew, schema.fault] { try world.cloud.inject(fault) }
    if world.feed == nil { try await world.start() }
    await world.clock.advance(by: .seconds(260))
    // A courier that was found to be silent is trusted again only once it has delivered.
    if world.status.detail.contains("has delivered no push") {
      for place in places { try await write(to: place, names: ["marker"], levels: [9]) }
      await world.clock.advance(by: .seconds(130))
    }
    let state = try await isSettled() ? [] : ["the account ends \(world.status)"]
    var lists: [String] = []
    for (subscription, settings) in zip(chosen, wanted) where recordsAskedAt < 20 {
      lists += try await differences(
        inRecordsOf: settings, in: subscription.places.map { Self.places[$0] })
    }
    return try state + lists
      + chosen.flatMap {
        try violations(of: $0.name, in: $0.places.map { Self.places[$0] }, filters: $0.filters)
      }
  }

  /// Each sound subscription is connected, or polls for a zone or an index that really is not there.
  private func isSettled() async throws -> Bool {
    let hasLater = try await world.app().database(.private).zones().contains { $0.name == "Later" }
    let sound = world.status.subscriptions.filter { $0.name != "broken" }
    return sound.count == 2
      && sound.allSatisfy { status in
        status.state == .connected
          || status.state == .polling
            && (status.detail.contains("waiting for the zone") && !hasLater
              || status.detail.contains("'n' is not marked queryable"))
      }
  }

  private func step(_ places: [Place], skew: String) async throws {
    switch random.pick([0, 0, 0, 0, 0, 1, 1, 2, 3, 3, 4, 5, 6]) {
    case 0: try await write(to: random.pick(places))
    case 1:
      for fault in [random.pick(Self.faults), skew, schema.fault]
      where fault != "none" || skew == "none" {
        try world.cloud.inject(fault)
      }
    case 2:
      trouble = random.pick(["none", "offline", "lossy", "hang", "throttled", "portal", "slow"])
    case 3: await world.clock.advance(by: .seconds(random.pick([1, 5, 40])))
    case 4: if world.feed == nil { try await world.start() } else { await world.kill() }
    case 5: world.feed?.reconnect(wasAway: true)
    default: try await deleteLaterZone()
    }
  }

  private func interfere(with request: HTTPRequest) async throws -> HTTPResponse? {
    if sabotage == .noCatchUp, hasBaseline,
      request.url.path.contains("changes/") || request.url.path.hasSuffix("query")
    {
      return HTTPResponse(
        json: try json(#"{"records":[],"syncToken":"t","zones":[{"syncToken":"t"}]}"#))
    }
    if String(decoding: request.body, as: UTF8.self).contains("Broken") {
      return HTTPResponse(
        status: lastingFault.httpStatus, json: CloudKitError(lastingFault, "broken"))
    }
    switch trouble {
    case "offline": throw HarnessError("no route")
    case "hang": await Wakeup().wait()
    case "slow": await world.clock.sleep(for: .seconds(3))
    case "portal": return HTTPResponse(title: "Wi-Fi", "Sign in")
    case "throttled":
      return HTTPResponse(
        status: 429, json: CloudKitError(.throttled, "", retryAfter: .seconds(20)))
    default: break
    }
    let response = await world.cloud.respond(to: request)
    if ["lossy", "offline"].contains(trouble), random.pick([true, false]) {
      throw HarnessError("the reply was lost")
    }
    return response
  }

  private func lendZone() async throws {
    try await world.app(as: "friend").database(.private).createZone(Self.places[4].zone)
    let url = try #require(WebAddress("http://127.0.0.1/local/share"))
    let response = await world.cloud.respond(
      to: HTTPRequest(
        "POST", url, body: Array("container=iCloud.test&owner=friend&zone=Lent&with=owner".utf8)))
    try #require(response.isSuccess)
  }

  private func write(
    to place: Place, names: [String] = ["a", "b", "c"], levels: [Int64] = [1, 9, 9]
  ) async throws {
    let name = random.pick(names)
    if !place.zone.isDefault {
      try await world.app(as: place.writer).database(place.scope).createZone(place.zone)
    }
    var state = State(tag: nil, isHigh: false, isBeforeBaseline: !hasBaseline)
    if states[place]?[name]?.last?.tag != nil, random.pick([true, false, false]) {
      try await world.delete(name, in: place.zone, of: place.scope, as: place.writer)
    } else {
      let n = random.pick(levels)
      let saved = try await world.save(
        .note(name, ["n": .int64(n)]), in: place.zone, of: place.scope, as: place.writer)
      state = State(tag: saved?.changeTag, isHigh: n > 5, isBeforeBaseline: !hasBaseline)
    }
    states[place, default: [:]][name, default: []].append(state)
  }

  private func deleteLaterZone() async throws {
    let place = Self.places[1]
    let database = try world.app().database(.private)
    guard try await database.zones().contains(where: { $0.name == place.zone.name }) else { return }
    try await database.deleteZone(place.zone)
    await world.clock.advance(by: .milliseconds(5))
    for (name, history) in states[place] ?? [:] where history.last?.tag != nil {
      states[place]?[name]?.append(State(tag: nil, isHigh: false, isBeforeBaseline: false))
    }
  }

  private func forgetWhatWasSeen() throws {
    try world.inbox.store.database.execute(
      script: """
        DROP INDEX items_once;
        CREATE TRIGGER forget AFTER INSERT ON ledger BEGIN DELETE FROM ledger WHERE record = new.record; END
        """)
  }

  private func dropCopies() throws {
    try world.inbox.store.database.execute(
      script: "CREATE TRIGGER lose AFTER INSERT ON copies BEGIN DELETE FROM copies; END")
  }

  /// Compares the Records view with the server's own answer to the subscription's query.
  private func differences(inRecordsOf settings: SubscriptionSettings, in places: [Place])
    async throws -> [String]
  {
    let (listed, extent) = try world.records(of: settings)
    try world.cloud.inject("only-indexes=")
    let query = settings.source.query(realType: nil) ?? RecordQuery(recordType: "Note")
    var expected: [String] = []
    for place in places {
      let database = try world.app(as: place.writer).database(place.scope)
      guard try await database.zones().contains(where: { $0.name == place.zone.name }) else {
        continue
      }
      expected += try await database.query(query, in: place.zone).records.map {
        "\(place.zone.name)/\($0.name) \($0.version)"
      }
    }
    try world.cloud.inject(schema.fault)
    let found = listed.map { "\($0.address.zone.name)/\($0.record.name) \($0.record.version)" }
    guard found.sorted() != expected.sorted() || extent != .complete else { return [] }
    return [
      "records: \(settings.name) lists \(found) for \(expected), \(extent) under \(schema.fault)"
    ]
  }

  private func violations(of subscription: String, in places: [Place], filters: Bool) throws
    -> [String]
  {
    var found: [String] = []
    let all = try world.items().filter { $0.subscription == subscription }
    for place in places {
      for name in ["a", "b", "c"] {
        let history = states[place]?[name] ?? []
        let items = all.filter {
          $0.address?.database == place.seenIn && $0.address?.zone.name == place.zone.name
            && $0.address?.name == name
        }
        func require(_ holds: Bool, _ guarantee: String) {
          if !holds {
            found.append(
              "\(guarantee): \(subscription) \(place.zone.name)/\(name) has \(items.map(\.tag)) for \(history)"
            )
          }
        }
        let shown = items.filter { $0.reason != .deleted }.map { item in
          history.firstIndex { $0.tag == item.tag } ?? -1
        }
        let deletions = history.filter { $0.tag == nil && !$0.isBeforeBaseline }
        require(
          Set(shown).count == shown.count && items.count - shown.count <= deletions.count, "twice")
        require(shown == shown.sorted(), "out of order")
        require(shown.allSatisfy { $0 >= 0 && (history[$0].isHigh || !filters) }, "not a match")
        require(shown.allSatisfy { $0 < 0 || !history[$0].isBeforeBaseline }, "old")
        guard let last = history.last, !last.isBeforeBaseline, !reportsOnlyCreations else {
          continue
        }
        if last.tag != nil {
          require(!last.isHigh && filters || items.last?.tag == last.tag, "lost")
        } else if !place.zone.isDefault || schema.canList {
          // A deletion is owed if the record was known to match, and never stopped matching.
          let known =
            shown.last
            ?? history.lastIndex { $0.isBeforeBaseline }.flatMap {
              history[$0].tag == nil ? nil : $0
            }
          let isOwed =
            known.map {
              history[max($0, 0)...].allSatisfy { $0.tag == nil || $0.isHigh || !filters }
            } ?? false
          require(!isOwed || items.last?.reason == .deleted, "lost")
        }
      }
    }
    return found
  }
}

struct SimulationTests {
  static func violations(seed: UInt64, sabotage: Simulation.Sabotage? = nil) async throws
    -> [String]
  {
    try await onLoop {
      var found: [String] = []
      try await World.run(seed: seed) {
        found = try await Simulation($0, seed: seed, sabotage: sabotage).run()
      }
      return found
    }
  }

  @Test func aThousandFaultSchedulesLoseNothingAndRepeatNothing() async throws {
    for seed in scheduleSeeds {
      let found = try await Self.violations(seed: seed)
      #expect(found.isEmpty, "seed \(seed)")
    }
  }

  @Test(arguments: [
    (Simulation.Sabotage.noCatchUp, "lost"), (.noDeduplication, "twice"), (.noCopies, "records"),
  ])
  func theSimulationFailsWhenAMechanismIsSwitchedOff(
    sabotage: Simulation.Sabotage, guarantee: String
  ) async throws {
    var failures = 0
    for seed: UInt64 in 0..<20
    where try await Self.violations(seed: seed, sabotage: sabotage).contains(where: {
      $0.hasPrefix(guarantee)
    }) {
      failures += 1
    }
    #expect(failures >= 5)
  }
}
