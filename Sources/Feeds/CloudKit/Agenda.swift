/// What a feed has to read next, and when. Times are the clock's uptime.
struct Agenda {
  private var nextCheck: Duration
  private var nextPoll: Duration?
  private var requested: Set<Int64> = []
  var followUps: [Duration] = []

  init(nextCheck: Duration = .zero) { self.nextCheck = nextCheck }

  var hasRequests: Bool { !requested.isEmpty }

  var nextDeadline: Duration { (followUps + [nextPoll ?? nextCheck]).reduce(nextCheck, min) }

  /// Asks for a catch-up of the watches with these ids.
  mutating func request(_ watches: [Int64]) { requested.formUnion(watches) }

  mutating func takeRequests() -> Set<Int64> {
    defer { requested = [] }
    return requested
  }

  /// Keeps a poll that is planned already, so that a stream of pushes cannot put it off.
  mutating func planPoll(isNeeded: Bool, at time: Duration) {
    nextPoll = isNeeded ? nextPoll ?? time : nil
  }

  mutating func takePoll(at now: Duration) -> Bool {
    guard let due = nextPoll, due <= now else { return false }
    nextPoll = nil
    return true
  }

  mutating func takeCheck(at now: Duration, next interval: Duration) -> Bool {
    guard nextCheck <= now else { return false }
    nextCheck = now + interval
    return true
  }

  mutating func takeFollowUp(at now: Duration) -> Bool {
    defer { followUps.removeAll { $0 <= now } }
    return followUps.contains { $0 <= now }
  }
}
