import CloudKitModel
import Platform

/// The items of one subscription that wait to be announced, all missed or all not.
package struct Backlog: Sendable {
  /// The oldest of them.
  package let first: Item

  fileprivate var condition: SQL {
    """
    stage = 0 AND NOT read AND profile = \(first.profile) AND subscription = \(first.subscription)
      AND missed = \(first.isMissed)
    """
  }
}

/// A banner that is on screen, or in the desktop's list.
package struct PostedBanner: Sendable, Equatable {
  /// The key of a summary's banner. Any other has its record's key.
  package static let summaryKey: String = "summary"

  package let key: String
  /// The id of the item or the summary that a click opens.
  package let target: String
  /// Names one run of one daemon, since the next hands out the same numbers again.
  package let daemon: String
  package let number: UInt32

  package init(key: String, target: String, daemon: String, number: UInt32) {
    self.key = key
    self.target = target
    self.daemon = daemon
    self.number = number
  }
}

/// Items on their way to the screen. They wait here, on disk, for as long as that takes.
extension Inbox {
  /// Oldest first.
  package func backlogs() throws -> [Backlog] {
    // Hops from one to the next, where GROUP BY would read every item after each page of a catch-up.
    var firsts: [Int64] = []
    var position: (profile: Int64, subscription: String, missed: Int64) = (0, "", 0)
    while let (sequence, next) = try database.first(
      """
      SELECT sequence, profile, subscription, missed + 1 FROM items INDEXED BY items_waiting
      WHERE stage = 0 AND NOT read
      AND (profile, subscription, missed) >= (\(position.profile), \(position.subscription), \(position.missed))
      ORDER BY profile, subscription, missed, sequence LIMIT 1
      """, { ($0.integer(), ($0.integer(), $0.text(), $0.integer())) })
    {
      firsts.append(sequence)
      position = next
    }
    return try firsts.sorted().flatMap { try items(where: "sequence = \($0)") }.map(Backlog.init)
  }

  /// How many records the backlogs are about, counting no further than `limit`.
  package func recordCount(in backlogs: [Backlog], limit: Int) throws -> Int {
    let keys = try backlogs.flatMap { backlog in
      try database.rows(
        "SELECT key FROM items INDEXED BY items_waiting WHERE \(backlog.condition) LIMIT \(limit)"
      ) { $0.text() }
    }
    return min(Set(keys).count, limit)
  }

  /// The unread items about one record, which are all about one change.
  package func unreadItems(key: String) throws -> [Item] {
    try items(
      using: "INDEXED BY items_by_record",
      where: "key = \(key) AND NOT read AND NOT silent ORDER BY +sequence")
  }

  /// Settles a whole backlog without banners of its own, in `summary` if there is one.
  package func settle(_ backlog: Backlog, summary: String?, badge: Bool) throws {
    try database.run(
      """
      UPDATE items INDEXED BY items_waiting
      SET stage = \((summary == nil ? Item.Stage.unannounced : .inSummary).rawValue), summary = \(summary), badge = \(badge)
      WHERE \(backlog.condition)
      """)
  }

  package func settle(_ items: [(item: Item, badge: Bool)], on banner: PostedBanner?) throws {
    try database.transaction {
      for (item, badge) in items {
        try database.run(
          "UPDATE items SET stage = \(Item.Stage.onBanner.rawValue), badge = \(badge) WHERE sequence = \(item.sequence)"
        )
      }
      try banner.map(remember)
    }
  }

  /// Whatever an earlier run left waiting is now a missed change, and its stand-ins are over.
  package func adoptLeftovers() throws {
    try database.run(
      "UPDATE items INDEXED BY items_waiting SET missed = 1 WHERE stage = 0 AND NOT read AND NOT missed"
    )
    try database.run(
      "UPDATE items SET read = 1, tag = id WHERE key IN (SELECT key FROM banners) AND tag = ''")
  }

  // MARK: Summaries

  /// The newest items of a summary, leaving out those that a later one in it replaces.
  package func items(inSummary id: String, limit: Int) throws -> [Item] {
    try items(
      where: """
        sequence IN (SELECT max(sequence) FROM items WHERE summary = \(id) GROUP BY key)
        ORDER BY sequence DESC LIMIT \(limit)
        """)
  }

  /// How many records a summary is about, for each subscription and in all.
  package func tally(ofSummary id: String, unreadOnly: Bool) throws -> (
    total: Int, parts: [(name: String, count: Int)]
  ) {
    let members: SQL =
      "FROM items WHERE summary = \(id) AND read <= \(!unreadOnly) AND +\(Self.isVisible)"
    let parts = try database.rows(
      "SELECT subscription, count(DISTINCT key) AS records \(members) GROUP BY subscription ORDER BY records DESC, 1"
    ) { (name: $0.text(), count: Int($0.integer())) }
    guard parts.count > 1 else { return (parts.first?.count ?? 0, parts) }
    return (
      try database.first("SELECT count(DISTINCT key) \(members)") { Int($0.integer()) } ?? 0, parts
    )
  }

  // MARK: Banners

  package func banner(key: String) throws -> PostedBanner? {
    try banners(where: "key = \(key)").first
  }

  package func banner(number: UInt32, daemon: String) throws -> PostedBanner? {
    try banners(where: "number = \(Int64(number)) AND daemon = \(daemon)").first
  }

  package func banners() throws -> [PostedBanner] { try banners(where: "1") }

  /// The banners that no unread item needs any more.
  package func obsoleteBanners() throws -> [PostedBanner] {
    try banners(
      where: """
        NOT EXISTS (SELECT 1 FROM items INDEXED BY items_by_record WHERE items.key = banners.key
          AND NOT read AND stage IN (\(Item.Stage.waiting.rawValue), \(Item.Stage.onBanner.rawValue)) AND \(Self.isVisible))
        AND NOT EXISTS (SELECT 1 FROM items WHERE summary = target AND read = 0 AND +\(Self.isVisible))
        """)
  }

  package func remember(_ banner: PostedBanner) throws {
    try database.run(
      "INSERT OR REPLACE INTO banners VALUES (\(banner.key), \(banner.target), \(banner.daemon), \(Int64(banner.number)))"
    )
  }

  package func forget(_ banner: PostedBanner) throws {
    try database.run(
      "DELETE FROM banners WHERE key = \(banner.key) AND daemon = \(banner.daemon) AND number = \(Int64(banner.number))"
    )
  }

  private func banners(where condition: SQL) throws -> [PostedBanner] {
    try database.rows("SELECT key, target, daemon, number FROM banners WHERE \(condition)") {
      PostedBanner(
        key: $0.text(), target: $0.text(), daemon: $0.text(), number: UInt32(clamping: $0.integer())
      )
    }
  }
}
