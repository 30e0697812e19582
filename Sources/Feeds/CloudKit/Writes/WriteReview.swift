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
  private let onLateWrite: (Write) -> Void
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
    failures: ReadFailures, onLateWrite: @escaping (Write) -> Void
  ) {
    self.onLateWrite = onLateWrite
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
    if try timeToNextReview() == .zero, clock.uptime >= notBefore { try await review() }
    guard var wait = try timeToNextReview() else {
      retryAt = nil
      return
    }
    // What is left may be a write that is still under way, in this process or in another.
    if wait == .zero, try journal.ended(for: writer.profile).isEmpty { wait = .seconds(1) }
    retryAt = max(notBefore, clock.uptime + wait)
  }

  private func timeToNextReview() throws -> Duration? {
    doubted.isEmpty ? try journal.timeToNextReview(for: writer.profile) : .zero
  }

  private func review() async throws {
    let entries = try journal.ended(for: writer.profile)
    let wanted = doubted.union(entries.filter(\.needsLookup).map(\.write.address))
    let answers = await container.lookUp(Array(wanted))
    let unanswered = try await addressesToTryAgain(in: answers)
    doubted.subtract(wanted.subtracting(unanswered))

    let bases = entries.compactMap { entry in entry.write.base.map { (entry.write.address, $0) } }
    let found = answers.compactMapValues(\.recordIfFound).map { ($0.key, $0.value) }
    var turnedUp: [Write] = []
    try await writer.commit(showing: bases + found) { recorder in
      var settled: Set<RecordAddress> = []
      // A record that has been written again meanwhile waits for the next round.
      let current = Dictionary(
        grouping: try journal.ended(for: writer.profile), by: \.write.address)
      for (address, ofRecord) in entries.grouped(by: \.write.address)
      where current[address] == ofRecord && !unanswered.contains(address) {
        turnedUp += try settle(ofRecord, by: answers[address], with: recorder)
        settled.insert(address)
      }
      for (address, answer) in answers where answer.fault == nil && !settled.contains(address) {
        try recorder.learn(answer.get(), at: address)
      }
    }
    turnedUp.forEach(onLateWrite)
  }

  /// A record that the server refuses to show is not asked for again.
  private func addressesToTryAgain(in answers: [RecordAddress: RecordAnswer]) async throws -> Set<
    RecordAddress
  > {
    let faults = answers.compactMapValues(\.fault)
    let passing = faults.filter { ($0.value as? CloudKitError)?.isRefusal != true }
    if let fault = faults.values.first {
      Log.warning("a written record cannot be looked up: \(fault)", account: writer.profile.account)
    }
    guard let fault = passing.values.first else {
      backoff.reset()
      return []
    }
    try await failures.rethrowIfAccountWide(fault)
    notBefore = clock.uptime + backoff.next(on: clock)
    return Set(passing.keys)
  }

  /// Takes one record's writes into the ledger. Returns those that were in doubt and have been found.
  private func settle(
    _ entries: [WriteJournal.Entry], by answer: RecordAnswer?, with recorder: Recorder
  ) throws -> [Write] {
    let outcomes = try entries.map { try outcome(of: $0, among: entries, by: answer) }
    let awaited = zip(entries, outcomes).filter { $1 == .absent && !$0.isOverdue }.map(\.0)
    try recorder.transaction.remove(entries)
    var turnedUp: [Write] = []
    for (entry, outcome) in zip(entries, outcomes) {
      try replay(entry.write, outcome: outcome, with: recorder)
      guard entry.outcome.isInDoubt, outcome != entry.outcome || entry.isOverdue else { continue }
      Log.info(
        "the write to '\(entry.write.address.name)' that got no answer: \(outcome.words)",
        account: writer.profile.account)
      if case .written = outcome { turnedUp.append(entry.write) }
    }
    if let answer, answer.fault == nil {
      try recorder.learn(answer.get(), at: entries[0].write.address)
    }
    for entry in awaited { try recorder.transaction.keepAwaiting(entry, in: writer.profile) }
    return Array(turnedUp.suffix(1))
  }

  private func outcome(
    of entry: WriteJournal.Entry, among entries: [WriteJournal.Entry], by answer: RecordAnswer?
  ) throws -> Write.Outcome {
    guard entry.outcome.isInDoubt else { return entry.outcome }
    // Only one write can succeed on one version.
    let isOvertaken = entries.contains { other in
      guard case .written = other.outcome else { return false }
      return other.write.base?.version == entry.write.base?.version
    }
    if isOvertaken { return .notWritten }
    guard let answer, answer.fault == nil else { return .unknown }
    return entry.write.outcome(
      finding: try answer.get(), device: container.clientID, isAtOnce: false)
  }

  private func replay(_ write: Write, outcome: Write.Outcome, with recorder: Recorder) throws {
    // The write was based on this version, which may be news itself.
    if let base = write.base, outcome != .notWritten {
      try recorder.learn(base, at: write.address, as: .earlier)
    }
    switch outcome {
    case .written(own: .saved(let record)):
      try recorder.learn(record, at: write.address, as: .ownWrite)
    case .written(own: .deleted): try recorder.learn(nil, at: write.address, as: .ownWrite)
    case .written(own: nil), .notWritten, .absent, .unknown: break
    }
  }
}

extension Write.Outcome {
  package var words: String {
    switch self {
    case .written: "written"
    case .notWritten: "not written"
    case .absent: "not there so far"
    case .unknown: "unknown"
    }
  }

  var isInDoubt: Bool { self == .absent || self == .unknown }
}
