import CloudKitModel

/// A time during which banners and sounds are postponed.
package struct Mute: Sendable, Equatable {
  package enum End: Sendable, Comparable {
    case at(Timestamp)
    case whenLifted

    init?(json: JSON) {
      guard let time = json.time else { return nil }
      self = json.string == Self.whenLifted.iso8601 ? .whenLifted : .at(time)
    }

    /// As the JSON gives it, where the last moment of the calendar stands for no end.
    package var iso8601: String {
      switch self {
      case .at(let time): time.iso8601
      case .whenLifted: Timestamp(milliseconds: .max).iso8601
      }
    }
  }

  /// `nil` for all of them.
  package let subscription: String?
  package let end: End

  package init(subscription: String?, end: End) {
    self.subscription = subscription
    self.end = end
  }
}
