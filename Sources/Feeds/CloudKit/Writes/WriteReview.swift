import CloudKitClient
import CloudKitModel
import Diagnostics
import Inbox
import Platform

/// Takes this computer's writes into the ledger, and with them every version by somebody else that a
/// write or a click has met. It runs in the feed's own task, so nothing older can follow it there.
@MainLoop
final class WriteReview {
  private let container: Container
  private let subscriptions: FollowedSubscriptions
  private let writer: LedgerWriter
  private let failures: ReadFailures
  /// The records that a click has found to differ from the ledger.
  private var doubted: Set<RecordAddress> = []
  private var backoff = Backoff()
  private var notBefore = Duration.zero
  /// When to look again at what could not be finished.
  private(set) var retryAt: Duration?

  private var journal: WriteJournal { writer.ledger.journal }

  private var clock: any Timekeeper { failures.clock }

  init(
    container: Container, subscriptions: FollowedSubscriptions, writer: LedgerWriter,
    failures: ReadFailures
  ) {
    self.container = container
    self.subscriptions = subscriptions
    self.writer = writer
    self.failures = failures
  }

  /// Returns whether the ledger has yet to see this state.
  func note(_ record: Record?, at address: RecordAddress) throws -> Bool {
    let entries = try writer.entries(at: address)
    let isNews = subscriptions.covering(address).contains { subscription in
      guard let record else {
        // Only the change feed tells a deletion from Core Data's move to a share's zone.
        return entries[subscription.id]?.isGone == false && !CoreData.owns(address.zone)
      }
      return entries[subscription.id].map { $0.tag != record.version } ?? false
    }
    if isNews { doubted.insert(address) }
    return isNews
  }

  func step() async throws {
    retryAt = nil
    guard try !doubted.isEmpty || !journal.isEmpty(for: writer.profile) else { return }
    if clock.uptime >= notBefore { try await review() }
    if try !doubted.isEmpty || !journal.isEmpty(for: writer.profile) {
      let hasMore = try !journal.ended(for: writer.profile).isEmpty
      retryAt = max(notBefore, clock.uptime + (hasMore ? .zero : .seconds(1)))
    }
  }

  private func review() async throws {
    let entries = try journal.ended(for: writer.profile)
    let wanted = doubted.union(entries.filter(\.needsLookup).map(\.write.address))
    let found: [RecordAddress: Record?]
    do {
      found = try await lookUp(wanted)
      backoff.reset()
    } catch {
      try await failures.rethrowIfAccountWide(error)
      notBefore = clock.uptime + backoff.next(on: clock)
      return
    }
    doubted.subtract(wanted)
    let versions = entries.compactMap { entry in entry.write.base.map { (entry.write.address, $0) }
    }
    let records = versions + found.compactMap { address, record in record.map { (address, $0) } }
    try await writer.commit(showing: records) { recorder in
      // A record that has been written again meanwhile waits for the next round.
      let current = Dictionary(
        grouping: try journal.ended(for: writer.profile), by: \.write.address)
      let ready = entries.grouped(by: \.write.address).filter { current[$0.key] == $0.members }
        .flatMap(\.members)
      try recorder.transaction.remove(ready)
      for entry in ready { try replay(entry, found: found[entry.write.address], with: recorder) }
      for (address, record) in found { try recorder.learn(record, at: address) }
    }
  }

  /// An address is left out if the server refuses it, and has `nil` if its record is gone.
  private func lookUp(_ addresses: Set<RecordAddress>) async throws -> [RecordAddress: Record?] {
    var found: [RecordAddress: Record?] = [:]
    for (_, group) in addresses.grouped(by: { [$0.database.json, $0.zone.json] }) {
      let database = container.database(group[0].database)
      do {
        let records = try await database.lookup(group.map(\.name), in: group[0].zone)
        for address in group { found.updateValue(records[address.name], forKey: address) }
      } catch let error as CloudKitError where error.isRefusal && error.code != .internalError {
        Log.warning(
          "a written record cannot be looked up: \(error)", account: writer.profile.account)
      }
    }
    return found
  }

  private func replay(_ entry: WriteJournal.Entry, found: Record??, with recorder: Recorder) throws
  {
    var outcome = entry.outcome
    if outcome == .unknown, let found {
      outcome = entry.write.outcome(
        finding: found, device: container.clientID, isAtOnce: false)
      Log.info(
        "the write to '\(entry.write.address.name)' that got no answer: \(outcome.words)",
        account: writer.profile.account)
    }
    // The write was based on this version, which may be news itself.
    if let base = entry.write.base, outcome != .notWritten {
      try recorder.learn(base, at: entry.write.address, as: .earlier)
    }
    switch outcome {
    case .written(own: .saved(let record)):
      try recorder.learn(record, at: entry.write.address, as: .ownWrite)
    case .written(own: .deleted): try recorder.learn(nil, at: entry.write.address, as: .ownWrite)
    case .written(own: nil), .notWritten, .unknown: break
    }
  }
}

extension Write.Outcome {
  package var words: String {
    switch self {
    case .written: "written"
    case .notWritten: "not written"
    case .unknown: "unknown"
    }
  }
}
