import CloudKitModel
import Configuration
import Platform

/// An account's life in the store: signing out, leaving the configuration, and coming back.
@MainLoop
package struct Profiles {
  let store: Store

  private var database: Database { store.database }

  /// Hides the account's items until its user signs in again.
  package func signOut(account: String) throws {
    try store.commit {
      try database.run(
        """
        INSERT INTO profiles (account, identity, user, active, home)
          SELECT account, identity, '', 0, id FROM profiles WHERE account = \(account) AND active AND user != ''
        ON CONFLICT DO UPDATE SET home = excluded.home
        """)
      try database.run("UPDATE profiles SET active = 0 WHERE account = \(account)")
      store.publish(.visibilityChanged)
    }
  }

  /// Hides the items of every other account, and shows those of one that is back.
  package func retain(_ accounts: [AccountSettings]) throws {
    let isWanted: SQL =
      "account || char(10) || identity IN \(each: accounts.map { "\($0.name)\n\($0.identity)" })"
    try store.commit {
      let changed = try database.run(
        "UPDATE profiles SET left_at = iif(\(isWanted), NULL, \(store.latestNow)) WHERE (left_at IS NULL) != (\(isWanted))"
      )
      if changed > 0 { store.publish(.visibilityChanged) }
    }
  }

  /// The name that a new account had before, if just one that has left pointed at the same place
  /// and had one of its subscriptions.
  package func formerName(of account: AccountSettings, with subscriptions: [SubscriptionSettings])
    throws -> String?
  {
    guard try !identities(of: account.name).contains(account.identity) else { return nil }
    let departed = try database.rows(
      """
      SELECT DISTINCT account FROM profiles JOIN watches ON profile = profiles.id
      WHERE identity = \(account.identity) AND profiles.left_at IS NOT NULL AND name IN \(each: subscriptions.map(\.name))
      """
    ) { $0.text() }
    return departed.count == 1 ? departed[0] : nil
  }

  package func rename(_ formerName: String, to account: AccountSettings) throws {
    try store.commit {
      try database.run(
        "UPDATE profiles SET account = \(account.name), left_at = NULL WHERE account = \(formerName) AND identity = \(account.identity)"
      )
      store.publish(.visibilityChanged)
    }
  }

  package func ids(of account: String) throws -> [Int64] {
    try database.rows("SELECT id FROM profiles WHERE account = \(account)") { $0.integer() }
  }

  /// Those of `stems` that stand for one of the account's records in the name of a draft.
  package func recordKeys(of account: String, at identity: String, named stems: Set<String>) throws
    -> [String]
  {
    guard !stems.isEmpty else { return [] }
    return try database.rows(
      "SELECT key FROM records WHERE CAST(key AS INTEGER) IN (SELECT id FROM profiles WHERE account = \(account) AND identity = \(identity))"
    ) { row in
      let stem = fingerprint(fingerprint(row.text()))
      return stems.contains(stem) ? stem : nil
    }
  }

  package func accounts() throws -> [String] {
    try database.rows("SELECT DISTINCT account FROM profiles") { $0.text() }
  }

  /// Every place that an account of this name has pointed at.
  package func identities(of account: String) throws -> [String] {
    try database.rows("SELECT DISTINCT identity FROM profiles WHERE account = \(account)") {
      $0.text()
    }
  }

  /// The ids of the subscriptions that this computer has saved on the account's server.
  package func savedSubscriptions(of account: String) throws -> [String] {
    try database.rows(
      """
      SELECT DISTINCT saved.key FROM profiles JOIN notes ON profile = profiles.id, json_each(notes.value) AS saved
      WHERE account = \(account) AND name GLOB 'subscriptions *' ORDER BY 1
      """
    ) { $0.text() }
  }

  /// The names of the `fires-once` subscriptions that have fired.
  package func spentSubscriptions() throws -> Set<String> {
    Set(
      try database.rows("SELECT name FROM watches WHERE spent AND \(Store.isVisible)") {
        $0.optionalText()
      })
  }

  /// Has the subscription start from a new baseline when it is next followed.
  ///
  /// - Parameters:
  ///   - ifSpent: Only if it is `fires-once` and has fired.
  ///   - hasEnded: It has been taken out of the file for good.
  package func reset(subscription name: String, ifSpent: Bool, hasEnded: Bool = false) throws {
    try store.commit {
      try database.run(
        "UPDATE watches SET name = NULL WHERE name = \(name) AND spent >= \(ifSpent)")
      try database.run("UPDATE sections SET since = NULL WHERE name = \(name) AND NOT \(ifSpent)")
      if hasEnded { try Sections(store: store).end(name) }
    }
  }
}
