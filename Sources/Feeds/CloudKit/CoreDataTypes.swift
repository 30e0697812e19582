import CloudKitClient
import CloudKitModel
import Configuration
import Platform

/// Finds out which record types are Core Data's, asking once for each database and type.
@MainLoop
package struct CoreDataTypes {
  private var hasCoreDataZone: Bool?
  private var publicTypes: [String: Bool] = [:]

  package init() {}

  /// Core Data's name for the source's record type, if the container looks like Core Data's.
  package mutating func name(for source: Source, in container: Container) async throws -> String? {
    guard source.kind == .query, let type = source.recordType, Dialect(ofType: type) != .coreData
    else { return nil }
    let name = CoreData.prefixed(type)
    if let known = source.knownType { return known.name == name ? name : nil }
    if source.zone == nil {
      if hasCoreDataZone == nil {
        // A user who may not list zones has none of Core Data's that could be read.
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
