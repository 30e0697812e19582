import CloudKitClient
import CloudKitModel
import Configuration
import Inbox
import Platform

extension Source {
  /// The default zone has no change feed, so it is queried by modification time.
  package var isPolledByTime: Bool {
    zone == .default
      || zone == nil && kind == .query && recordType?.hasPrefix(CoreData.prefix) == false
  }

  /// The one custom zone to read, if there is no need to ask the database which have changed.
  var fixedZone: ZoneID? { database == .private && zone != .default ? zone : nil }

  var followsDatabase: Bool { zone == nil || database == .shared }
}

extension SubscriptionSettings {
  /// What to save on the server, if anything. `fires-once` is kept per computer, so it is not sent.
  ///
  /// - Parameter realType: The server's name for the record type, where that is known.
  package func subscription(realType: String?) -> Subscription? {
    guard registers, let filters = source.predicate.filters else { return nil }
    var info = notificationInfo
    let trigger: Subscription.Trigger
    switch (source.kind, source.zone, source.recordType) {
    case (.query, let zone, let type?):
      let realType = realType ?? (zone.map(CoreData.owns) == true ? CoreData.prefixed(type) : type)
      var query = RecordQuery(recordType: type, filters: filters)
      if realType.hasPrefix(CoreData.prefix) {
        query = query.inCoreData(rootType: realType)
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

extension CloudDatabase {
  /// Core Data's name for the source's record type, if the container looks like Core Data's.
  package func coreDataType(for source: Source) async throws -> String? {
    guard source.kind == .query, let type = source.recordType, !type.hasPrefix(CoreData.prefix)
    else { return nil }
    let name = CoreData.prefixed(type)
    do {
      if source.zone == nil { return try await zones().contains(where: CoreData.owns) ? name : nil }
      // In the public database Core Data has no zone of its own, so only a record can tell.
      guard scope == .public else { return nil }
      return try await query(.changes(to: name, since: nil), limit: 1).records.first?.type == name
        ? name : nil
    } catch let error as CloudKitError where error.isRefusal {
      return nil
    }
  }
}

extension Session {
  func realType(of watch: Watch) async throws -> String? {
    guard watch.source.kind == .query else { return nil }
    if let observed = try inbox.observedType(of: watch) { return observed }
    return try await container.database(watch.source.database).coreDataType(for: watch.source)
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
