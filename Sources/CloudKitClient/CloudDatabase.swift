import CloudKitModel
import Platform

/// One database of a ``Container``.
///
/// Calls that take several items return a result for each, because the server reports an item's
/// failure inside a successful reply.
@MainLoop
public struct CloudDatabase {
  let container: Container
  public let scope: DatabaseScope

  func call(_ path: String, _ body: JSON? = nil, isRepeatable: Bool = true) async throws -> JSON {
    try await container.call(
      service: "database", "\(scope)/\(path)", body: body, isRepeatable: isRepeatable)
  }

  /// A call whose reply would be smaller with a smaller page.
  func callForPage(_ path: String, _ body: JSON) async throws -> JSON {
    try await container.call(
      service: "database", "\(scope)/\(path)", body: body, isRepeatable: true, isPage: true)
  }

  /// The array under `key`. A reply without it must not pass for an empty one.
  func entries(_ key: String, of reply: JSON) throws -> [JSON] {
    guard let entries = reply[key].array else { throw container.unexpectedReply }
    return entries
  }

  /// The same for a listing, in which an error must not pass for something that is not there.
  func soundEntries(_ key: String, of reply: JSON) throws -> [JSON] {
    let entries = try entries(key, of: reply)
    if let error = entries.lazy.compactMap(CloudKitError.init(json:)).first { throw error }
    return entries
  }

  /// The one entry of a reply, unless it is an error.
  func soleEntry(_ key: String, of reply: JSON) throws -> JSON {
    guard let entry = try soundEntries(key, of: reply).first else {
      throw container.unexpectedReply
    }
    return entry
  }

  // MARK: Zones

  public func zones() async throws -> [ZoneID] {
    try soundEntries("zones", of: await call("zones/list")).compactMap {
      ZoneID(json: $0["zoneID"])
    }
  }

  /// The zone's current sync token, from which to read only what changes from now on.
  public func syncToken(of zone: ZoneID) async throws -> String? {
    try soleEntry("zones", of: await call("zones/lookup", ["zones": [zone]]))["syncToken"].string
  }

  public func createZone(_ zone: ZoneID) async throws { try await modify(zone, "create") }

  public func deleteZone(_ zone: ZoneID) async throws { try await modify(zone, "delete") }

  private func modify(_ zone: ZoneID, _ type: String) async throws {
    let operation: JSON = ["operationType": type, "zone": ["zoneID": zone]]
    let reply = try await call("zones/modify", ["operations": [operation]], isRepeatable: false)
    _ = try soleEntry("zones", of: reply)
  }

}
