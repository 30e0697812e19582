import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// Catching up with a default zone, which has no change feed and so shows no deletions.
extension Session {
  /// Queries trail writes, so each reads this much again.
  private static let overlap = Duration.seconds(300)

  struct TimeGroup {
    let database: DatabaseScope
    let type: String
    let watches: [Watch]

    fileprivate var cursorName: String { "time " + type }
  }

  func timeGroups(of watches: [Watch]) throws -> [TimeGroup] {
    func type(of watch: Watch) -> String {
      (watch.source.zone == nil ? nil : realTypes[watch.id]) ?? watch.source.recordType ?? ""
    }
    return watches.filter(\.source.isPolledByTime)
      .grouped {
        [$0.source.database.json, type(of: $0).json, ($0.settings.firesOn == [.created]).json]
      }
      .map {
        TimeGroup(
          database: $0.members[0].source.database, type: type(of: $0.members[0]),
          watches: $0.members)
      }
  }

  func readByTime(_ group: TimeGroup, isMissed: Bool) async throws -> Obstacle? {
    let onlyCreations = group.watches[0].settings.firesOn == [.created]
    var obstacle: Obstacle?
    for field in [QueryKey.SystemField.modifiedTimestamp]
      + (onlyCreations ? [.createdTimestamp] : [])
    {
      do {
        try await read(group, by: field, isMissed: isMissed)
        return nil
      } catch let error as CloudKitError where error.isNotFound {
        // No record of the type has been saved yet.
        return nil
      } catch let error as CloudKitError where error.code == .badRequest {
        obstacle = obstacle ?? .missingIndex(type: group.type, error)
      }
    }
    // Core Data keeps nothing in a private default zone, so no index is needed there.
    let isCoreData = group.watches.allSatisfy {
      $0.source.zone == nil && realTypes[$0.id]?.hasPrefix(CoreData.prefix) == true
    }
    return isCoreData ? nil : obstacle
  }

  private func read(_ group: TimeGroup, by field: QueryKey.SystemField, isMissed: Bool) async throws
  {
    let starts = try group.watches.map { watch in
      let cursor = Timestamp(json: try inbox.cursor(group.cursorName, of: watch))
      if cursor == nil, watch.settings.deliversExisting { return Timestamp(milliseconds: 0) }
      return max(cursor.map { $0 - Self.overlap } ?? watch.baseline, watch.baseline)
    }
    let query = RecordQuery.changes(to: group.type, since: starts.min(), by: field)
    let database = container.database(group.database)
    var continuation: String?
    var began: Timestamp?
    repeat {
      let page = try await database.query(query, continuation: continuation)
      guard page.continuation == nil || page.continuation != continuation else {
        throw CloudKitError(.internalError, "the query's pages do not advance")
      }
      continuation = page.continuation
      began = began ?? container.serverTime ?? context.clock.now
      let records = try await confirmed(page.records, for: group)
      try inbox.commit {
        let recorder = try Recorder(self, isMissed: isMissed)
        for watch in group.watches {
          for record in records {
            try recorder.saw(
              record, in: .default, for: watch, mayPredateBaseline: true, mayLag: true)
          }
          if continuation == nil {
            try inbox.setCursor(group.cursorName, of: watch, to: began?.json ?? .null)
          }
        }
      }
    } while continuation != nil
  }

  /// A query may still show a record that is known to be deleted. A lookup tells if it is back.
  private func confirmed(_ records: [Record], for group: TimeGroup) async throws -> [Record] {
    let suspects = try records.map(\.name).filter { name in
      let address = RecordAddress(database: group.database, zone: .default, name: name)
      return try group.watches.contains { try inbox.believesDeleted(address, for: $0) }
    }
    guard !suspects.isEmpty else { return records }
    let alive = try await container.database(group.database).lookup(suspects)
    return records.compactMap { suspects.contains($0.name) ? alive[$0.name] : $0 }
  }
}
