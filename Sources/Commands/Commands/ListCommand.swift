import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Setup
import Vocabulary

extension Command {
  static let list = Command(
    "list", "SUBSCRIPTION", "List the records that match now, newest change first",
    options: [
      Option("search", "TEXT", "Only those with all these words"),
      Option("limit", "N", "Only the newest N"),
      Option("csv", "Print CSV, with a column for each field"), .json,
    ]
  ) { call in
    guard !call.has("csv") || !call.has("json") else {
      throw ValueError("Give either --json or --csv, not both.")
    }
    let limit = try call.count("limit") ?? ListExtent.limit
    var query = RecordsQuery(subscription: call.operands[0])
    if await call.runningAgent() == nil {
      _ = try call.settings().subscription(named: query.subscription)
    }
    let agent = try await call.agent()
    let head = try await waiting("Loading the records") { try await loaded(query, from: agent) }
    // An empty list would say that nothing matches.
    if head.extent == .loading, head.total ?? 0 == 0 {
      throw CommandFault.noRecordsYet(reason: head.problem)
    }
    query.search = call["search"]
    query.includesFields = call.has("json") || call.has("csv")
    var rows: [RecordRow] = []
    repeat {
      let page = try await agent.records(
        query, limit: min(limit - rows.count, AgentReply.pageLimit))
      rows = rows + page.rows
      query.after = page.cursor
    } while query.after != nil && rows.count < limit
    print(rows, call)
    call.warn(remarks(on: head, of: query.subscription))
    if head.extent == .loading { throw Exit(status: 1) }
  }

  /// Waits until the list is whole and current, or the server is out of reach.
  private static func loaded(_ query: RecordsQuery, from agent: AgentClient) async throws
    -> RecordsPage
  {
    let clock = SystemClock()
    var last = (total: Int?.none, time: clock.uptime)
    while true {
      let page = try await agent.records(query, limit: 1)
      if page.total != last.total { last = (page.total, clock.uptime) }
      let isUnderWay = page.extent == .loading || page.isCatchingUp
      // A load that has failed is tried again at once, since it has been asked for.
      let patience: Duration = page.isOffline ? .seconds(3) : .seconds(60)
      guard isUnderWay, clock.uptime - last.time < patience else {
        return page
      }
      await clock.sleep(for: .milliseconds(20 + (page.total ?? 0) / 50))
    }
  }

  private static func print(_ rows: [RecordRow], _ call: Invocation) {
    if call.has("csv") { return CSV(rows).lines.forEach { call.console.print($0) } }
    guard call.has("json") else {
      let cells = rows.map {
        [
          ($0.isUnread ? "* " : "  ") + $0.id, $0.changedAt?.local("%F %H:%M") ?? "",
          $0.title.shortened(to: 120),
        ]
      }
      return Listing(headings: ["  ID", "CHANGED", "TITLE"], rows: cells).print(
        on: call.console, ifEmpty: "No record matches.")
    }
    for row in rows {
      call.console.print(
        json: [
          "id": row.id, "recordName": row.recordName, "recordType": row.recordType,
          "title": row.title,
          "changedAt": row.changedAt?.iso8601, "unread": row.isUnread,
          "fields": row.record?.json["fields"],
        ] as JSON)
    }
  }

  private static func remarks(on page: RecordsPage, of subscription: String) -> [String] {
    let age = page.staleSince.map { "as of " + $0.local("%F %T") } ?? "what has been seen so far"
    let extent: String? =
      switch page.extent {
      case .complete where (page.total ?? 0) <= ListExtent.limit: nil
      case .loading: "the list has not been loaded whole yet"
      case .newest, .complete:
        "more than 20,000 records match, and these are the newest that could be had"
      case .seenSoFar:
        "the server allows no listing, so these are the records seen so far. In Apple's console, add a queryable index on ___recordID (recordName)"
      }
    return [
      page.isOffline
        ? "the server cannot be read just now, so this is \(age)\(page.problem.map { ": " + $0 } ?? ""). See: ckbell status"
        : nil,
      page.isCatchingUp ? "the account is still catching up. See: ckbell status" : nil, extent,
    ].compactMap(\.self)
  }
}
