import Configuration
import Inbox
import Platform

/// Subscriptions that share their positions in a database's zones, and so are always read together.
@MainLoop
struct Track {
  let id: Int64
  let subscriptions: [FollowedSubscription]

  /// The watch that holds the positions.
  var watch: Watch { subscriptions[0].watch.track }

  /// All of them cover the same zones.
  var source: Source { subscriptions[0].source }
}
