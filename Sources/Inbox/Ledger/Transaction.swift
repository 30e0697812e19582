import CloudKitModel
import Configuration
import Platform

/// A feed's changes to the ledger, which are committed together.
@MainLoop
package final class Transaction {

  let store: Store
  let rows: LedgerRows
  private var changedLists: Set<Int64> = []

  init(store: Store) {
    self.store = store
    rows = LedgerRows(store: store)
  }

  var database: Database { store.database }

  /// Makes `user`'s state the account's, and hides any other user's. What was gathered with
  /// nobody signed in passes to the first who does.
  package func activateProfile(of account: AccountSettings, user: String?) throws -> Profile {
    let same: SQL = "account = \(account.name) AND identity = \(account.identity)"
    let ledger = Ledger(store: store)
    if let profile = try ledger.profile(of: account, user: user),
      try database.first(
        "SELECT active AND left_at IS NULL FROM profiles WHERE id = \(profile.id)", { $0.bool() })
        == true
    {
      return profile
    }
    if let user {
      try database.run(
        "UPDATE OR IGNORE profiles SET user = \(user), home = NULL WHERE \(same) AND user = ''")
      if let own = try ledger.profile(of: account, user: user),
        let nobody = try ledger.profile(of: account, user: nil),
        nobody.home != nobody.id
      {
        try database.run("UPDATE items SET profile = \(own.id) WHERE profile = \(nobody.id)")
      }
    } else {
      try Profiles(store: store).signOut(account: account.name)
    }
    try database.run("UPDATE profiles SET active = 0 WHERE account = \(account.name)")
    store.publish(.visibilityChanged)
    let profile = try database.first(
      """
      INSERT INTO profiles (account, identity, user) VALUES (\(account.name), \(account.identity), \(user ?? ""))
      ON CONFLICT DO UPDATE SET active = 1, left_at = NULL RETURNING id, coalesce(home, id)
      """
    ) { Profile(id: $0.integer(), account: account.name, home: $0.integer()) }
    guard let profile else { throw MissingProfile() }
    return profile
  }

  package func setNote(_ name: String, of profile: Profile, to value: JSON) throws {
    try database.run("INSERT OR REPLACE INTO notes VALUES (\(profile.id), \(name), \(value))")
  }

  /// Sets a new baseline, with no cursors and an empty ledger. A spent subscription stays spent.
  package func startWatch(
    for settings: SubscriptionSettings, of profile: Profile, at baseline: Timestamp
  ) throws -> Watch {
    let wasSpent = try database.first(
      "UPDATE watches SET name = NULL WHERE profile = \(profile.home) AND name = \(settings.name) RETURNING spent"
    ) { $0.bool() }
    try database.run(
      """
      INSERT INTO watches (profile, name, fingerprint, baseline, spent)
      VALUES (\(profile.home), \(settings.name), \(settings.source.fingerprint), \(baseline), \(wasSpent ?? false))
      """)
    let watch = Watch(
      id: database.lastRowID, profile: profile, settings: settings, baseline: baseline)
    try Sections(store: store).noteTakingUp(settings.name)
    return watch
  }

  /// For a server whose clock has been set back.
  package func move(baselineOf watch: Watch, to time: Timestamp) throws {
    try database.run("UPDATE watches SET baseline = \(time) WHERE id = \(watch.id)")
  }

  /// A subscription that has left the configuration keeps its place for an hour, in case it was
  /// only cut to be pasted elsewhere.
  package func retainWatches(for subscriptions: [SubscriptionSettings], of profile: Profile) throws
  {
    let now = store.latestNow
    // What is only browsed stays for as long as its list does.
    let isWanted: SQL =
      "name IN \(each: subscriptions.map(\.name)) OR substr(name, 1, 1) = \(SubscriptionSettings.browsingMark)"
    try database.run(
      "UPDATE watches SET name = NULL WHERE profile = \(profile.home) AND left_at < \(now - Pruning.sectionGrace) AND name IS NOT NULL"
    )
    try database.run(
      """
      UPDATE watches SET left_at = iif(\(isWanted), NULL, \(now)) WHERE profile = \(profile.home) AND (left_at IS NULL) != (\(isWanted))
      """)
  }

  package func noteRecordsChanged(of watch: Watch) {
    if changedLists.insert(watch.id).inserted {
      store.publish(.recordsChanged(subscription: watch.settings.name))
    }
  }

  /// `.null` removes the cursor.
  package func setCursor(_ name: String, of watch: Watch, to value: JSON) throws {
    guard try exists(watch) else { return }
    try database.run(
      value == .null
        ? "DELETE FROM cursors WHERE watch = \(watch.id) AND name = \(name)"
        : """
        INSERT INTO cursors VALUES (\(watch.id), \(name), \(value))
        ON CONFLICT DO UPDATE SET value = excluded.value WHERE value != excluded.value
        """)
  }

  /// The watch has seen its default zone up to `time`, so the ledger may forget what is much older.
  package func noteCaughtUp(_ watch: Watch, to time: Timestamp) throws {
    try database.run("UPDATE watches SET caught_up = \(time) WHERE id = \(watch.id)")
  }

  /// Notes that something has been dealt with, and returns whether that is news. A receipt is
  /// kept for a month.
  @discardableResult
  package func claim(receipt name: String) throws -> Bool {
    try database.run("INSERT OR IGNORE INTO receipts VALUES (\(name), \(store.latestNow))") > 0
  }

}

private struct MissingProfile: Error, CustomStringConvertible {
  let description = "the store made no profile"
}
