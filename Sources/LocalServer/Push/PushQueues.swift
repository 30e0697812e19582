import CloudKitModel
import Platform

/// The courier: a queue for each device, from which each push is handed out once. A push that is
/// handed to a client that has left is lost, as it is at Apple.
@MainLoop
final class PushQueues {
  struct LogEntry {
    let time: Timestamp
    let token: String
    let push: JSON
    let delivery: String
  }

  /// Beyond this, the oldest pushes go.
  private static let depth = 1024

  private let clock: any Timekeeper
  private var queues: [String: ArraySlice<JSON>] = [:]
  private var polls: [String: Wakeup] = [:]
  /// The latest pushes, for the console.
  private(set) var log: ArraySlice<LogEntry> = []

  init(clock: any Timekeeper) { self.clock = clock }

  func isPolling(_ token: String) -> Bool { polls[token] != nil }

  func count(for token: String) -> Int { queues[token]?.count ?? 0 }

  func send(_ push: JSON, to token: String, faults: Faults) {
    let isDropped = clock.chance() < faults.dropPushes
    let copies = isDropped ? 0 : clock.chance() < faults.duplicatePushes ? 2 : 1
    log.append(
      LogEntry(
        time: clock.now, token: token, push: push,
        delivery: ["dropped", "sent", "sent twice"][copies]))
    log = log.suffix(50)
    for _ in 0..<copies {
      guard faults.delayPushes > .zero else {
        enqueue(push, for: token)
        continue
      }
      _ = clock.schedule(after: faults.delayPushes) { self.enqueue(push, for: token) }
    }
  }

  /// Waits for a push. A newer poll on the same token ends this one with none.
  func next(for token: String, within limit: Duration?) async -> JSON? {
    polls.removeValue(forKey: token)?.ring()
    if count(for: token) == 0 {
      let wakeup = Wakeup()
      polls[token] = wakeup
      await wakeup.wait(atMost: limit, on: clock)
      guard polls[token] === wakeup else { return nil }
      polls[token] = nil
    }
    defer { if count(for: token) == 0 { queues[token] = nil } }
    return Task.isCancelled ? nil : queues[token]?.popFirst()
  }

  func endPolls() {
    for wakeup in polls.values { wakeup.ring() }
  }

  func forgetAll() {
    queues = [:]
    endPolls()
  }

  private func enqueue(_ push: JSON, for token: String) {
    queues[token, default: []].append(push)
    if count(for: token) > Self.depth { queues[token]?.removeFirst() }
    polls[token]?.ring()
  }
}
