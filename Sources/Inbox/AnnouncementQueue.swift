import CloudKitModel
import Configuration
import Platform
import Vocabulary

/// The items of one subscription that wait to be announced, and to which the same rules apply.
package struct WaitingGroup: Sendable, Hashable {
  let profile: Int64
  package let account: String
  package let subscription: String
  package let isPostponed: Bool
  package let isMissed: Bool
  package let urgency: Urgency

  private var stage: Item.Stage { isPostponed ? .postponed : .waiting }

  /// Sorts just after this group in the index `items_waiting`, because of the added character.
  fileprivate var positionAfter: SQL {
    "(\(profile), \(subscription), \(stage.rawValue), \(isMissed), \(urgency.rawValue + "+"))"
  }

  fileprivate var condition: SQL {
    """
    stage IN ('waiting', 'postponed') AND closed IS NULL AND profile = \(profile) AND subscription = \(subscription)
    AND stage = \(stage.rawValue) AND missed = \(isMissed) AND urgency = \(urgency.rawValue)
    """
  }
}

/// Items on their way to the screen. They wait here, on disk, for as long as that takes.
@MainLoop
package struct AnnouncementQueue {
  let store: Store

  private var database: Database { store.database }

  package func groups() throws -> [WaitingGroup] {
    // Hops from one to the next, where GROUP BY would read every item after each page of a catch-up.
    var groups: [WaitingGroup] = []
    var position: SQL = "(\(0), \(""), \(""), \(0), \(""))"
    while let (group, isVisible) = try database.first(
      """
      SELECT profile, account, subscription, stage = 'postponed', missed, urgency, active AND left_at IS NULL
      FROM items INDEXED BY items_waiting CROSS JOIN profiles ON profiles.id = profile
      WHERE stage IN ('waiting', 'postponed') AND closed IS NULL AND (profile, subscription, stage, missed, urgency) >= \(position)
      ORDER BY profile, subscription, stage, missed, urgency LIMIT 1
      """,
      { row in
        (
          WaitingGroup(
            profile: row.integer(), account: row.text(), subscription: row.text(),
            isPostponed: row.bool(), isMissed: row.bool(),
            urgency: Urgency(rawValue: row.text()) ?? .normal), row.bool()
        )
      })
    {
      if isVisible { groups.append(group) }
      position = group.positionAfter
    }
    return groups
  }

  package func oldest(of group: WaitingGroup, limit: Int) throws -> [Item] {
    try store.items(
      using: "INDEXED BY items_waiting",
      where: "\(group.condition) ORDER BY sequence LIMIT \(limit)")
  }

  /// Moves a whole group on, without banners of its own.
  ///
  /// - Parameter summary: The summary that takes it. It is noted with each slice, so none is forgotten.
  package func settle(
    _ group: WaitingGroup, as stage: Item.Stage, badge: Bool, in summary: PostedBanner? = nil
  ) async throws {
    let last = try database.first("SELECT max(sequence) FROM items") { $0.integer() } ?? 0
    try await store.commitInSlices {
      let count = try database.run(
        """
        UPDATE items SET stage = \(stage.rawValue), summary = \(summary?.target), badge = \(badge) WHERE sequence IN (
          SELECT sequence FROM items INDEXED BY items_waiting WHERE \(group.condition) AND sequence <= \(last) LIMIT \(Store.sliceSize))
        """)
      try summary.map(remember)
      return count < Store.sliceSize
    }
  }

  /// Notes that these items are on their record's banner, which is `banner` if it has just been drawn.
  package func settle(_ items: [(item: Item, badge: Bool)], on banner: PostedBanner?) throws {
    try database.transaction {
      for (item, badge) in items {
        try database.run(
          "UPDATE items SET stage = 'on-banner', badge = \(badge) WHERE sequence = \(item.sequence)"
        )
      }
      try banner.map(remember)
    }
  }

  /// Whatever an earlier run left waiting is now a missed change, and its provisional items are over.
  package func adoptLeftovers() throws {
    try store.commit {
      let isWaiting: SQL = "stage IN ('waiting', 'postponed') AND closed IS NULL"
      try store.close(
        where: """
          wording < 0 AND sequence IN (SELECT sequence FROM items INDEXED BY items_waiting WHERE \(isWaiting)
            UNION ALL SELECT sequence FROM banners CROSS JOIN items ON id = target)
          """, as: .withdrawn)
      try database.run(
        "UPDATE items INDEXED BY items_waiting SET missed = 1 WHERE \(isWaiting) AND NOT missed")
    }
  }

  // MARK: Banners

  package func banner(key: String) throws -> PostedBanner? {
    try banners(where: "key = \(key)").first
  }

  package func banner(handle: BannerHandle) throws -> PostedBanner? {
    try banners(where: "handle = \(handle.text)").first
  }

  /// Those of the newest items first.
  package func banners() throws -> [PostedBanner] {
    try banners(where: "1 ORDER BY (SELECT sequence FROM items WHERE id = target) DESC NULLS FIRST")
  }

  /// The banners that no unread item needs any more.
  package func obsoleteBanners() throws -> [PostedBanner] {
    try banners(
      where: """
        NOT EXISTS (SELECT 1 FROM items INDEXED BY items_open WHERE record = (SELECT id FROM records WHERE records.key = banners.key)
          AND closed IS NULL AND stage IN ('waiting', 'on-banner') AND +\(Store.isVisible))
        AND NOT EXISTS (SELECT 1 FROM unread_records WHERE scope = target AND count > 0 AND +\(Store.isVisible))
        """)
  }

  /// Those of unread critical items.
  package func criticalBanners() throws -> [PostedBanner] {
    try banners(
      where:
        "EXISTS (SELECT 1 FROM items WHERE id = target AND urgency = 'critical' AND closed IS NULL)"
    )
  }

  /// Has the banner's item announced again.
  package func requeue(_ banner: PostedBanner) throws {
    try database.transaction {
      try database.run("UPDATE items SET stage = 'waiting' WHERE id = \(banner.target)")
      try forget(banner)
    }
  }

  package func remember(_ banner: PostedBanner) throws {
    try database.run(
      "INSERT OR REPLACE INTO banners VALUES (\(banner.key), \(banner.target), \(banner.handle?.text), \(banner.due?.rawValue))"
    )
  }

  package func forget(_ banner: PostedBanner) throws {
    try database.run(
      "DELETE FROM banners WHERE key = \(banner.key) AND handle IS \(banner.handle?.text)")
  }

  private func banners(where condition: SQL) throws -> [PostedBanner] {
    try database.rows("SELECT key, target, handle, due FROM banners WHERE \(condition)") {
      PostedBanner(
        key: $0.text(), target: $0.text(), handle: $0.optionalText().map(BannerHandle.init),
        due: PostedBanner.Due(rawValue: $0.text()))
    }
  }
}
