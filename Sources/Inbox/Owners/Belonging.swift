/// Every kind of thing that is stored, with what becomes of it when something happens to its owner.
///
/// A test holds the store's tables against this list, so a new one cannot be missed.
package enum Belonging: CaseIterable, Sendable {
  case items, queuedRuns, positions, listCopies, writesInDoubt, serverSubscriptions, searchIndex,
    mutes
  case drafts, cachedFiles, setAsideStores

  package enum Event: Sendable {
    case rename, unsubscribe, logout, remove, forget, expiry
  }

  package enum Fate: Sendable {
    case stays, follows, hides, goes
  }

  package var tables: [String] {
    switch self {
    case .items:
      ["items", "unread_items", "unread_records", "banners", "records", "versions", "copies"]
    case .queuedRuns: ["items"]
    case .positions:
      ["profiles", "sections", "watches", "cursors", "ledger", "zones", "receipts", "settings"]
    case .listCopies: ["listed", "related", "released", "copies"]
    case .writesInDoubt: ["writes"]
    case .serverSubscriptions: ["notes"]
    case .searchIndex: ["search", "search_terms"]
    case .mutes: ["mutes"]
    case .drafts, .cachedFiles, .setAsideStores: []
    }
  }

  /// `forget` and expiry are about some items, and what is said here holds for what those own.
  package func fate(on event: Event) -> Fate {
    switch (self, event) {
    case (_, .remove): .goes
    case (.setAsideStores, .rename), (.cachedFiles, .rename): .stays
    case (_, .rename): .follows

    case (.queuedRuns, .unsubscribe), (.positions, .unsubscribe), (.listCopies, .unsubscribe),
      (.serverSubscriptions, .unsubscribe):
      .goes
    case (.items, .unsubscribe), (.writesInDoubt, .unsubscribe), (.searchIndex, .unsubscribe),
      (.mutes, .unsubscribe), (.drafts, .unsubscribe), (.cachedFiles, .unsubscribe),
      (.setAsideStores, .unsubscribe):
      .stays

    case (.drafts, .logout), (.cachedFiles, .logout): .goes
    case (.items, .logout), (.queuedRuns, .logout), (.listCopies, .logout), (.searchIndex, .logout):
      .hides
    case (.positions, .logout), (.writesInDoubt, .logout), (.serverSubscriptions, .logout),
      (.mutes, .logout), (.setAsideStores, .logout):
      .stays

    case (.queuedRuns, .forget): .goes
    case (.queuedRuns, .expiry): .stays
    case (.items, .forget), (.items, .expiry), (.searchIndex, .forget), (.searchIndex, .expiry),
      (.cachedFiles, .forget), (.cachedFiles, .expiry), (.setAsideStores, .forget),
      (.setAsideStores, .expiry):
      .goes
    case (.positions, .forget), (.positions, .expiry), (.listCopies, .forget),
      (.listCopies, .expiry),
      (.writesInDoubt, .forget), (.writesInDoubt, .expiry), (.serverSubscriptions, .forget),
      (.serverSubscriptions, .expiry), (.mutes, .forget), (.mutes, .expiry), (.drafts, .forget),
      (.drafts, .expiry):
      .stays
    }
  }
}
