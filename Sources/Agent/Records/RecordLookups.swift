import CloudKitModel
import Feeds
import Inbox
import Platform

/// Asks the feeds about records, within a time limit.
@MainLoop
struct RecordLookups {
  private static let patience = Duration.seconds(5)

  private let history: History
  private let feeds: any FeedDirectory
  private let clock: any Timekeeper
  /// By the record's key, so that those who ask at once share a request.
  private let running = SharedWork<String, RecordAnswer>()

  init(history: History, feeds: any FeedDirectory, clock: any Timekeeper) {
    self.history = history
    self.feeds = feeds
    self.clock = clock
  }

  func answer(about subject: any Subject) async -> RecordAnswer {
    guard let address = subject.address else { return .gone }
    do {
      return try await running.value(for: subject.key) {
        try await clock.withDeadline(Self.patience) {
          try await feeds.feed(for: subject).fetch(
            address, lastCopy: subject.isMessage ? history.lastCopy(of: subject) : nil)
        }
      }
    } catch {
      return .unknown(error)
    }
  }

  func answers(
    about addresses: [RecordAddress], beside subject: any Subject, within limit: Duration
  ) async -> [RecordAddress: RecordAnswer] {
    guard !addresses.isEmpty else { return [:] }
    do {
      return try await clock.withDeadline(limit) {
        try await feeds.feed(for: subject).lookUp(addresses)
      }
    } catch {
      return Dictionary(addresses.map { ($0, .unknown(error)) }) { $1 }
    }
  }
}
