import CloudKitModel

/// A time during which banners and sounds are postponed.
package struct Mute: Sendable, Equatable {
  package enum End: Sendable, Comparable {
    case at(Timestamp)
    case whenLifted

  }

  /// `nil` for all of them.
  package let subscription: String?
  package let end: End

  package init(subscription: String?, end: End) {
    self.subscription = subscription
    self.end = end
  }
}
