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
    try await changes(in: [(zone, token)])[0].get()
  }

  /// One page of each of up to 200 zones, in one request. A zone's failure is its own.
  package func changes(in feeds: [(zone: ZoneID, token: String?)]) async throws -> [Result<
    ChangePage<RecordChange>, CloudKitError
  >] {
    let reply = try await container.paged { size in
      // Most zones have little to tell, so together they may ask for more than one page.
      let limit = max(1, min(size, size * 5 / feeds.count))
      let requests = feeds.map {
        ["zoneID": $0.zone, "syncToken": $0.token?.nonEmpty, "resultsLimit": limit] as JSON
      }
      return try await callForPage("changes/zone", ["zones": requests])
    }
    let entries = try entries("zones", of: reply)
    guard entries.count == feeds.count else { throw container.unexpectedReply }
    let named = Dictionary(entries.map { (ZoneID(json: $0["zoneID"])?.canonical(in: scope), $0) }) {
      first, _ in first
    }
    return try zip(feeds, entries).map { feed, inOrder in
      let entry = named[feed.zone.canonical(in: scope)] ?? inOrder
      if let error = CloudKitError(json: entry) { return .failure(error) }
      do {
        return .success(
          try page(entry, key: "records", after: feed.token, RecordChange.init(json:)))
      } catch let error as CloudKitError {
        return .failure(error)
      }
    }
  }

  /// One page of a custom zone's records, from its newest change back.
  package func latestRecords(in zone: ZoneID) async throws -> [Record] {
    let reply = try await container.paged { size in
      try await callForPage(
        "changes/zone",
        ["zones": [["zoneID": zone, "reverse": true, "resultsLimit": size] as JSON]])
    }
    return try soleEntry("zones", of: reply)["records"].elements.filter { !$0["deleted"].isTrue }
      .compactMap(Record.init(json:))
  }

  private func page<Change>(
    _ body: JSON, key: String, after old: String?, _ read: (JSON) -> Change?
  )
    throws -> ChangePage<Change>
  {
    // A zone with nothing to tell may leave its list out.
    let entries = body[key].elements
    // Stepping past an entry that is an error would lose its change for good.
    if let error = entries.lazy.compactMap(CloudKitError.init(json:)).first(where: {
      !$0.isNotFound
    }) {
      throw error
    }
    let moreComing = body["moreComing"].isTrue
    // If more were coming under the same token, the caller would ask for this page for ever.
    guard let token = body["syncToken"].string?.nonEmpty, !moreComing || token != old else {
      throw container.unexpectedReply
    }
    return ChangePage(
      changes: entries.filter { CloudKitError(json: $0) == nil }.compactMap(read), syncToken: token,
      moreComing: moreComing)
  }
}
