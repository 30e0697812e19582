import Configuration
import Desktop
import Diagnostics
import Vocabulary

/// The one thing to do next. A queue is named by its place in the situation.
enum Step: Equatable {
  /// Nothing is due before this delay has passed, or something has changed.
  case rest(Duration?)
  /// Settles a queue that gets no banner.
  case pass(queue: Int, sounds: Bool, because: Event.Outcome)
  case postpone(queue: Int, because: Event.Outcome)
  /// Notes that a record's waiting items have been announced through a twin.
  case join(key: String)
  case show(Candidate, urgency: Urgency, as: Appearance, sounds: Bool)
  /// - Parameter isNews: The summary must pop up, as opposed to merely growing.
  case fold(queues: [Int], into: Summary, isNews: Bool)
  case showSummary(Summary, as: Appearance)
  /// Lets a summary that was dismissed grow unseen.
  case leaveDismissed(Summary)
  /// Sends one of an earlier run's banners again, so that its clicks reach this process.
  case rearm
  case stopRearming

  var needsScreen: Bool {
    switch self {
    case .show, .fold, .showSummary, .rearm, .stopRearming: true
    case .rest, .pass, .postpone, .join, .leaveDismissed: false
    }
  }
}
