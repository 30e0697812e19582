import CloudKitClient
import CloudKitModel
import Credentials
import Inbox
import Platform

/// Writes as this device: at most once, with a true report, and hiding nobody else's change.
@MainLoop
package struct Writer {
  package static let writesInRequest: Int = 200
  package static let bytesInRequest: Int = 1 << 20

  /// For the write's reply, and then again for settling it without one.
  private static let patience = Duration.seconds(15)

  private let container: Container
  private let journal: WriteJournal
  private let account: String
  private let isAgent: Bool
  private let clock: any Timekeeper

  package init(
    container: Container, journal: WriteJournal, account: String, isAgent: Bool,
    clock: any Timekeeper
  ) {
    self.container = container
    self.journal = journal
    self.account = account
    self.isAgent = isAgent
    self.clock = clock
  }

  /// Takes as many writes to one zone as a request holds. It throws only before anything has been sent.
  package func perform(_ writes: [Write]) async throws -> [WriteResult] {
    guard let place = writes.first?.address else { return [] }
    let database = container.database(place.database)
    try await container.respectThrottle()
    let entries = try journal.begin(writes, of: account, byAgent: isAgent)
    var results: [WriteResult]
    do {
      results = try await send(writes, to: database, in: place.zone)
    } catch {
      results = writes.map { _ in WriteResult(outcome: Self.outcome(after: error), failure: error) }
    }
    let inDoubt = zip(writes, results).filter { $1.outcome == .unknown }.map(\.0.address)
    let answers = await lookUp(inDoubt)
    results = zip(writes, results).map { write, result in
      switch answers[write.address] {
      case .found(let record): result.settled(by: record, of: write, device: container.clientID)
      case .gone: result.settled(by: nil, of: write, device: container.clientID)
      case .unknown, nil: result
      }
    }
    // An entry that stays open is settled by the feed, so the outcome is reported regardless.
    try? journal.end(entries, with: results.map(\.outcome))
    return results
  }

  private func send(_ writes: [Write], to database: CloudDatabase, in zone: ZoneID) async throws
    -> [WriteResult]
  {
    let operations = writes.map { write in
      var record = write.edit ?? Record(name: write.address.name, type: nil)
      record.changeTag = write.base?.changeTag
      if write.change == .delete { return RecordOperation(.delete, record) }
      return RecordOperation(write.base == nil ? .create : .update, record)
    }
    let replies = try await clock.withDeadline(Self.patience) {
      try await database.modify(operations, in: zone, isAtomic: false)
    }
    guard replies.count == writes.count else { throw FeedFault.incompleteReply }
    return zip(writes, replies).map { write, reply in
      switch reply {
      case .success(.saved(let record)):
        WriteResult(outcome: .written(own: .saved(write.completing(record))), failure: nil)
      case .success(let deletion): WriteResult(outcome: .written(own: deletion), failure: nil)
      case .failure(let error): WriteResult(outcome: Self.outcome(after: error), failure: error)
      }
    }
  }

  /// Only a plain refusal, or a request that never left, shows that nothing was written.
  private static func outcome(after error: any Error) -> Write.Outcome {
    if let error = error as? CloudKitError {
      return error.showsNothingWasWritten ? .notWritten : .unknown
    }
    return error.isLinkFailure || error is KeyringUnavailable
      || error is CredentialFault
      ? .notWritten : .unknown
  }

  /// Asks until each record is found or gone. One about which the server stays silent is left out.
  private func lookUp(_ addresses: [RecordAddress]) async -> [RecordAddress: RecordAnswer] {
    var known: [RecordAddress: RecordAnswer] = [:]
    var backoff = Backoff()
    let end = clock.uptime + Self.patience
    while let wanted = addresses.filter({ known[$0] == nil }).nonEmpty, clock.uptime < end {
      // At the deadline the outcome is simply reported as unknown.
      let answers = try? await clock.withDeadline(end - clock.uptime) {
        await container.lookUp(wanted)
      }
      guard let answers else { break }
      known.merge(answers.filter { $0.value.fault == nil }) { $1 }
      guard let fault = answers.values.compactMap(\.fault).first else { break }
      let pause = max(backoff.next(on: clock), (fault as? CloudKitError)?.retryAfter ?? .zero)
      await clock.sleep(for: min(pause, end - clock.uptime))
    }
    return known
  }
}
