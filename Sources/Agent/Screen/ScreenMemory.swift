import Configuration
import Desktop
import Vocabulary

/// What has lately been asked of the user's attention. Times are the clock's uptime.
struct ScreenMemory {
  /// The span in which `burst` counts.
  static let window = Duration.seconds(10)
  /// How long a record stays silent after it has sounded.
  static let silence = Duration.seconds(30)
  /// Every desktop keeps a popup for at least this long, and not all report its end.
  static let showingTime = Duration.seconds(4)

  struct Drawing {
    var poppedUp: Duration?
    var drawn: Duration
    var isClosed = false
  }

  /// By the banner's key.
  private(set) var drawings: [String: Drawing] = [:]
  private(set) var sounds: [String: (time: Duration, urgency: Urgency)] = [:]
  private(set) var lastSound: (time: Duration, urgency: Urgency)?
  /// What counts against `burst`.
  private(set) var interruptions: [(time: Duration, urgency: Urgency)] = []
  var lastFolds: [Summary: Duration] = [:]
  /// The banners that wait for their pictures, by key. Each has its room reserved.
  var awaitingPicture: [String: Urgency] = [:]

  func isShowing(_ key: String, at now: Duration) -> Bool {
    guard let drawing = drawings[key], !drawing.isClosed, let poppedUp = drawing.poppedUp else {
      return false
    }
    return now - poppedUp < Self.showingTime
  }

  func hasPoppedUpLately(_ key: String, at now: Duration) -> Bool {
    drawings[key]?.poppedUp.map { now - $0 < Self.window } ?? false
  }

  mutating func noteDrawing(of key: String, as appearance: Appearance, at now: Duration) {
    drawings[key] = Drawing(
      poppedUp: appearance == .inPlace ? drawings[key]?.poppedUp : now, drawn: now)
  }

  mutating func noteClosing(of key: String) { drawings[key]?.isClosed = true }

  mutating func noteNewScreen() {
    for key in drawings.keys { noteClosing(of: key) }
  }

  mutating func noteSound(for key: String, urgency: Urgency, at now: Duration) {
    sounds[key] = (now, urgency)
    lastSound = (now, urgency)
  }

  mutating func noteInterruption(_ urgency: Urgency, at now: Duration) {
    interruptions.append((now, urgency))
  }

  /// Drops what no rule looks back to any more.
  mutating func forgetOld(at now: Duration) {
    interruptions.removeAll { now - $0.time >= Self.window }
    drawings = drawings.filter { now - $0.value.drawn < Self.window }
    sounds = sounds.filter { now - $0.value.time < Self.silence }
  }
}
