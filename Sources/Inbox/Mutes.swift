import CloudKitModel
import Platform
import Vocabulary

@MainLoop
package struct Mutes {
  let store: Store

  package func inForce() throws -> [Mute] {
    try store.database.rows(
      "SELECT subscription, ends FROM mutes WHERE ends IS NULL OR ends > \(store.clock.now)"
    ) {
      Mute(subscription: $0.optionalText(), end: $0.timestamp().map(Mute.End.at) ?? .whenLifted)
    }
  }

  package func set(_ mute: Mute) throws {
    var end: Timestamp?
    if case .at(let time) = mute.end { end = time }
    try store.commit {
      try store.database.run(
        "DELETE FROM mutes WHERE subscription IS \(mute.subscription) OR ends <= \(store.clock.now)"
      )
      try store.database.run("INSERT INTO mutes VALUES (\(mute.subscription), \(end))")
      store.publish(.mutesChanged)
    }
  }

  /// With no subscription, lifts every mute.
  package func lift(subscription: String?) throws {
    try store.commit {
      try store.database.run(
        "DELETE FROM mutes WHERE \(subscription == nil) OR subscription = \(subscription)")
      store.publish(.mutesChanged)
    }
  }
}
