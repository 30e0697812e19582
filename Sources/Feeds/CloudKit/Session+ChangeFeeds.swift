import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// A watch's position in one zone's change feed.
private struct ZoneCursor {
  let watch: Watch
  let zone: ZoneID
  var token: String?
  /// The first scan of a zone that was there at the baseline is under way.
  var isSeeding: Bool
  var hasNews = true

  var name: String { "zone " + zone.json.serialized }
  var json: JSON { ["zoneID": zone, "token": token, "seeding": isSeeding, "news": hasNews] }

  init(watch: Watch, zone: ZoneID, isSeeding: Bool) {
    self.watch = watch
    self.zone = zone
    self.isSeeding = isSeeding
  }

  init?(watch: Watch, json: JSON) {
    guard let zone = ZoneID(json: json["zoneID"]) else { return nil }
    self.init(watch: watch, zone: zone, isSeeding: json["seeding"].isTrue)
    token = json["token"].string
    hasNews = json["news"].isTrue
  }
}

/// Catching up. Watches at the same position share their requests.
extension Session {
  private static let sweepSize = 500

  func catchUp(_ due: [Watch], isMissed: Bool) async throws {
    var found: [Int64: Obstacle] = [:]
    /// One watch's refusal does not hold up the others.
    func attempt(for watches: [Watch], _ body: @MainLoop () async throws -> Obstacle?) async throws
    {
      let obstacle: Obstacle?
      do { obstacle = try await body() } catch let error as CloudKitError where error.isRefusal {
        obstacle = .refused(error)
      }
      for watch in watches { found[watch.id] = obstacle ?? found[watch.id] }
    }
    let followers = try due.filter(\.source.followsDatabase).grouped {
      [$0.source.database.json, try inbox.cursor("database", of: $0)]
    }
    for (_, watches) in followers {
      try await attempt(for: watches) { try await readDatabase(for: watches) }
    }
    // Core Data's own zone comes last, so that a record moved out of it is first seen in its share.
    let cursors = try due.flatMap(zoneCursors).filter {
      $0.hasNews || $0.watch.source.fixedZone != nil
    }
    let ordered =
      cursors.filter { $0.zone != CoreData.zone } + cursors.filter { $0.zone == CoreData.zone }
    for (_, group) in ordered.grouped(by: {
      [$0.watch.source.database.json, $0.zone.json, $0.token?.json]
    }) {
      try await attempt(for: group.map(\.watch)) { try await readZone(group, isMissed: isMissed) }
    }
    for group in try timeGroups(of: due) {
      try await attempt(for: group.watches) { try await readByTime(group, isMissed: isMissed) }
    }
    for watch in due {
      if case .missingZone = obstacles[watch.id], found[watch.id] == nil {
        foundZones.insert(watch.id)
      }
      obstacles[watch.id] = found[watch.id]
    }
  }

  /// Notes a zone that a push has named, which may be deleted before any listing shows it. Returns
  /// whether its first scan may not have finished.
  func follow(_ zone: ZoneID, for watch: Watch) throws -> Bool {
    var cursor = ZoneCursor(watch: watch, zone: zone, isSeeding: true)
    if let known = try inbox.cursor(cursor.name, of: watch).present {
      return known["seeding"].isTrue
    }
    cursor.isSeeding = try !inbox.cursor("database", of: watch)["seeded"].isTrue
    try inbox.setCursor(cursor.name, of: watch, to: cursor.json)
    return cursor.isSeeding
  }

  private func zoneCursors(of watch: Watch) throws -> [ZoneCursor] {
    let known = try inbox.cursors(of: watch).compactMap { ZoneCursor(watch: watch, json: $0.value) }
    guard known.isEmpty, let zone = watch.source.fixedZone else { return known }
    return [ZoneCursor(watch: watch, zone: zone, isSeeding: true)]
  }

  /// Notes which zones have news, in the same commit as the token that will not tell of them again.
  private func readDatabase(for watches: [Watch]) async throws -> Obstacle? {
    let scope = watches[0].source.database
    let start = try inbox.cursor("database", of: watches[0])
    var (token, mayRestart, isRestart) = (start["token"].string, true, false)
    while true {
      let page: ChangePage<ZoneChange>
      do {
        page = try await container.database(scope).changedZones(since: token)
      } catch let error as CloudKitError
        where error.isRefusedSyncToken && token != nil && mayRestart
      {
        (token, mayRestart, isRestart) = (nil, false, true)
        continue
      }
      let isSeeded = start["seeded"].isTrue
      // The token changes on every call. With nothing new, the old one saves a write.
      guard !page.changes.isEmpty || page.moreComing || isRestart || !isSeeded else { return nil }
      try inbox.commit {
        for watch in watches {
          // A fresh listing leaves out the zones that were deleted, so each known one is asked.
          let doubtful = isRestart ? try zoneCursors(of: watch).map(\.zone) : []
          for zone in doubtful {
            try markNews(in: zone, for: watch, isDeleted: false, isSeeding: false)
          }
          for change in page.changes
          where !change.zone.isDefault && watch.source.covers(change.zone, in: scope) {
            try markNews(
              in: change.zone, for: watch, isDeleted: change.isDeleted, isSeeding: !isSeeded)
          }
          try inbox.setCursor(
            "database", of: watch,
            to: ["token": page.syncToken, "seeded": isSeeded || !page.moreComing])
        }
      }
      guard page.moreComing else { return nil }
      (token, isRestart) = (page.syncToken, false)
    }
  }

  private func markNews(in zone: ZoneID, for watch: Watch, isDeleted: Bool, isSeeding: Bool) throws
  {
    let fresh = ZoneCursor(watch: watch, zone: zone, isSeeding: isSeeding)
    let known = ZoneCursor(watch: watch, json: try inbox.cursor(fresh.name, of: watch))
    guard var cursor = known ?? (isDeleted ? nil : fresh) else { return }
    cursor.hasNews = true
    if isDeleted { try rewind(&cursor) }
    try inbox.setCursor(cursor.name, of: watch, to: cursor.json)
  }

  /// Starts a fresh scan. What the ledger has and the scan does not find was deleted.
  private func rewind(_ cursor: inout ZoneCursor) throws {
    (cursor.token, cursor.hasNews) = (nil, true)
    try inbox.doubtRecords(in: cursor.zone, for: cursor.watch)
    try inbox.setCursor(cursor.name, of: cursor.watch, to: cursor.json)
  }

  private func readZone(_ group: [ZoneCursor], isMissed: Bool) async throws -> Obstacle? {
    var (cursors, mayRestart) = (group, true)
    let (zone, database) = (group[0].zone, container.database(group[0].watch.source.database))
    func rewindAll() throws {
      try inbox.commit { for index in cursors.indices { try rewind(&cursors[index]) } }
    }
    // Pushes may have filled the ledger before any scan did.
    if cursors[0].token == nil { try rewindAll() }
    while true {
      let page: ChangePage<RecordChange>
      do {
        page = try await database.changes(in: zone, since: cursors[0].token)
      } catch let error as CloudKitError where error.isNotFound {
        if cursors[0].token != nil { try rewindAll() }
        try await finish(cursors, zoneExists: false, isMissed: isMissed)
        return cursors[0].watch.source.fixedZone.map(Obstacle.missingZone)
      } catch let error as CloudKitError
        where cursors[0].token != nil && mayRestart && refusesToken(error, in: zone)
      {
        mayRestart = false
        try rewindAll()
        continue
      }
      stalls[zone] = nil
      try inbox.commit {
        let recorder = try Recorder(self, isMissed: isMissed)
        for index in cursors.indices {
          let (watch, isSeeding) = (cursors[index].watch, cursors[index].isSeeding)
          for change in page.changes {
            switch change {
            case .saved(let record):
              try recorder.saw(record, in: zone, for: watch, mayPredateBaseline: isSeeding)
            case .deleted(let name): try recorder.sawDeletion(of: name, in: zone, for: watch)
            }
          }
          cursors[index].token = page.syncToken
          try inbox.setCursor(cursors[index].name, of: watch, to: cursors[index].json)
        }
      }
      guard page.moreComing else { break }
    }
    try await finish(cursors, zoneExists: true, isMissed: isMissed)
    return nil
  }

  /// A token from the future is "try again later" for good, as after a restore on the server.
  private func refusesToken(_ error: CloudKitError, in zone: ZoneID) -> Bool {
    guard error.code == .tryAgainLater, error.zone != nil, error.retryAfter == nil else {
      return error.isRefusedSyncToken
    }
    stalls[zone, default: 0] += 1
    return stalls[zone, default: 0] > 3
  }

  private func finish(_ cursors: [ZoneCursor], zoneExists: Bool, isMissed: Bool) async throws {
    for var cursor in cursors {
      (cursor.isSeeding, cursor.hasNews) = (false, false)
      let isKept = zoneExists || cursor.watch.source.fixedZone != nil
      while true {
        let isDone = try inbox.commit {
          let swept = try inbox.sweepDoubtedRecords(
            in: cursor.zone, for: cursor.watch, limit: Self.sweepSize,
            try Recorder(self, isMissed: isMissed).circumstances)
          if swept < Self.sweepSize {
            try inbox.setCursor(cursor.name, of: cursor.watch, to: isKept ? cursor.json : .null)
          }
          return swept < Self.sweepSize
        }
        if isDone { break }
        await Task.yield()
      }
    }
  }
}
