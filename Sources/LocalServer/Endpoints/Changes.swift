import CloudKitModel

extension APICall {
  func databaseChanges() throws -> JSON {
    try requireChangeFeeds()
    var token = try token(body["syncToken"], feed: SyncToken.databaseFeed)
    let changed = try customZones().filter {
      $0.sequence > token.sequence && (!$0.isDeleted || body["syncToken"] != .null)
    }
    let page = changed.prefix(startsEmpty(token) ? 0 : resultsLimit(in: body))
    token.sequence = page.last?.sequence ?? token.sequence
    token.note =
      (startsEmpty(token) && page.isEmpty ? SyncToken.emptyPageNote : "")
      + [UInt8].random(count: 4).hexadecimal
    return [
      "zones": page.map { ["zoneID": $0, "deleted": $0.isDeleted ? true : nil] as JSON },
      "syncToken": token.text, "moreComing": page.count < changed.count,
    ]
  }

  func zoneChanges() throws -> JSON {
    try requireChangeFeeds()
    let entries = try batch("zones").map { options in
      try entry(for: ["zoneID": options["zoneID"]]) {
        try changes(in: zone(options["zoneID"]), options: options)
      }
    }
    return ["zones": entries]
  }

  private func changes(in zone: StoredZone, options: JSON) throws -> JSON {
    guard !zone.id.isDefault else {
      throw CloudKitError(.badRequest, "the default zone has no change feed")
    }
    var token = try token(options["syncToken"], feed: zone.row)
    guard token.sequence <= zone.sequence else {
      throw CloudKitError(.tryAgainLater, "the sync token is from the future")
    }
    let limit = startsEmpty(token) ? 0 : resultsLimit(in: options)
    if options["reverse"].isTrue || body["reverse"].isTrue {
      return try newestChanges(in: zone, from: token, options: options)
    }
    let changed = try store.changes(in: zone, after: token.sequence, limit: limit + 1)
    let page = changed.prefix(limit)
    let moreComing = page.count < changed.count
    token.sequence = moreComing ? page.last?.sequence ?? token.sequence : zone.sequence
    token.note = moreComing && page.isEmpty ? SyncToken.emptyPageNote : ""
    return [
      "zoneID": zone, "records": entries(for: page, in: zone, options: options),
      "syncToken": token.text, "moreComing": moreComing,
    ]
  }

  /// Pages run from the newest change back to the token's position. The note keeps where they have
  /// got to, and the change at which they began, which is the position after the last page.
  private func newestChanges(in zone: StoredZone, from start: SyncToken, options: JSON) throws
    -> JSON
  {
    let marks = start.note.split(separator: "-").compactMap { Int64($0) }
    let (newest, before) =
      marks.count == 2 ? (marks[0], marks[1]) : (zone.sequence, zone.sequence + 1)
    let limit = resultsLimit(in: options)
    let changed = try store.changes(
      in: zone, after: start.sequence, before: before, limit: limit + 1)
    let page = changed.prefix(limit)
    let moreComing = changed.count > limit
    var token = start
    token.sequence = moreComing ? start.sequence : newest
    token.note = moreComing ? "\(newest)-\(changed[limit - 1].sequence)" : ""
    return [
      "zoneID": zone, "records": entries(for: page, in: zone, options: options),
      "syncToken": token.text, "moreComing": moreComing,
    ]
  }

  private func entries(for changes: ArraySlice<StoredRecord>, in zone: StoredZone, options: JSON)
    -> [JSON]
  {
    let types =
      cloud.faults.ignoreRecordTypes
      ? nil : options["desiredRecordTypes"].array ?? body["desiredRecordTypes"].array
    return changes.compactMap { change in
      guard let record = change.record else { return ["recordName": change.name, "deleted": true] }
      return types?.contains(.string(record.type ?? "")) == false
        ? nil : present(record, in: zone, options: options)
    }
  }

  /// Under the `empty-pages` fault, every other page is empty.
  private func startsEmpty(_ token: SyncToken) -> Bool {
    cloud.faults.emptyPages && !token.note.hasPrefix(SyncToken.emptyPageNote)
  }

  private func requireChangeFeeds() throws {
    if scope == .public {
      throw CloudKitError(.badRequest, "the public database has no change feed")
    }
  }

  private func token(_ json: JSON, feed: Int64) throws -> SyncToken {
    guard let text = json.string else {
      return SyncToken(epoch: store.epoch, feed: feed, sequence: 0)
    }
    guard !text.isEmpty else { throw CloudKitError(.internalError, "the sync token is empty") }
    guard let token = SyncToken(text: text), token.isOfDatabase == (feed == SyncToken.databaseFeed)
    else {
      throw CloudKitError(.badRequest, "Unknown sync continuation type")
    }
    guard token.epoch == store.epoch, token.feed == feed else {
      throw CloudKitError(.changeTokenExpired, "the sync token has expired")
    }
    return token
  }
}
