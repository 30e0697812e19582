import CloudKitClient
import CloudKitModel
import Inbox
import Platform

/// Asks a database which of its zones have news, and notes that in the same commit as the token
/// that will not tell of them again.
@MainLoop
struct ZoneDiscovery {
  let database: CloudDatabase
  let writer: LedgerWriter

  private var ledger: Ledger { writer.ledger }

  /// Reads one page for tracks that are at the same position, each given by one of its subscriptions. Returns whether it was the last.
  ///
  /// - Parameter earlierToken: The position of others that have caught up. No token is handed out
  ///   twice, so taking theirs is the only way to come to share their requests.
  func readPage(for group: [FollowedSubscription], joining earlierToken: String?) async throws
    -> Bool
  {

    var cursor = try ledger.databaseCursor(of: group[0].watch)
    let wasSeeded = cursor.isSeeded
    var isRestart = false
    let page: ChangePage<ZoneChange>
    do {
      page = try await database.changedZones(since: cursor.token)
    } catch let error as CloudKitError where error.isRefusedSyncToken && cursor.token != nil {
      page = try await database.changedZones(since: nil)
      isRestart = true
    }
    let joinsOthers = earlierToken != nil && !page.moreComing && !isRestart
    let hasNews = !page.changes.isEmpty || page.moreComing || isRestart || !wasSeeded
    guard hasNews || joinsOthers else { return true }
    cursor.token = joinsOthers ? earlierToken : page.syncToken
    cursor.isSeeded = wasSeeded || !page.moreComing
    try writer.commit { recorder in
      for watch in group.map(\.watch.track) {
        // A fresh listing leaves out the zones that were deleted, so each known one is asked.
        for var known in isRestart ? try ledger.zoneCursors(of: watch) : [] {
          known.hasNews = true
          try recorder.transaction.setCursor(known.name, of: watch, to: known.json)
        }
        for change in page.changes
        where !change.zone.isDefault && watch.source.covers(change.zone, in: database.scope) {
          let fresh = change.isDeleted ? nil : ZoneCursor(zone: change.zone, isSeeding: !wasSeeded)
          guard var zone = try ledger.cursor(in: change.zone, of: watch) ?? fresh else { continue }
          zone.hasNews = true
          if change.isDeleted { zone.token = nil }
          try recorder.transaction.setCursor(zone.name, of: watch, to: zone.json)
        }
        try recorder.transaction.setCursor(DatabaseCursor.name, of: watch, to: cursor.json)
      }
    }
    return !page.moreComing
  }
}
