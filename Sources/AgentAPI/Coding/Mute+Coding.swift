import CloudKitModel
import Vocabulary

extension Mute.End {
  init?(json: JSON) {
    guard let time = json.time else { return nil }
    self = json.string == Self.whenLifted.iso8601 ? .whenLifted : .at(time)
  }

  /// As the JSON gives it, where the last moment of the calendar stands for no end.
  package var iso8601: String {
    switch self {
    // The text has whole seconds, and a mute must not end early.
    case .at(let time): (time + .milliseconds(999)).iso8601
    case .whenLifted: Timestamp(milliseconds: .max).iso8601
    }
  }
}
