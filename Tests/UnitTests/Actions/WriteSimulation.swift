import AgentAPI
import CloudKitClient
import CloudKitModel
import Configuration
import Feeds
import Harness
import LocalServer
import Platform
import Vocabulary
import WindowModel

@testable import Agent
@testable import Inbox

/// One seeded schedule in which the user and a phone write the same records, through faults and kills.
@MainLoop
final class WriteSimulation {
  enum Sabotage: CaseIterable {
    /// A version that only a click and a write have met is never judged.
    case clickHidesVersion
    /// Opening an address counts as showing the record.
    case addressShowsRecord
    /// A deletion that never arrived is still taken for this device's.
    case lostDeletionLingers
  }

  /// One state that the server has had.
  struct Version {
    /// `nil` for a deletion.
    let record: Record?
    /// `nil` if the phone made it.
    let attempt: Attempt?
    /// The phone deleted the record while this device was doing so, and no server tells whose deletion it was.
    var isContested = false
  }

  /// One action that writes.
  @MainLoop
  final class Attempt {
    let item: Item
    let deletes: Bool
    var commits = 0
    /// Empty if the agent was killed first.
    var reports: [AgentError?] = []
    /// Something kept ckbell from finding out what had happened.
    var wasHindered = false
    var isContested = false

    init(_ item: Item, deletes: Bool) {
      self.item = item
      self.deletes = deletes
    }
  }

  static let names = ["a", "b"]

  private let desk: Desk
  private let sabotage: Sabotage?
  private var random: SeededGenerator
  private var (zone, scope) = (ZoneID.test, DatabaseScope.private)
  private var model = WriteModel()
  private var running: Attempt?
  private var isOffline = false
  private var counter = 0

  private var world: World { desk.world }

  init(_ desk: Desk, seed: UInt64, sabotage: Sabotage?) {
    self.desk = desk
    self.sabotage = sabotage
    random = SeededGenerator(seed: seed)
  }

  /// Returns the guarantees that were broken.
  func run() async throws -> [String] {
    if random.pick([true, false, false]) {
      zone = .default
      scope = .public
    }
    try await desk.start(
      account + "check-interval = 2m\n" + (zone.isDefault ? publicNotes : notes) + "body = -\n"
        + Desk.actions)
    await world.clock.advance(by: .seconds(2))
    for name in Self.names { try await phoneWrites(name) }
    await world.clock.advance(by: .seconds(2))
    try applySabotage()
    world.network = { [unowned self] in try await interfere(with: $0) }
    try world.cloud.inject(random.pick(["drop-pushes", "drop-pushes", "delay-pushes=20s", "none"]))
    for _ in 0..<16 { try await step() }
    isOffline = false
    if world.feed == nil { try await desk.start() }
    await world.clock.advance(by: .seconds(280))
    let leftovers =
      try world.rowCount(of: "writes WHERE NOT coalesce(outcome ->> 'absent', 0)") == 0
      ? [] : ["unsettled: the journal is not empty"]
    return try leftovers + model.violations(items: world.items())
  }

  private func step() async throws {
    if world.feed == nil, random.pick([true, true, false]) { try await desk.start() }
    switch random.pick([0, 0, 0, 1, 1, 1, 1, 2, 3, 4, 5, 6]) {
    case 0: try await phoneWrites(random.pick(Self.names))
    case 1: try await userActs()
    case 2: await world.clock.advance(by: .seconds(random.pick([1, 20, 40])))
    case 3:
      running = nil
      await world.crash()
    case 4: isOffline = random.pick([true, false, false])
    case 5:
      // A query by time cannot find what is stamped before its cursor, so there the clock only gains.
      let steps =
        zone.isDefault
        ? ["clock-ahead=1h"] : ["clock-ahead=1h", "clock-ahead=0s", "clock-ahead=20s"]
      try world.cloud.inject(random.pick(steps))
    default: try world.cloud.inject("drop-pushes=" + random.pick(["1", "0.5", "0"]))
    }
    await world.clock.advance(by: .milliseconds(5))
  }

  private func phoneWrites(_ name: String) async throws {
    counter += 1
    let deletes =
      model.versions[name]?.last?.record != nil && random.pick([true, false, false, false])
    var record = Record.note(name, ["mark": .string("mark-\(counter)-")])
    if random.pick([true, false, false]) { record.fields["reply"] = .string("reply-\(counter)-") }
    let database = try world.app().database(scope)
    _ = try await database.modify(
      [RecordOperation(deletes ? .forceDelete : .forceUpdate, record)], in: zone)[0].get()
    let attempt = running?.item.address?.name == name ? running : nil
    attempt?.wasHindered = true
    let isContested = deletes && attempt?.deletes == true
    if isContested { attempt?.isContested = true }
    model.versions[name, default: []].append(
      Version(record: try await stored(name), attempt: nil, isContested: isContested))
  }

  private func stored(_ name: String) async throws -> Record? {
    try await world.app().database(scope).lookup([name], in: zone)[name]
  }

  private func userActs() async throws {
    let name = random.pick(Self.names)
    let items = try world.items().filter { $0.address?.name == name && $0.reason != .deleted }
    guard world.feed != nil, running == nil, !items.isEmpty else { return }
    let item = random.pick(Array(items.suffix(2)))
    if random.pick([true, false, false]) { try await phoneWrites(name) }
    switch random.pick(["open", "visit", ""]) {
    case "open":
      if sabotage == .clickHidesVersion, let record = try await stored(name) {
        try world.inbox.history.keep(record, for: item)
        model.shown[item.id, default: []].insert(record.changeTag)
      } else if let page = try? await desk.open(item) {
        model.show(page, for: item)
      }
    case "visit":
      _ = try await desk.begin("visit", on: item).value
      if sabotage == .addressShowsRecord,
        let current = try? await desk.parts.records.current(of: item)
      {
        try desk.parts.records.noteShowing(current, of: item)
      }
    default: break
    }
    counter += 1
    let attempt = Attempt(item, deletes: random.pick([true, false, false]))
    model.attempts.append(attempt)
    running = attempt
    for _ in 0..<random.pick([1, 1, 1, 2]) {
      let task = try desk.begin(
        attempt.deletes ? "discard" : "reply", on: item, input: "reply-\(counter)-")
      spawn { [self] in
        attempt.reports.append(await task.value)
        if running === attempt { running = nil }
      }
    }
  }

  private func interfere(with request: HTTPRequest) async throws -> HTTPResponse? {
    if isOffline { running?.wasHindered = true }
    guard request.isWrite, let attempt = running, let name = attempt.item.address?.name else {
      if isOffline { throw HarnessError("no route") }
      return nil
    }
    if random.pick([true, false, false, false, false]) { try await phoneWrites(name) }
    let before = try await stored(name)
    let sent = try JSON(parsing: request.body)["operations"][0]["record"]
    if sent["recordChangeTag"].string != before?.changeTag { attempt.wasHindered = true }
    if attempt.deletes, before == nil, let last = model.versions[name]?.indices.last {
      attempt.isContested = true
      model.versions[name]?[last].isContested = true
    }
    if isOffline { throw HarnessError("no route") }
    let fate = random.pick(["answered", "answered", "lost before", "lost after"])
    if fate == "lost before" {
      // No lookup can show that it will not arrive later.
      attempt.wasHindered = true
      if sabotage == .lostDeletionLingers, attempt.deletes {
        try world.inbox.store.database.run("INSERT INTO lingering VALUES (\(attempt.item.key))")
      }
      return try await loseReply()
    }
    let response = await world.cloud.respond(to: request)
    if case let after = try await stored(name), after?.changeTag != before?.changeTag {
      attempt.commits += 1
      model.commit(after, on: before, by: attempt)
    }
    if random.pick([true, false, false, false, false]) { try await phoneWrites(name) }
    return fate == "answered" ? response : try await loseReply()
  }

  private func loseReply() async throws -> HTTPResponse {
    switch random.pick(["hang", "hang", "closed", "502", "busy", "empty"]) {
    case "hang":
      await Wakeup().wait()
      throw CancellationError()
    case "closed": throw HarnessError("the connection was closed")
    case "502": return HTTPResponse(status: 502, body: Array("Bad Gateway".utf8))
    case "busy":
      return HTTPResponse(
        status: 503, json: CloudKitError(.tryAgainLater, "busy", retryAfter: .seconds(2)))
    default: return HTTPResponse(json: try json(#"{"records":[]}"#))
    }
  }

  private func applySabotage() throws {
    let database = world.inbox.store.database
    switch sabotage {
    case .clickHidesVersion:
      try database.execute(
        script: """
          CREATE TRIGGER hide AFTER UPDATE OF outcome ON writes WHEN json_extract(new.outcome, '$.written') BEGIN
            UPDATE writes SET content = json_remove(content, '$.base') WHERE id = new.id; END
          """)
    case .lostDeletionLingers:
      try database.execute(
        script: """
          CREATE TABLE lingering (key TEXT);
          CREATE TRIGGER linger BEFORE INSERT ON items WHEN new.reason = 'deleted' AND new.key IN lingering BEGIN
            SELECT RAISE(IGNORE); END
          """)
    case .addressShowsRecord, nil: break
    }
  }
}
