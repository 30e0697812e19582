import CloudKitModel
import Platform

/// When a mute ends.
enum MuteEnd: Sendable, Equatable {
  case at(Timestamp)
  case whenLifted

  /// From a status, or one of its subscriptions; `nil` if that is not muted.
  init?(in report: JSON) {
    guard let text = report["mutedUntil"].string else { return nil }
    // The last moment of the calendar stands for no end.
    if text != Timestamp(milliseconds: .max).iso8601, let end = Timestamp(iso8601: text) {
      self = .at(end)
    } else {
      self = .whenLifted
    }
  }

  var words: String {
    switch self {
    case .at(let end): "until \(end.local())"
    case .whenLifted: "until you unmute it"
    }
  }
}
