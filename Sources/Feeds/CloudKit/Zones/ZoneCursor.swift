import CloudKitModel
import Inbox
import Platform

/// A watch's position in one zone's change feed.
struct ZoneCursor {
  let zone: ZoneID
  /// `nil` starts a fresh scan. What the ledger has and that scan does not find was deleted.
  var token: String?
  /// The first scan of a zone that was there at the baseline is under way.
  var isSeeding: Bool
  var hasNews = true

  static func name(of zone: ZoneID) -> String { "zone " + zone.json.serialized }

  var name: String { Self.name(of: zone) }
  var json: JSON { ["zoneID": zone, "token": token, "seeding": isSeeding, "news": hasNews] }

  init(zone: ZoneID, isSeeding: Bool) {
    self.zone = zone
    self.isSeeding = isSeeding
  }

  init?(json: JSON) {
    guard let zone = ZoneID(json: json["zoneID"]) else { return nil }
    self.init(zone: zone, isSeeding: json["seeding"].isTrue)
    token = json["token"].string
    hasNews = json["news"].isTrue
  }
}

/// A watch's position in the feed of the zones that changed.
struct DatabaseCursor {
  static let name = "database"

  var token: String?
  /// The zones that were there at the baseline are all known.
  var isSeeded: Bool

  var json: JSON { ["token": token, "seeded": isSeeded] }

  init(json: JSON) {
    token = json["token"].string
    isSeeded = json["seeded"].isTrue
  }
}

extension Ledger {
  func zoneCursors(of watch: Watch) throws -> [ZoneCursor] {
    try cursors(of: watch.track).compactMap { ZoneCursor(json: $0.value) }
  }

  func cursor(in zone: ZoneID, of watch: Watch) throws -> ZoneCursor? {
    ZoneCursor(json: try cursor(ZoneCursor.name(of: zone), of: watch.track))
  }

  func databaseCursor(of watch: Watch) throws -> DatabaseCursor {
    DatabaseCursor(json: try cursor(DatabaseCursor.name, of: watch.track))
  }
}

extension Recorder {
  /// Notes a zone that a push has named, which may be deleted before any listing shows it. Returns
  /// whether its first scan may not have finished.
  func follow(_ zone: ZoneID, for watch: Watch) throws -> Bool {
    if let known = try ledger.cursor(in: zone, of: watch) { return known.isSeeding }
    let cursor = ZoneCursor(zone: zone, isSeeding: try !ledger.databaseCursor(of: watch).isSeeded)
    try transaction.setCursor(cursor.name, of: watch.track, to: cursor.json)
    return cursor.isSeeding
  }
}
