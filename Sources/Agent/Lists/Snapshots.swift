import Inbox
import Platform
import Vocabulary

/// The answers that clients are paging through. An export's records stay as they were when it began.
@MainLoop
final class Snapshots {
  private struct Snapshot {
    let places: [RecordLists.Place]
    let isPinned: Bool
    var expiry: Registration?
  }

  private static let lifetime = Duration.seconds(60)
  /// Of those that are no exports, which can be made again.
  private static let countLimit = 3

  private let lists: RecordLists
  private let failures: FailureLog
  private let clock: any Timekeeper
  private var all: [Int64: Snapshot] = [:]
  private var lastID: Int64

  init(lists: RecordLists, failures: FailureLog, clock: any Timekeeper) {
    self.lists = lists
    self.failures = failures
    self.clock = clock
    // A cursor from an earlier run must not name one of this run.
    lastID = clock.now.milliseconds
  }

  func add(isPinned: Bool, _ find: @MainLoop () async throws -> [RecordLists.Place]) async throws
    -> Int64
  {
    if isPinned { lists.pin() }
    let places: [RecordLists.Place]
    do { places = try await find() } catch {
      if isPinned { try lists.unpin() }
      throw error
    }
    lastID += 1
    let id = lastID
    all[id] = Snapshot(places: places, isPinned: isPinned)
    for old in all.filter({ !$0.value.isPinned }).keys.sorted().dropLast(Self.countLimit) {
      end(old)
    }
    return id
  }

  /// `nil` once it has expired.
  func places(of id: Int64) -> [RecordLists.Place]? {
    all[id]?.expiry?.cancel()
    guard all[id] != nil else { return nil }
    all[id]?.expiry = clock.schedule(after: Self.lifetime) { [weak self] in self?.end(id) }
    return all[id]?.places
  }

  func end(_ id: Int64) {
    guard let snapshot = all.removeValue(forKey: id) else { return }
    snapshot.expiry?.cancel()
    if snapshot.isPinned { failures.attempt("ending an export", lists.unpin) }
  }
}
