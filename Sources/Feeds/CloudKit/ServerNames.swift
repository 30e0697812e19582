import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

extension Source {
  /// The default zone has no change feed, so it is read through queries.
  package var readsDefaultZone: Bool {
    guard zone == nil else { return zone == .default }
    // Core Data keeps nothing there.
    return kind == .query && recordType != nil && Dialect(ofType: recordType) != .coreData
  }

  /// The one custom zone to read, if there is no need to ask the database which have changed.
  var fixedZone: ZoneID? { database == .private && zone != .default ? zone : nil }

  var followsDatabase: Bool { zone == nil || database == .shared }

  /// A query for at least the matches, under the server's names; `nil` if there is no type, or nothing can match.
  ///
  /// - Parameter realType: The server's name for the record type, where that is known.
  package func query(realType: String?) -> RecordQuery? {
    query(
      realType: realType,
      filters: predicate.serverFilters(for: knownType, isDeclared: knownType != nil))
  }

  fileprivate func query(realType: String?, filters: [QueryFilter]?) -> RecordQuery? {
    guard let type = recordType, let filters else { return nil }
    let realType = realType ?? (zone.map(CoreData.owns) == true ? CoreData.prefixed(type) : type)
    let query = RecordQuery(recordType: type, filters: knownType?.typed(filters) ?? filters)
    return Dialect(ofType: realType) == .coreData ? query.inCoreData(rootType: realType) : query
  }
}

/// How much of a predicate goes into the saved subscription. The rest is applied here.
package enum ServerReach: Sendable {
  case everyFilter
  case whatItCanEvaluate(seen: ContainerSchema.RecordType?)
  case noFilter
}

extension SubscriptionSettings {
  /// What to save on the server, if anything. `fires-once` is kept per computer, so it is not sent.
  ///
  /// - Parameters:
  ///   - realType: The server's name for the record type, where that is known.
  ///   - reach: How much of the predicate is left to the server.
  package func subscription(realType: String?, reach: ServerReach = .everyFilter) -> Subscription? {
    guard registers, source.predicate != .never else { return nil }
    var info = notificationInfo
    let trigger: Subscription.Trigger
    let filters: [QueryFilter]? =
      switch canBeWidened ? reach : .everyFilter {
      case .everyFilter: source.predicate.necessaryFilters
      case .noFilter: []
      case .whatItCanEvaluate(let seen):
        source.predicate.serverFilters(
          for: source.knownType ?? seen, isDeclared: source.knownType != nil)
      }
    switch (source.kind, source.zone, source.query(realType: realType, filters: filters)) {
    case (.query, let zone, let query?):
      if Dialect(ofType: query.recordType) == .coreData {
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

/// What `body` returns; `nil` if the server says no. Any other failure is thrown.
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
