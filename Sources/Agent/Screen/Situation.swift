import Configuration
import Desktop
import Diagnostics
import Inbox
import Vocabulary

/// All that the planner knows. Times are the clock's uptime.
struct Situation {
  var now: Duration
  /// How many banners may pop up in ten seconds; 0 for any number.
  var burst: Int
  /// `nil` when there is no notification daemon.
  var screen: ScreenAbilities?
  var queues: [Queue] = []
  var summaries: [Summary: Summary.State] = [:]
  /// What holds everything back, also a summary that was about to be shown.
  var hold: Hold?
  /// Whether an earlier run has left banners whose clicks would reach nobody.
  var hasUnarmedBanners = false
  var memory = ScreenMemory()
}

/// What keeps banners off the screen, and for how long if that is known.
enum Hold: Equatable {
  case mute(Duration?)
  case quietHours(Duration)

  var outcome: Event.Outcome { if case .mute = self { .muted } else { .quietHours } }
}

/// A backlog, with the rules that apply to it now.
struct Queue {

  var urgency = Urgency.normal
  /// Also what a mute has postponed counts as missed.
  var isMissed = false
  var isPostponed = false
  var isForeground = false
  var cues: Presentation = Set(Cue.allCases)
  var onMissed = MissedPolicy.summary
  var hold: Hold?
  /// More missed changes of its subscription are on their way.
  var isCatchingUp = false
  /// Its oldest items.
  var candidates: [Candidate] = []

  /// Which rule has left the alert out of ``cues``.
  var reasonForNoAlert: Event.Outcome {
    if isMissed, onMissed == .ignore { return .ignored }
    return isForeground ? .foreground : .silent
  }
}

/// An item that waits for the screen.
struct Candidate: Equatable {
  /// How another subscription's item about the same change has been announced.
  struct Twin: Equatable {
    var wording: Item.Wording
    var urgency: Urgency
  }

  var sequence: Int64
  /// Its record's, which is its banner's too.
  var key: String
  var wording = Item.Wording.generic
  var hasSound = true
  var twin: Twin?
}

/// A banner that stands for many items. Critical ones never share it with others.
enum Summary: String, CaseIterable {
  case critical = "critical summary"
  case ordinary = "summary"

  struct State: Equatable {
    enum Presence {
      case shown, dismissed
      /// It has never been shown, or has gone with its daemon.
      case absent
    }

    var presence: Presence
    var due: PostedBanner.Due?
    /// The agent's quiet hours do not hold it, since one of its subscriptions has hours of its own.
    var isAwake = false
  }

  var key: String { rawValue }
  var urgency: Urgency { self == .critical ? .critical : .normal }
}
