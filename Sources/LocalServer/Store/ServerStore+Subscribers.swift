import CloudKitModel
import Platform

struct StoredSubscription {
  let space: Space
  let scope: DatabaseScope
  let user: String
  let subscription: Subscription

  var key: String { "\(space.key) \(scope) \(user) \(subscription.id)" }
}

struct StoredDevice {
  /// The `ttl` of a courier URL.
  static let lifetime = Duration.seconds(43_200)

  let token: String
  let space: String
  let user: String
  let client: String
  let created: Timestamp
}

extension ServerStore {
  /// - Parameter user: `nil` for everybody's.
  func subscriptions(of user: String?, scope: DatabaseScope, in space: Space) throws
    -> [StoredSubscription]
  {
    try subscriptions(
      where: "space = \(space) AND scope = \(scope.rawValue) AND user = coalesce(\(user), user)")
  }

  func subscriptions(where condition: SQL = "1") throws -> [StoredSubscription] {
    try database.rows(
      "SELECT space, scope, user, content FROM subscriptions WHERE \(condition) ORDER BY rowid"
    ) { row in
      guard let space = Space(key: row.text()), let scope = DatabaseScope(rawValue: row.text()),
        case let user = row.text(), let subscription = Subscription(json: try row.json())
      else { return nil }
      return StoredSubscription(space: space, scope: scope, user: user, subscription: subscription)
    }
  }

  func save(_ stored: StoredSubscription) throws {
    try database.run(
      """
      INSERT OR REPLACE INTO subscriptions VALUES (\(stored.space), \(stored.scope.rawValue),
        \(stored.user), \(stored.subscription.id), \(stored.subscription.json))
      """)
  }

  func delete(_ stored: StoredSubscription) throws {
    try database.run(
      """
      DELETE FROM subscriptions WHERE space = \(stored.space) AND scope = \(stored.scope.rawValue)
        AND user = \(stored.user) AND id = \(stored.subscription.id)
      """)
  }

  /// The devices that have not expired by `now`.
  func devices(at now: Timestamp, where condition: SQL = "1") throws -> [StoredDevice] {
    try database.rows(
      """
      SELECT token, space, user, client, created FROM devices
      WHERE created > \(now - StoredDevice.lifetime) AND \(condition) ORDER BY rowid
      """
    ) {
      StoredDevice(
        token: $0.text(), space: $0.text(), user: $0.text(), client: $0.text(),
        created: Timestamp(milliseconds: $0.integer()))
    }
  }

  func save(_ device: StoredDevice) throws {
    try database.run(
      """
      INSERT OR REPLACE INTO devices VALUES (\(device.token), \(device.space), \(device.user),
        \(device.client), \(device.created))
      """)
  }
}
