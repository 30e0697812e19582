import CloudKitClient
import CloudKitModel
import Configuration
import Platform

/// `record query`, which asks the server.
@MainLoop
struct RecordSearch {
  let tool: RecordTool
  let zone: ZoneID

  private var call: Invocation { tool.call }
  private var database: CloudDatabase { tool.database }

  func run(type: String, predicate text: String) async throws {
    let predicate: RecordPredicate
    do {
      predicate = try text.withDateOffsets().nonEmpty.map(RecordPredicate.init(parsing:)) ?? .always
    } catch {
      throw ValueError("predicate: \(error)")
    }
    let limit = try call.count("limit") ?? .max
    let schema = try await tool.knowledge(of: type, sampling: tool.isZoneOpen ? nil : zone).schema
    let problems = SchemaCheck(schema).problems(ofQuery: predicate, type: type)
    if schema.isComplete, !problems.isEmpty { throw ValueError(problems.joined(separator: "\n")) }
    call.warn(problems)
    guard let filters = predicate.filters else { return }
    let known = schema.type(named: type)
    let isCoreData =
      Dialect(ofType: known?.name ?? type) == .coreData || known == nil && CoreData.owns(zone)
    var query = RecordQuery(recordType: type, filters: known?.typed(filters) ?? filters)
    if isCoreData { query = query.inCoreData(rootType: CoreData.prefixed(type)) }
    query.sorts = call["sort"].map { [sort(by: $0, isCoreData: isCoreData)] } ?? []
    // Core Data keeps nothing in a private default zone, so every zone is searched.
    let count = try await show(query, in: isCoreData && tool.isZoneOpen ? nil : zone, limit: limit)
    if count == 0, call.isForPerson {
      call.console.print("No \(type) in the \(database.scope.rawValue) database matches.")
    }
  }

  /// Returns how many records were shown.
  private func show(_ query: RecordQuery, in zone: ZoneID?, limit: Int) async throws -> Int {
    var count = 0
    var continuation: String?
    repeat {
      let page = try await database.query(
        query, in: zone, limit: limit - count, continuation: continuation)
      let records = page.records.prefix(limit - count)
      for record in records { tool.show(record, in: zone) }
      count += records.count
      continuation = page.continuation
    } while continuation != nil && count < limit
    return count
  }

  private func sort(by text: String, isCoreData: Bool) -> RecordQuery.Sort {
    let name = text.after(prefix: "-") ?? text
    var key = QueryKey(named: name)
    if isCoreData, key == .field(name) { key = .field(CoreData.prefixed(name)) }
    return RecordQuery.Sort(key, isAscending: !text.hasPrefix("-"))
  }
}
