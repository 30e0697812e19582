import AgentAPI
import CloudKitModel
import Configuration
import Platform
import Setup
import Vocabulary

extension Command {
  static let list = Command(
    "list", "[SUBSCRIPTION]", "List, filter and sort the records of a subscription, or of any type",
    options: [
      Option("record-type", "TYPE", "Browse this type, in place of a subscription"), .account,
      Option(
        "database", "private|public|shared",
        "For a type: default private, or public under a server key"),
      Option("zone", "NAME", "For a type: only this zone"),
      Option("where", "PREDICATE", "Only those that match; it needs no index"),
      Option("search", "TEXT", "Only those with all these words"),
      Option("sort", "FIELD", "Order by this field, or by -FIELD for the reverse"),
      Option("fields", "LIST", "The columns"), Option("limit", "N", "Only the first N"),
      Option("cached", "Do not catch up with the server first"),
      Option("csv", "Print CSV, with a column for each field"), .json,
    ]
  ) { call in
    guard !call.has("csv") || !call.has("json") else {
      throw ValueError("Give either --json or --csv, not both.")
    }
    let limit = try call.count("limit") ?? ListExtent.limit
    var query = try query(call)
    if await call.runningAgent() == nil {
      let settings = try call.settings()
      _ =
        try query.source.map(settings.browsing) ?? settings.subscription(named: query.subscription)
    }
    call.warn(query.predicate.map(Condition.remarks) ?? [])
    let agent = try await call.agent()
    let head = try await waiting("Loading the records") { [query] in
      try await firstPage(of: query, limit: min(limit, AgentReply.pageLimit), from: agent)
    }
    // An empty list would say that nothing matches.
    if head.extent == .loading, head.total ?? 0 == 0 {
      throw CommandFault.noRecordsYet(reason: head.problem)
    }
    var output = ListOutput(call: call, columns: query.columns)
    var page = head
    var count = page.rows.count
    output.add(page.rows)
    while let cursor = page.cursor, count < limit {
      query.after = cursor
      page = try await agent.records(query, limit: min(limit - count, AgentReply.pageLimit))
      count += page.rows.count
      output.add(page.rows)
    }
    try output.finish()
    let gap = gap(in: head)
    if let source = query.source, head.total == 0, gap == nil, !head.isOffline {
      call.warn([await call.doubt(aboutEmpty: source)])
    }
    call.warn([staleness(of: head), gap].compactMap(\.self))
    if gap != nil { throw Exit(status: 1) }
  }

  private static func query(_ call: Invocation) throws -> RecordsQuery {
    guard call.operands.isEmpty == call.has("record-type") else {
      throw ValueError("Name either a subscription or --record-type.")
    }
    if !call.operands.isEmpty, let stray = ["account", "database", "zone"].first(where: call.has) {
      throw ValueError("--\(stray) goes with --record-type. A subscription has its own.")
    }
    let source = try call["record-type"].map {
      ListSource(
        account: call["account"], database: try call["database"].map(DatabaseScope.init(keyword:)),
        zone: call["zone"], recordType: $0)
    }
    var query =
      source.map(RecordsQuery.init(source:)) ?? RecordsQuery(subscription: call.operands[0])
    query.predicate = call["where"]
    query.sort = call["sort"]
    query.search = call["search"]
    query.columns =
      call["fields"]?.split { $0 == "," || $0 == ";" || $0.isWhitespace }.map(String.init).distinct
      ?? []
    query.isCached = call.has("cached")
    query.includesFields = call.has("json") || call.has("csv")
    return query
  }

  /// Waits until the list is whole and current, or the server is out of reach.
  private static func firstPage(of query: RecordsQuery, limit: Int, from agent: AgentClient)
    async throws -> RecordsPage
  {
    let clock = SystemClock()
    var probe = query
    probe.isProbe = true
    var last = (total: Int?.none, time: clock.uptime)
    while true {
      let state = try await agent.records(probe, limit: 1)
      if state.total != last.total { last = (state.total, clock.uptime) }
      // A load that has failed is tried again at once, since it has been asked for.
      let isPatient = clock.uptime - last.time < (state.isOffline ? .seconds(3) : .seconds(60))
      if isPatient, state.extent == .loading || state.isCatchingUp && !query.isCached {
        await clock.sleep(for: .milliseconds(20 + (state.total ?? 0) / 100))
        continue
      }
      let page = try await agent.records(query, limit: limit)
      // A long catch-up outlasts a call, and each of its requests has a deadline of its own.
      if !page.isCatchingUp || state.isCatchingUp { return page }
    }
  }

  private static func staleness(of page: RecordsPage) -> String? {
    guard page.isOffline else {
      return page.isCatchingUp ? "the account is still catching up. See: ckbell status" : nil
    }
    let age = page.staleSince.map { "as of " + $0.local("%F %T") } ?? "what has been seen so far"
    return
      "the server cannot be read just now, so this is \(age)\(page.problem.map { ": " + $0 } ?? ""). See: ckbell status"
  }

  /// Why the list is not whole.
  private static func gap(in page: RecordsPage) -> String? {
    switch page.extent {
    case .complete where page.untested > 0:
      "\(page.untested) long \(page.untested == 1 ? "message is" : "messages are") left out untested, since the server has such a text only as a file"
    case .complete where (page.total ?? 0) <= ListExtent.limit: nil
    case .loading: "the list has not been loaded whole yet"
    case .newest, .complete:
      "there are more than 100,000 records, so some are missing. Narrow it with --zone, or a subscription's predicate"
    case .seenSoFar:
      "the server allows no listing, so these are the records seen so far. In Apple's console, add a queryable index on ___recordID (recordName)"
    }
  }
}

extension Invocation {
  /// A type with no record at all is more often a slip than an answer.
  fileprivate func doubt(aboutEmpty source: ListSource) async -> String {
    let type = source.recordType
    // This is only advice, which a slow or failing server leaves out.
    let advice = try? await SystemClock().withDeadline(.seconds(3)) { [self] () -> String? in
      let settings = try settings()
      let sampler = try sampler(for: account(in: settings), in: settings)
      for scope in DatabaseScope.allCases {
        let records = await sampler.survey([scope], zone: nil, types: [type]).records
        guard let found = records.first(where: { $0.isOfType(type) }) else { continue }
        return "Some are at: --database \(scope.rawValue)"
          + (found.zone.map { " --zone \($0.name)" } ?? "")
      }
      let samples = await sampler.survey(DatabaseScope.allCases, zone: nil, types: []).records
      return SchemaCheck(sampler.schema(adding: samples)).problem(withType: type)
    }
    return "there is no record of type \(type) here. "
      + (advice ?? "Check its name, --database and --zone.")
  }
}
