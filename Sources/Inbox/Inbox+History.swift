import CloudKitModel
import Platform

extension Inbox {
  /// Unread items stay for as long as they are among the newest this many.
  private static let capacity = 250_000

  /// Keeps a query to the users who are signed in.
  static let isVisible: SQL = "profile IN (SELECT id FROM profiles WHERE active)"

  /// Up to `limit` items after `sequence`, oldest first.
  package func history(includingRead: Bool, after sequence: Int64 = 0, limit: Int) throws -> [Item]
  {
    try items(
      where:
        "sequence > \(sequence) AND rank >= 0 AND (\(includingRead) OR NOT read) ORDER BY sequence LIMIT \(limit)"
    )
  }

  /// One item for each record, newest first.
  package func newestUnread(limit: Int) throws -> [Item] {
    try items(
      where: """
        sequence IN (SELECT max(sequence) FROM items WHERE NOT read AND NOT silent GROUP BY profile, key)
        ORDER BY sequence DESC LIMIT \(limit)
        """)
  }

  package func item(id: String) throws -> Item? { try items(where: "items.id = \(id)").first }

  package func existingItem(id: String) throws -> Item {
    guard let item = try item(id: id) else { throw UnknownItem() }
    return item
  }

  /// Whether `id` is that of an item or of a summary.
  package func knows(id: String) throws -> Bool {
    try item(id: id) != nil || !items(inSummary: id, limit: 1).isEmpty
  }

  /// The newest copy of the item's record that is held.
  package func lastCopy(of item: Item) throws -> Record? {
    try database.first(
      "SELECT record FROM items JOIN copies ON item = sequence WHERE key = \(item.key) ORDER BY +sequence DESC LIMIT 1"
    ) { Record(json: try $0.json()) }
  }

  /// The record as it was when the item was made.
  package func copy(of item: Item) throws -> Record? {
    try database.first("SELECT record FROM copies WHERE item = \(item.sequence)") {
      Record(json: try $0.json())
    }
  }

  /// Holds a freshly fetched record for the next click, unless `on-change` still needs the old one.
  package func keep(_ record: Record, for item: Item) throws {
    try database.run(
      """
      INSERT OR REPLACE INTO copies SELECT sequence, \(record.json) FROM items
      WHERE sequence = (SELECT max(sequence) FROM items WHERE key = \(item.key)) AND command = 0
      """)
  }

  /// Marks as read the record of the item with this id, or the items of the summary with it, or
  /// with `nil` everything.
  package func markRead(id: String?) throws {
    try commit {
      guard let id else {
        try database.run("UPDATE items SET read = 1 WHERE NOT read AND \(Self.isVisible)")
        return
      }
      try database.run(
        "UPDATE items SET read = 1 WHERE key = (SELECT key FROM items WHERE id = \(id)) AND NOT read"
      )
      try database.run("UPDATE items SET read = 1 WHERE summary = \(id) AND read = 0")
    }
  }

  /// How many records have something unread, leaving silent subscriptions out.
  package func unreadCount(badgedOnly: Bool = false) throws -> Int {
    try database.first(
      """
      SELECT count(*) FROM (SELECT 1 FROM items INDEXED BY items_unread
        WHERE NOT read AND NOT silent AND \(Self.isVisible) AND badge >= \(badgedOnly) GROUP BY profile, key)
      """
    ) { Int($0.integer()) } ?? 0
  }

  /// Drops what is older than `keep` and needs no more attention.
  package func prune(keeping keep: Duration) throws {
    try database.transaction {
      try database.run(
        """
        DELETE FROM items WHERE command = 0 AND ((read OR silent) AND received < \(clock.now - keep)
          OR sequence <= (SELECT max(sequence) FROM items) - \(Self.capacity))
        """)
      try database.run("DELETE FROM receipts WHERE time < \(clock.now - Self.memory)")
      try database.run("DELETE FROM ledger WHERE forget_after < \(clock.now)")
    }
  }

  func items(using index: SQL = "", where condition: SQL) throws -> [Item] {
    try database.rows(
      """
      SELECT sequence, items.id, profile, account, subscription, watch IS NOT NULL OR rank < 0, kind, reason, key,
        tag, address, type, title, body, rank, traits, received, silent, missed, read, stage
      FROM items \(index) CROSS JOIN profiles ON profiles.id = profile WHERE active AND \(condition)
      """
    ) { row in
      Item(
        sequence: row.integer(), id: row.text(), profile: row.integer(), account: row.text(),
        subscription: row.text(), isConfigured: row.bool(), kind: row.text(),
        reason: ChangeReason(rawValue: row.text()), key: row.text(), tag: row.text(),
        address: RecordAddress(json: try row.json()), recordType: row.optionalText(),
        title: row.text(),
        body: row.text(), wording: Item.Wording(rawValue: row.integer()) ?? .generic,
        traits: Traits(json: try row.json()), receivedAt: Timestamp(milliseconds: row.integer()),
        isSilent: row.bool(), isMissed: row.bool(), isRead: row.bool(),
        stage: Item.Stage(rawValue: row.integer()) ?? .unannounced)
    }
  }
}

package struct UnknownItem: Error, CustomStringConvertible {
  package init() {}

  package var description: String { "there is no such item. List them with: ckbell history --all" }
}
