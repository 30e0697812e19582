import CloudKitClient
import CloudKitModel
import Configuration
import Harness
import LocalServer
import Platform
import Vocabulary

@testable import Agent
@testable import Inbox

/// One seeded schedule in which any request may fail in any way, before or after the server has acted.
///
/// The law: unknown is never no. Once the server is well, all is as it would have been with no fault.
@MainLoop
final class FaultSimulation {
  private struct Attempt {
    let name: String
    let input: String
    let failure: AgentError?
  }

  private static let oldNotes = ["old-1", "old-2", "old-3"]
  private static let actions = """
    [action assign]
    subscriptions = notes
    ask = Why
    set = assignee={project.lead} why={@input}
    [action call]
    subscriptions = notes
    url = http://127.0.0.1:9/{project.lead}
    """

  private let desk: Desk
  private var random: SeededGenerator
  private let zone: ZoneID
  private let scope: DatabaseScope
  private let type: String
  private let prefix: String
  private var isIll = false
  private var attempts: [Attempt] = []
  /// The inputs of the writes that the server has carried out.
  private var committed: [String] = []
  /// Writes that are still on their way, although their sender has had a failure.
  private var delayed: [HTTPRequest] = []
  private var broken: [String] = []

  private var world: World { desk.world }

  init(_ desk: Desk, seed: UInt64) {
    self.desk = desk
    random = SeededGenerator(seed: seed)
    let isPublic = random.pick([true, false])
    zone = isPublic ? .default : .test
    scope = isPublic ? .public : .private
    let isCoreData = random.pick([true, false])
    prefix = isPublic && isCoreData ? CoreData.prefix : ""
    type = prefix + "Note"
  }

  /// Returns what broke the law.
  func run() async throws -> [String] {
    let project = Record(
      name: "project", type: prefix + "Project", fields: [prefix + "lead": .string("Ann")])
    try await world.save(project, in: zone, of: scope)
    for name in Self.oldNotes { try await saveNote(name) }
    await world.clock.advance(by: .seconds(5))
    world.network = { [unowned self] in try await interfere(with: $0) }
    isIll = random.pick([true, false])
    let configuration =
      account + "check-interval = 2m\n" + (zone.isDefault ? publicNotes : notes)
      + "fires-on = create\n" + Self.actions
    let subscription = try settings(configuration).subscriptions[0]
    try await desk.start(configuration)
    while try world.inbox.recordLists.watch(for: subscription) == nil {
      await world.clock.advance(by: .seconds(10))
    }
    await world.clock.advance(by: .seconds(2))

    isIll = true
    try world.askForRecords(of: subscription)
    var names = Self.oldNotes
    for step in 0..<6 {
      names.append("new-\(step)")
      try await saveNote("new-\(step)")
      await world.clock.advance(by: .seconds(random.pick([1, 10])))
      try await act(input: "why-\(step)")
    }
    isIll = false
    await deliverDelayedWrites()
    await world.clock.advance(by: .seconds(400))

    try checkList(of: subscription, has: names)
    try await checkWrites(to: names)
    for item in try world.items().prefix(1) where try await desk.act("call", on: item) != nil {
      broken.append("reference: it cannot be followed although the server is well")
    }
    broken += desk.launched.filter { !$0.hasSuffix("/Ann") }.map { "address: \($0) was opened" }
    return broken
  }

  private func saveNote(_ name: String) async throws {
    let fields: [String: FieldValue] = [
      prefix + "title": .string(name), prefix + "assignee": .string("Bob"),
      prefix + "why": .string(""),
      prefix + "project": prefix.isEmpty
        ? .reference(Reference(recordName: "project")) : .string("project"),
    ]
    try await world.save(Record(name: name, type: type, fields: fields), in: zone, of: scope)
  }

  private func act(input: String) async throws {
    guard let item = try world.items().last, let name = item.address?.name else { return }
    if random.pick([true, false, false]) {
      try await desk.act("call", on: item)
    } else {
      attempts.append(
        Attempt(
          name: name, input: input, failure: try await desk.act("assign", on: item, input: input)))
    }
    if random.pick([true, false]) { await deliverDelayedWrites() }
  }

  private func checkList(of subscription: SubscriptionSettings, has names: [String]) throws {
    let list = try world.records(of: subscription)
    let listed = list.entries.map(\.record.name).sorted()
    if list.extent != .complete || listed != names.sorted() {
      broken.append("list: \(list.extent) with \(listed)")
    }
  }

  private func checkWrites(to names: [String]) async throws {
    for record in try await world.app().database(scope).lookup(names, in: zone).values {
      let assignee = record["assignee"]?.string ?? ""
      if !["Ann", "Bob"].contains(assignee) {
        broken.append("write: \(record.name) is assigned to '\(assignee)'")
      }
    }
    for attempt in attempts {
      let count = committed.count { $0 == attempt.input }
      switch attempt.failure {
      case nil where count == 1: break
      case .outcomeUnknown where count <= 1: break
      case .some where count == 0: break
      default:
        broken.append("report: '\(attempt.failure?.description ?? "done")' after \(count) commits")
      }
    }
  }

  // MARK: The server's faults

  private func interfere(with request: HTTPRequest) async throws -> HTTPResponse? {
    guard request.purpose != .courier else { return nil }
    guard isIll, random.pick([true, false, false]) else {
      return request.isWrite ? await carryOut(request) : nil
    }
    switch random.pick(["before", "after", "late"]) {
    case "after": _ = await carryOut(request)
    case "late" where request.isWrite: delayed.append(request)
    default: if request.isWrite, random.pick([true, false]) { return refusal() }
    }
    return try await failure(of: request)
  }

  private func deliverDelayedWrites() async {
    while let request = delayed.popLast() { _ = await carryOut(request) }
  }

  private func carryOut(_ request: HTTPRequest) async -> HTTPResponse {
    let response = await world.cloud.respond(to: request)
    let saved = (try? JSON(parsing: response.body))?["records"][0]
    if request.isWrite, let input = saved.flatMap(Record.init(json:))?["why"]?.string {
      committed.append(input)
    }
    return response
  }

  private func refusal() -> HTTPResponse {
    let code: CloudKitError.Code = random.pick([
      .badRequest, .accessDenied, .quotaExceeded, .throttled,
    ])
    return HTTPResponse(status: code.httpStatus, json: CloudKitError(code, "no"))
  }

  /// A reply that says nothing of what became of the request.
  private func failure(of request: HTTPRequest) async throws -> HTTPResponse {
    let code = CloudKitError.Code(
      rawValue: random.pick([
        "INTERNAL_ERROR", "SERVICE_UNAVAILABLE", "OF_THE_FUTURE", "TRY_AGAIN_LATER", "ZONE_BUSY",
      ]))
    let error = CloudKitError(code, "oops")
    switch random.pick([
      "code", "code", "entries", "contradiction", "status", "half", "closed", "hang",
    ]) {
    case "code": return HTTPResponse(status: random.pick([400, 404, 418, 500, 503]), json: error)
    case "entries":
      let asked = (try? JSON(parsing: request.body))?["records"].elements.count ?? 0
      let entries = Array(repeating: error, count: max(asked, 1))
      return HTTPResponse(
        json: ["records": entries, "zones": entries, "subscriptions": entries] as JSON)
    case "contradiction":
      return HTTPResponse(
        status: 500,
        json: CloudKitError(random.pick([.notFound, .zoneNotFound, .badRequest]), "oops"))
    case "status":
      return HTTPResponse(
        status: random.pick([404, 429, 500, 502, 504]), body: Array("<html>".utf8))
    case "half": return HTTPResponse(body: Array(#"{"records":[{"recordName":"#.utf8))
    case "closed": throw HarnessError("the connection was closed")
    default:
      await Wakeup().wait()
      throw CancellationError()
    }
  }
}
