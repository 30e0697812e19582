import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

extension Source {
  /// The default zone has no change feed, so it is read through queries.
  package var readsDefaultZone: Bool {
    zone == .default
      || zone == nil && kind == .query && recordType?.hasPrefix(CoreData.prefix) == false
  }

  /// The one custom zone to read, if there is no need to ask the database which have changed.
  var fixedZone: ZoneID? { database == .private && zone != .default ? zone : nil }

  var followsDatabase: Bool { zone == nil || database == .shared }

  /// The query under the server's names; `nil` if there is no type, or nothing can match.
  ///
  /// - Parameter realType: The server's name for the record type, where that is known.
  package func query(realType: String?) -> RecordQuery? {
    guard let type = recordType, let filters = predicate.filters else { return nil }
    let realType = realType ?? (zone.map(CoreData.owns) == true ? CoreData.prefixed(type) : type)
    let query = RecordQuery(recordType: type, filters: knownType?.typed(filters) ?? filters)
    return realType.hasPrefix(CoreData.prefix) ? query.inCoreData(rootType: realType) : query
  }
}

extension SubscriptionSettings {
  /// What to save on the server, if anything. `fires-once` is kept per computer, so it is not sent.
  ///
  /// - Parameter realType: The server's name for the record type, where that is known.
  package func subscription(realType: String?) -> Subscription? {
    guard registers, source.predicate != .never else { return nil }
    var info = notificationInfo
    let trigger: Subscription.Trigger
    switch (source.kind, source.zone, source.query(realType: realType)) {
    case (.query, let zone, let query?):
      if query.recordType.hasPrefix(CoreData.prefix) {
        info.desiredKeys = info.desiredKeys.map(CoreData.prefixed)
        info.alertLocalizationArgs = info.alertLocalizationArgs.map(CoreData.prefixed)
      }
      trigger = .query(query, zone: zone, firesOn: firesOn, firesOnce: false)
    case (.zone, let zone?, _): trigger = .zone(zone)
    default: trigger = .database
    }
    return Subscription(id: serverID, trigger: trigger, notificationInfo: info)
  }
}

/// Finds out which record types are Core Data's, asking once for each database and type.
@MainLoop
package struct CoreDataTypes {
  private var hasCoreDataZone: Bool?
  private var publicTypes: [String: Bool] = [:]

  package init() {}

  /// Core Data's name for the source's record type, if the container looks like Core Data's.
  package mutating func name(for source: Source, in container: Container) async throws -> String? {
    guard source.kind == .query, let type = source.recordType, !type.hasPrefix(CoreData.prefix)
    else { return nil }
    let name = CoreData.prefixed(type)
    if let known = source.knownType { return known.name == name ? name : nil }
    if source.zone == nil {
      if hasCoreDataZone == nil {
        hasCoreDataZone =
          try await ifAllowed {
            try await container.database(.private).zones().contains(where: CoreData.owns)
          } ?? false
      }
      return hasCoreDataZone == true ? name : nil
    }
    guard source.database == .public else { return nil }
    if publicTypes[name] == nil {
      publicTypes[name] = try await hasRecord(ofType: name, in: container.database(.public))
    }
    return publicTypes[name] == true ? name : nil
  }

  /// In the public database Core Data has no zone of its own, so only a record can tell.
  private func hasRecord(ofType name: String, in database: CloudDatabase) async throws -> Bool {
    let byEntity = QueryFilter(.field(CoreData.entityField), .equals, .string(CoreData.plain(name)))
    for query in [
      RecordQuery(recordType: name), RecordQuery(recordType: name, filters: [byEntity]),
      .changes(to: name, since: nil),
    ] {
      do {
        return try await database.list(query, limit: 1).records.first?.type == name
      } catch let error as CloudKitError
        where error.isRefusal || error.code == .authenticationRequired
      {
        if error.code != .badRequest { return false }
      }
    }
    return false
  }
}

/// What `body` returns; `nil` if the server refuses it.
@MainLoop
package func ifAllowed<Value>(_ body: @MainLoop () async throws -> Value) async throws -> Value? {
  do { return try await body() } catch let error as CloudKitError where error.isRefusal {
    return nil
  }
}

extension RecordQuery {
  /// The records whose time is `since` or later, oldest first.
  package static func changes(
    to type: String, since: Timestamp?, by field: QueryKey.SystemField = .modifiedTimestamp
  ) -> RecordQuery {
    RecordQuery(
      recordType: type,
      filters: [
        QueryFilter(
          .system(field), .greaterThanOrEquals, .timestamp(since ?? Timestamp(milliseconds: 0)))
      ],
      sorts: [Sort(.system(field))])
  }
}
