import CloudKitModel

/// A position in a change feed.
struct SyncToken {
  /// The feed of a database, as opposed to that of the zone with this row.
  static let databaseFeed: Int64 = 0
  /// Starts the note of a token that came with an empty page.
  static let emptyPageNote = "empty"

  let epoch: String
  let feed: Int64
  var sequence: Int64
  /// What else the next request must know. It also makes two tokens for one position differ.
  var note = ""

  var text: String { "\(epoch) \(feed) \(sequence) \(note)".utf8.base64 }
}

extension SyncToken {
  init?(text: String) {
    guard let bytes = [UInt8](base64: text) else { return nil }
    let parts = String(decoding: bytes, as: UTF8.self).split(
      separator: " ", omittingEmptySubsequences: false)
    guard parts.count == 4, let feed = Int64(parts[1]), let sequence = Int64(parts[2]) else {
      return nil
    }
    self.init(epoch: String(parts[0]), feed: feed, sequence: sequence, note: String(parts[3]))
  }

  var isOfDatabase: Bool { feed == Self.databaseFeed }
}
