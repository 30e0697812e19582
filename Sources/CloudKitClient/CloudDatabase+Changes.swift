import CloudKitModel

/// One page of a change feed. It may be empty although more is coming.
public struct ChangePage<Change: Sendable>: Sendable {
  public let changes: [Change]
  public let syncToken: String
  public let moreComing: Bool
}

/// One entry of a database's change feed.
public struct ZoneChange: Sendable {
  public let zone: ZoneID
  public let isDeleted: Bool
}

extension CloudDatabase {
  /// The custom zones that changed since `token`, or all of them without one.
  public func changedZones(since token: String?) async throws -> ChangePage<ZoneChange> {
    let reply = try await call("changes/database", ["syncToken": token?.nonEmpty])
    return try page(reply, key: "zones", after: token) { entry in
      ZoneID(json: entry["zoneID"]).map {
        ZoneChange(zone: $0.canonical(in: scope), isDeleted: entry["deleted"].isTrue)
      }
    }
  }

  /// The records of a custom zone that changed since `token`, oldest first.
  public func changes(in zone: ZoneID, since token: String?) async throws -> ChangePage<
    RecordChange
  > {
    let reply = try await container.paged { size in
      let request: JSON = ["zoneID": zone, "syncToken": token?.nonEmpty, "resultsLimit": size]
      return try await call("changes/zone", ["zones": [request]])
    }
    return try page(
      soleEntry("zones", of: reply), key: "records", after: token, RecordChange.init(json:))
  }

  private func page<Change>(
    _ body: JSON, key: String, after old: String?, _ read: (JSON) -> Change?
  )
    throws -> ChangePage<Change>
  {
    let entries = body[key].elements
    // Stepping past an entry that is an error would lose its change for good.
    if let error = entries.lazy.compactMap(CloudKitError.init(json:)).first(where: {
      !$0.isNotFound
    }) {
      throw error
    }
    let moreComing = body["moreComing"].isTrue
    // More of the same token would be a loop without end.
    guard let token = body["syncToken"].string?.nonEmpty, !moreComing || token != old else {
      throw container.unexpectedReply
    }
    return ChangePage(
      changes: entries.filter { CloudKitError(json: $0) == nil }.compactMap(read), syncToken: token,
      moreComing: moreComing)
  }
}
