/// Tells a courier that holds its polls but delivers nothing, by the changes that it leaves to be found.
struct SilenceMeter {
  /// For each reader, how many catch-ups in a row have found changes since the last push.
  private var streaks: [String: Int] = [:]
  private(set) var pushCount = 0
  private(set) var isSilent = false

  mutating func notePush() {
    (streaks, isSilent) = ([:], false)
    pushCount += 1
  }

  /// - Parameter pushesAtStart: ``pushCount`` when the catch-up began.
  mutating func noteCatchUp(by reader: String, foundChanges: Bool, pushesAtStart: Int) {
    let streak = foundChanges && pushesAtStart == pushCount ? streaks[reader, default: 0] + 1 : 0
    streaks[reader] = streak
    if streak >= 2 { isSilent = true }
  }
}
