import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// One zone's change feed, for the subscriptions that are at the same position in it.
@MainLoop
struct ZoneFeed {
  typealias Member = (track: Track, cursor: ZoneCursor)

  let writer: LedgerWriter
  let zone: ZoneID
  let members: [Member]

  var token: String? { members[0].cursor.token }
  var subscriptions: [FollowedSubscription] { members.flatMap(\.track.subscriptions) }

  /// Those that know of any record here.
  private var acquainted: [FollowedSubscription] {
    get throws {
      let all = subscriptions
      let ids = try writer.ledger.watches(among: all.map(\.id), knowing: zone, in: writer.profile)
      return all.filter { ids.contains($0.id) }
    }
  }

  /// Begins a fresh scan. Pushes or an earlier scan may have filled the ledger.
  func markForSweep() async throws {
    for subscription in try acquainted {
      try await writer.ledger.doubtRecords(in: zone, for: subscription.watch)
    }
  }

  func store(_ page: ChangePage<RecordChange>) async throws {
    let isUnchanged = page.changes.isEmpty && page.syncToken == token
    if isUnchanged, !members.contains(where: \.cursor.hasNews) { return }
    let database = members[0].track.source.database
    let records = page.changes.compactMap { change -> LedgerWriter.Located? in
      guard case .saved(let record) = change else { return nil }
      return (RecordAddress(database: database, zone: zone, name: record.name), record)
    }
    // A page that is read again after a crash changes nothing twice, so only the last slice needs the cursor.
    try await writer.commit(
      page.changes, showing: records, seenBy: subscriptions.count, each: record
    ) {
      recorder in
      guard page.moreComing else { return }
      for (track, var cursor) in members {
        cursor.token = page.syncToken
        cursor.hasNews = true
        try recorder.transaction.setCursor(cursor.name, of: track.watch, to: cursor.json)
      }
    }
    for subscription in subscriptions { subscription.recordsRead += page.changes.count }
    if !page.moreComing { try await finish(at: page.syncToken) }
  }

  /// Everything that was known in the zone has been deleted with it.
  func storeAbsence() async throws {
    try rewind()
    try await markForSweep()
    try await finish(at: nil)
  }

  func rewind() throws {
    try writer.commit { recorder in
      for (track, var cursor) in members where cursor.token != nil {
        cursor.token = nil
        cursor.hasNews = true
        try recorder.transaction.setCursor(cursor.name, of: track.watch, to: cursor.json)
      }
    }
  }

  private func record(_ change: RecordChange, with recorder: Recorder) throws {
    switch change {
    case .saved(let record):
      let address = RecordAddress(
        database: members[0].track.source.database, zone: zone, name: record.name)
      let isAlone = members.count == 1 && members[0].track.subscriptions.count == 1
      let known = isAlone ? [:] : try writer.entries(at: address)
      for (track, cursor) in members {
        for subscription in track.subscriptions
        where isAlone || known[subscription.id] != nil || subscription.source.hasType(of: record) {
          try recorder.saw(
            record, in: zone, for: subscription, mayPredateBaseline: cursor.isSeeding)
        }
      }
    case .deleted(let name):
      for subscription in subscriptions {
        try recorder.sawDeletion(of: name, in: zone, for: subscription)
      }
    }
  }

  /// Takes what is still in doubt for deleted, and then notes that the zone has no more news.
  ///
  /// - Parameter token: `nil` for a zone that does not exist.
  private func finish(at token: String?) async throws {
    for subscription in try acquainted {
      while case let names = try writer.ledger.doubtedRecords(
        in: zone, for: subscription.watch, limit: LedgerWriter.sliceSize),
        !names.isEmpty
      {
        try writer.commit { recorder in
          for name in names { try recorder.sawDeletion(of: name, in: zone, for: subscription) }
        }
        await MainLoop.yield()
      }
    }
    try writer.commit { recorder in
      for (track, var cursor) in members {
        cursor.token = token
        cursor.isSeeding = false
        cursor.hasNews = false
        let isKept = token != nil || track.source.fixedZone != nil
        try recorder.transaction.setCursor(
          cursor.name, of: track.watch, to: isKept ? cursor.json : .null)
      }
    }
  }
}
