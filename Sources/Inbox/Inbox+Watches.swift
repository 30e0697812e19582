import CloudKitModel
import Configuration
import Platform

/// One user at one server, to whom watches and items belong.
package struct Profile: Sendable, Equatable {
  package let id: Int64
  package let account: String
}

/// A subscription from its baseline on.
package struct Watch: Sendable {
  package let id: Int64
  package let profile: Profile
  package let settings: SubscriptionSettings
  /// By the server's clock.
  package let baseline: Timestamp

  package var source: Source { settings.source }

  /// This watch, but with everything counting as older than its baseline.
  package var beforeBaseline: Watch {
    Watch(id: id, profile: profile, settings: settings, baseline: Timestamp(milliseconds: .max))
  }
}

extension Inbox {
  /// Makes `user`'s state the account's, and hides any other user's. What was gathered with
  /// nobody signed in passes to the first who does.
  package func activateProfile(of account: AccountSettings, user: String?) throws -> Profile {
    let (name, identity, user) = (account.name, account.identity, user ?? "")
    let same: SQL = "account = \(name) AND identity = \(identity)"
    if let id = try database.first(
      "SELECT id FROM profiles WHERE \(same) AND user = \(user) AND active", { $0.integer() })
    {
      return Profile(id: id, account: name)
    }
    return try commit {
      try database.run("UPDATE OR IGNORE profiles SET user = \(user) WHERE \(same) AND user = ''")
      try deactivateProfile(of: name)
      let id = try database.first(
        """
        INSERT INTO profiles (account, identity, user) VALUES (\(name), \(identity), \(user))
        ON CONFLICT DO UPDATE SET active = 1 RETURNING id
        """
      ) { $0.integer() }
      return Profile(id: id ?? 0, account: name)
    }
  }

  /// Hides the account's items until its user signs in again.
  package func deactivateProfile(of account: String) throws {
    try database.run("UPDATE profiles SET active = 0 WHERE account = \(account)")
  }

  /// Something that a feed keeps for a profile.
  package func note(_ name: String, of profile: Profile) throws -> JSON {
    try database.first("SELECT value FROM notes WHERE profile = \(profile.id) AND name = \(name)") {
      try $0.json()
    } ?? .null
  }

  package func setNote(_ name: String, of profile: Profile, to value: JSON) throws {
    try database.run("INSERT OR REPLACE INTO notes VALUES (\(profile.id), \(name), \(value))")
  }

  /// The subscription's watch, unless it has no baseline yet or now watches something else.
  package func watch(for settings: SubscriptionSettings, of profile: Profile) throws -> Watch? {
    try database.first(
      """
      SELECT id, baseline FROM watches
      WHERE profile = \(profile.id) AND name = \(settings.name) AND fingerprint = \(settings.source.fingerprint)
      """
    ) {
      Watch(
        id: $0.integer(), profile: profile, settings: settings,
        baseline: Timestamp(milliseconds: $0.integer()))
    }
  }

  /// Sets a new baseline, with no cursors and an empty ledger. A spent subscription stays spent.
  package func startWatch(
    for settings: SubscriptionSettings, of profile: Profile, at baseline: Timestamp
  ) throws -> Watch {
    let wasSpent = try database.first(
      "DELETE FROM watches WHERE profile = \(profile.id) AND name = \(settings.name) RETURNING spent"
    ) { $0.bool() }
    try database.run(
      """
      INSERT INTO watches (profile, name, fingerprint, baseline, spent)
      VALUES (\(profile.id), \(settings.name), \(settings.source.fingerprint), \(baseline), \(wasSpent ?? false))
      """)
    return Watch(id: database.lastRowID, profile: profile, settings: settings, baseline: baseline)
  }

  /// Forgets the watches of subscriptions that have left the configuration.
  package func retainWatches(for subscriptions: [SubscriptionSettings], of profile: Profile) throws
  {
    try database.run(
      """
      DELETE FROM watches WHERE profile = \(profile.id)
        AND name NOT IN (SELECT value FROM json_each(\(subscriptions.map(\.name).json)))
      """)
  }

  /// Whether a `fires-once` subscription has fired.
  package func isSpent(_ watch: Watch) throws -> Bool {
    try watch.settings.firesOnce
      && database.first("SELECT spent FROM watches WHERE id = \(watch.id)") { $0.bool() } == true
  }

  /// Lets a spent subscription fire again, from a new baseline.
  package func rearm(subscription name: String) throws {
    try database.run("DELETE FROM watches WHERE name = \(name) AND spent")
  }

  /// A watch's positions in its feeds, by the names that the feed gave them.
  package func cursors(of watch: Watch) throws -> [(name: String, value: JSON)] {
    try database.rows("SELECT name, value FROM cursors WHERE watch = \(watch.id) ORDER BY name") {
      ($0.text(), try $0.json())
    }
  }

  package func cursor(_ name: String, of watch: Watch) throws -> JSON {
    try database.first("SELECT value FROM cursors WHERE watch = \(watch.id) AND name = \(name)") {
      try $0.json()
    } ?? .null
  }

  /// `.null` removes the cursor.
  package func setCursor(_ name: String, of watch: Watch, to value: JSON) throws {
    try database.run(
      value == .null
        ? "DELETE FROM cursors WHERE watch = \(watch.id) AND name = \(name)"
        : """
        INSERT INTO cursors VALUES (\(watch.id), \(name), \(value))
        ON CONFLICT DO UPDATE SET value = excluded.value WHERE value != excluded.value
        """)
  }
}
