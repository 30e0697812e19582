import Platform

/// Watches that began together in the same database share one set of positions in its zones, which their leader
/// holds. Otherwise the positions would grow with the subscriptions times the zones.
@MainLoop
struct Tracks {
  /// The cursors that are shared.
  static let isShared: SQL = "(name = 'database' OR name GLOB 'zone *')"

  let store: Store

  private var database: Database { store.database }

  /// Gives the watch positions of its own, and any that it leads another leader.
  func detach(_ watch: Int64) throws {
    if let leader = try database.first(
      "SELECT leader FROM watches WHERE id = \(watch)", { $0.optionalInteger() })
    {
      try separate(watch, from: leader)
    } else if let heir = try database.first(
      "SELECT min(id) FROM watches WHERE leader = \(watch)", { $0.optionalInteger() })
    {
      try separate(heir, from: watch)
      try database.run("UPDATE watches SET leader = \(heir) WHERE leader = \(watch)")
    }
  }

  private func separate(_ watch: Int64, from leader: Int64) throws {
    try database.run(
      "INSERT OR REPLACE INTO cursors SELECT \(watch), name, value FROM cursors WHERE watch = \(leader) AND \(Self.isShared)"
    )
    try database.run("UPDATE watches SET leader = NULL WHERE id = \(watch)")
  }
}

extension Transaction {
  /// Has a new watch share the positions of another that is as new.
  package func share(positionsOf leader: Watch, with watch: Watch) throws {
    try database.run("UPDATE watches SET leader = \(leader.id) WHERE id = \(watch.id)")
  }

  /// A watch that is not followed must stay where it is, while the others go on.
  package func detachWatches(of profile: Profile, except followed: [Int64]) throws {
    let resting = try database.rows(
      """
      SELECT id FROM watches WHERE profile = \(profile.home) AND id NOT IN \(each: followed)
        AND (leader IS NOT NULL OR id IN (SELECT leader FROM watches)) ORDER BY leader IS NULL
      """
    ) { $0.integer() }
    for watch in resting { try Tracks(store: store).detach(watch) }
  }
}
